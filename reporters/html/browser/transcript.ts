import type { CaseView, QuestionView } from '../data.ts';
import { renderMarkdown } from './markdown.ts';
import { byId, element, holdsText, questions, runs, SIGNS } from './shared.ts';
import { readState, setState, undoStep, watchState } from './state.ts';

const dialog = byId<HTMLDialogElement>('transcript');
const [beside, source] = [byId<HTMLSelectElement>('beside'), byId<HTMLInputElement>('source')];

const readText = (index: unknown): string => JSON.parse(byId(`text-${index}`).textContent);

function createProse(text: string): HTMLElement {
  const innerHTML = readState('source') ? undefined : renderMarkdown(text);
  return innerHTML ? element('div', { className: 'prose', innerHTML }) : element('pre', {}, text);
}

/** What agents were told is long and much alike, so it starts folded. What they said starts open, as does a user's later message. */
function createBlock(
  [label, index]: CaseView['blocks'][number],
  place: number,
  all: CaseView['blocks'],
): HTMLElement {
  const text = readText(index);
  const isAnswer = label === 'user' && all[place - 1]?.[0] === 'assistant';
  const told = !isAnswer && /(^| · )(system|user|from .*)$/.test(label);
  // Prompts, tool calls and their results are shown exactly.
  const isProse = /(^| · )(assistant|question|returned)$/.test(label);
  const summary = element('summary', {}, label, element('span', { className: 'muted' }, text.slice(0, 160)));
  const body = isProse ? createProse(text) : element('pre', {}, text);
  const block = element('details', { open: !told, className: told ? 'told' : 'said' }, summary, body);
  if (isProse) block.dataset.text = String(index);
  return block;
}

/** Changes between prose and source, and keeps the same part of the same message at the top of each column. */
function redrawProse(): void {
  source.checked = Boolean(readState('source'));
  for (const column of byId('blocks').querySelectorAll('.messages')) {
    const { top } = column.getBoundingClientRect();
    const anchor = [...column.children].find((block) => block.getBoundingClientRect().bottom > top);
    const before = anchor?.getBoundingClientRect();
    for (const block of column.querySelectorAll<HTMLElement>('[data-text]'))
      block.lastChild?.replaceWith(createProse(readText(block.dataset.text)));
    const after = anchor?.getBoundingClientRect();
    if (before && after)
      column.scrollTop += after.top - top + ((top - before.top) / before.height) * after.height;
  }
}

export function nameAnswer(cells: CaseView[][], run: number, cell: CaseView): string {
  return `${runs[run]?.name}${cells[run]?.length === 1 ? '' : `, repeat ${cell.repeat}`}`;
}

export function listAnswers({ cells }: QuestionView): { name: string; cell: CaseView }[] {
  return cells.flatMap((repeats, run) =>
    repeats.map((cell) => ({ name: nameAnswer(cells, run, cell), cell })),
  );
}

function createColumn({ name, cell }: { name: string; cell: CaseView }): HTMLElement {
  const absent = holdsText
    ? 'No text is stored for this answer: its run is redacted, or is a summary alone.'
    : 'This report holds no question or reply text.';
  const head = element('header', { className: cell.status }, `${SIGNS[cell.status]} ${name}`);
  const outcome = element('p', { className: `outcome ${cell.status}` }, cell.outcome);
  const blocks =
    cell.blocks.length > 0 ? cell.blocks.map(createBlock) : [element('p', { className: 'muted' }, absent)];
  return element(
    'article',
    {},
    head,
    element('div', { className: 'messages', tabIndex: 0 }, outcome, ...blocks),
  );
}

/** A run's answers to the question. With repeats, its name stands once before their numbers. */
function createTabs({ cells }: QuestionView, run: number, shown: CaseView): HTMLElement {
  const repeats = cells[run] ?? [];
  const tabs = repeats.map((cell) => {
    const name = nameAnswer(cells, run, cell);
    const properties = {
      className: `mark ${cell.status}`,
      ariaLabel: `${name}: ${cell.status}`,
      ariaCurrent: String(cell === shown),
      onclick: () => setState({ answer: name }, { replace: true }),
    };
    return element('button', properties, `${SIGNS[cell.status]} ${repeats.length > 1 ? cell.repeat : name}`);
  });
  return element(
    'span',
    { hidden: tabs.length === 0 },
    repeats.length > 1 ? `${runs[run]?.name} ` : '',
    ...tabs,
  );
}

function drawTranscript(): void {
  const question = questions.find(({ id }) => id === readState('open'));
  const answers = question ? listAnswers(question) : [];
  const shown = answers.find(({ name }) => name === (readState('answer') || name));
  if (!question || !shown) return void dialog.close();
  const others = answers.filter((answer) => answer !== shown);
  const second = others.find(({ name }) => name === readState('beside'));
  const tabs = question.cells.map((_, run) => createTabs(question, run, shown.cell));
  byId('title').textContent = [question.id, question.domain].filter(Boolean).join(' · ');
  byId('answers').replaceChildren(...tabs);
  beside.replaceChildren(
    element('option', { value: '' }, 'Alone'),
    ...others.map(({ name }) =>
      element('option', { value: name, selected: name === second?.name }, `Beside ${name}`),
    ),
  );
  beside.hidden = others.length === 0;
  dialog.classList.toggle('wide', second !== undefined);
  byId('blocks').replaceChildren(...[...(second ? [second] : []), shown].map(createColumn));
  if (!dialog.open) dialog.showModal();
  // Keys that scroll go to whatever has the focus.
  if (document.activeElement !== beside)
    dialog.querySelector<HTMLElement>('article:last-child .messages')?.focus();
}

function close(): void {
  undoStep({ open: '', answer: '', beside: '' });
}

// A drag that ends on the backdrop is no click on it, and neither is the second half of a double click on a cell.
let pressedOutside = false;
dialog.addEventListener('mousedown', ({ target, detail }) => {
  pressedOutside = target === dialog && detail === 1;
});
dialog.addEventListener('mouseup', ({ target }) => pressedOutside && target === dialog && close());
dialog.addEventListener('cancel', close);
byId('close').addEventListener('click', ({ detail }) => detail < 2 && close());
beside.addEventListener('input', () => setState({ beside: beside.value }, { replace: true }));
source.addEventListener('input', () => setState({ source: source.checked ? '1' : '' }, { replace: true }));
watchState(['open', 'answer', 'beside'], drawTranscript);
watchState(['source'], redrawProse);

import type { Status } from '../../../src/core/case-result.ts';
import { pluralize } from '../../../src/util/text.ts';
import type { CaseView, QuestionView } from '../data.ts';
import { CHANGES, findChosen } from './comparison.ts';
import {
  byId,
  createRunHeads,
  element,
  fillTable,
  formatWhole,
  pairs,
  questions,
  runs,
  SIGNS,
} from './shared.ts';
import { readState, setState, watchState } from './state.ts';
import { nameAnswer } from './transcript.ts';

const PAGE = 500;

const isRight = (status: Status): boolean => status === 'correct';
// An outage is not a miss.
const isMiss = (status: Status): boolean => status !== 'correct' && status !== 'error';
const isMixed = (statuses: Status[]): boolean => statuses.some(isRight) && statuses.some(isMiss);
const OUTCOMES: Record<string, (statuses: Status[]) => boolean> = {
  'All outcomes': () => true,
  'Right in some, not in others': isMixed,
  'Never right': (statuses) => !statuses.some(isRight) && statuses.some(isMiss),
  'Always right': (statuses) => statuses.every(isRight),
  ...Object.fromEntries(
    Object.keys(SIGNS)
      .slice(1)
      .map((status) => [`Any ${status}`, (statuses: string[]) => statuses.includes(status)]),
  ),
};

/** The names of the lists that a run has by itself, such as its flaky questions. */
const LISTS = new Set(runs.flatMap(({ checks }) => checks.flatMap(({ list }) => list?.name ?? [])));

const isChange = (): boolean => CHANGES.has(readState('outcome'));

/** The place of the run that is set against the chosen one. It is -1 if the link names a run that is not here. */
function findCompared(): number {
  const place = runs.findIndex(({ name }) => name === readState('run'));
  return readState('run') && place !== findChosen() ? place : Number(findChosen() === 0);
}

/** Undefined when the outcome names no list. A run's own list is that of every run, unless one is named. */
function findListed(outcome: string): string[] | undefined {
  const field = CHANGES.get(outcome);
  if (field) return pairs[findChosen()]?.[findCompared()]?.[field] ?? [];
  if (!LISTS.has(outcome)) return undefined;
  return runs
    .filter(({ name }) => name === (readState('run') || name))
    .flatMap(({ checks }) => checks.find(({ list }) => list?.name === outcome)?.list?.ids ?? []);
}

function listTags({ mustPass, cells }: QuestionView): string[] {
  const isFlaky = cells.some((repeats) => isMixed(repeats.map(({ status }) => status)));
  return [...(mustPass ? ['must pass'] : []), ...(isFlaky ? ['flaky'] : [])];
}

function openAnswer({ id, cells }: QuestionView, run: number, cell: CaseView): void {
  const other = run === findChosen() ? findCompared() : findChosen();
  const rival = isChange() ? cells[other]?.find(({ repeat }) => repeat === cell.repeat) : undefined;
  setState({
    open: id,
    answer: nameAnswer(cells, run, cell),
    beside: rival ? nameAnswer(cells, other, rival) : '',
  });
}

function createQuestionRow(question: QuestionView): HTMLElement {
  const { id, domain, text, cells } = question;
  const head = element(
    'th',
    { scope: 'row' },
    element('code', {}, id),
    ...listTags(question).map((tag) => element('span', { className: 'tag' }, tag)),
    element('small', {}, [domain, text.slice(0, 240)].filter(Boolean).join(' · ')),
  );
  const columns = cells.map((repeats, run) => {
    const marks = repeats.map((cell) => {
      const title = `${id}, ${nameAnswer(cells, run, cell)}: ${cell.outcome}`;
      const properties = {
        className: `mark ${cell.status}`,
        title,
        ariaLabel: title,
        tabIndex: -1,
        onclick: () => openAnswer(question, run, cell),
      };
      return element('button', properties, `${SIGNS[cell.status]} ${cell.letter ?? ''}`);
    });
    return element(
      'td',
      {},
      ...(marks.length > 0 ? marks : [element('small', { className: 'muted' }, 'not asked')]),
    );
  });
  return element('tr', {}, head, ...columns);
}

function drawGrid(most: number): void {
  const [search, wanted, outcome] = [
    readState('search').trim().toLowerCase(),
    readState('domain'),
    readState('outcome'),
  ];
  const ids = findListed(outcome);
  const listed = ids && new Set(ids);
  const accepts = Object.hasOwn(OUTCOMES, outcome) ? OUTCOMES[outcome] : undefined;
  const matching = questions.filter((question) => {
    const { id, domain, text, options, cells } = question;
    return (
      (!wanted || domain === wanted) &&
      [id, domain, text, options, ...listTags(question)].join('\n').toLowerCase().includes(search) &&
      (listed?.has(id) ?? accepts?.(cells.flat().map(({ status }) => status)) ?? true)
    );
  });
  fillTable('grid', ['Question', ...createRunHeads()], matching.slice(0, most).map(createQuestionRow));
  byId('grid').querySelector('button')?.setAttribute('tabindex', '0');
  byId('count').textContent = `${formatWhole(matching.length)} of ${pluralize(questions.length, 'question')}`;
  byId('clear').hidden = !search && !wanted && ['', 'All outcomes'].includes(outcome);
  function showMore(): void {
    drawGrid(most + PAGE);
    byId('grid').querySelectorAll('tbody tr')[most]?.querySelector('button')?.focus();
  }
  Object.assign(byId('more'), { hidden: matching.length <= most, onclick: showMore });
}

/** The grid is one tab stop, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const from = event.target as HTMLElement;
  const row = from.closest('tr');
  const marks = (holder: Element | null | undefined): HTMLElement[] => [
    ...(holder?.querySelectorAll('button') ?? []),
  ];
  const column = marks(row).indexOf(from);
  const below = (holder: Element | null | undefined): HTMLElement | undefined =>
    marks(holder)[column] ?? marks(holder).at(-1);
  const to = {
    ArrowLeft: marks(row)[column - 1],
    ArrowRight: marks(row)[column + 1],
    ArrowUp: below(row?.previousElementSibling),
    ArrowDown: below(row?.nextElementSibling),
  }[event.key];
  if (!to) return;
  event.preventDefault();
  to.focus();
}

byId('grid').addEventListener('keydown', moveFocus);
byId('grid').addEventListener('focusin', ({ target }) => {
  byId('grid').querySelector('[tabindex="0"]')?.setAttribute('tabindex', '-1');
  (target as HTMLElement).tabIndex = 0;
});

const createOption = (value: string): HTMLElement => element('option', { value }, value);
byId('domain').append(
  ...[...new Set(questions.map(({ domain }) => domain))].filter(Boolean).sort().map(createOption),
);
byId('outcome').append(...[...Object.keys(OUTCOMES), ...CHANGES.keys(), ...LISTS].map(createOption));
for (const [status, sign] of Object.entries(SIGNS)) {
  byId('legend').append(element('span', { className: `mark ${status}` }, `${sign} ${status}`));
}
for (const key of ['search', 'domain', 'outcome', 'run'] as const) {
  const control = byId<HTMLInputElement>(key);
  control.addEventListener('input', () => setState({ [key]: control.value }, { replace: key === 'search' }));
}
byId('clear').addEventListener('click', () => {
  setState({ search: '', domain: '', outcome: '', run: '' });
  byId('outcome').focus();
});
watchState(['search', 'domain', 'outcome', 'run', 'against'], () => {
  const chosen = runs[findChosen()];
  const choices = isChange()
    ? runs.filter((run) => run !== chosen).map(({ name }) => [name, `in ${name}, against ${chosen?.name}`])
    : [['', 'in any run'], ...runs.map(({ name }) => [name, `in ${name}`])];
  byId('run').replaceChildren(...choices.map(([value, text = '']) => element('option', { value }, text)));
  Object.assign(byId('run'), {
    hidden: runs.length < 2 || !findListed(readState('outcome')),
    value: isChange() ? runs[findCompared()]?.name : readState('run'),
  });
  Object.assign(byId('search'), { value: readState('search') });
  Object.assign(byId('domain'), { value: readState('domain') });
  Object.assign(byId('outcome'), { value: readState('outcome') || 'All outcomes' });
  drawGrid(PAGE);
});

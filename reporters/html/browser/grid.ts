import type { Status } from '../../../src/core/case-result.ts';
import { pluralize } from '../../../src/util/text.ts';
import type { CaseView, QuestionView } from '../data.ts';
import { findChosen } from './comparison.ts';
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
const OUTCOMES: Record<string, (statuses: Status[]) => boolean> = {
  'All outcomes': () => true,
  'Right in some, not in others': (statuses) => statuses.some(isRight) && statuses.some(isMiss),
  'Never right': (statuses) => !statuses.some(isRight) && statuses.some(isMiss),
  'Always right': (statuses) => statuses.every(isRight),
  ...Object.fromEntries(
    Object.keys(SIGNS)
      .slice(1)
      .map((status) => [`Any ${status}`, (statuses: string[]) => statuses.includes(status)]),
  ),
};

/** These two set one run against the chosen one. */
const FLIPS: Record<string, 'lost' | 'won'> = { Lost: 'lost', Won: 'won' };

const isFlip = (): boolean => Object.hasOwn(FLIPS, readState('outcome'));

/** The place of the run whose lost or won questions are shown. */
function findCompared(): number {
  const place = runs.findIndex(({ name }) => name === readState('run'));
  return place >= 0 && place !== findChosen() ? place : Number(findChosen() === 0);
}

function openAnswer({ id, cells }: QuestionView, run: number, cell: CaseView): void {
  const other = run === findChosen() ? findCompared() : findChosen();
  const rival = isFlip() ? cells[other]?.find(({ repeat }) => repeat === cell.repeat) : undefined;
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
    return element('td', {}, ...marks);
  });
  return element('tr', {}, head, ...columns);
}

function drawGrid(most: number): void {
  const [search, wanted, outcome] = [
    readState('search').trim().toLowerCase(),
    readState('domain'),
    readState('outcome'),
  ];
  const flipped = isFlip() && new Set(pairs[findChosen()]?.[findCompared()]?.[FLIPS[outcome] ?? 'lost']);
  const accepts = Object.hasOwn(OUTCOMES, outcome) ? OUTCOMES[outcome] : undefined;
  const matching = questions.filter(
    ({ id, domain, text, options, cells }) =>
      (!wanted || domain === wanted) &&
      [id, domain, text, options].join('\n').toLowerCase().includes(search) &&
      (flipped ? flipped.has(id) : (accepts?.(cells.flat().map(({ status }) => status)) ?? true)),
  );
  fillTable('grid', ['Question', ...createRunHeads()], matching.slice(0, most).map(createQuestionRow));
  byId('grid').querySelector('button')?.setAttribute('tabindex', '0');
  byId('count').textContent = `${formatWhole(matching.length)} of ${pluralize(questions.length, 'question')}`;
  Object.assign(byId('more'), { hidden: matching.length <= most, onclick: () => drawGrid(most + PAGE) });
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
byId('outcome').append(...Object.keys({ ...OUTCOMES, ...(runs.length > 1 && FLIPS) }).map(createOption));
for (const [status, sign] of Object.entries(SIGNS)) {
  byId('legend').append(element('span', { className: `mark ${status}` }, `${sign} ${status}`));
}
for (const key of ['search', 'domain', 'outcome', 'run'] as const) {
  const control = byId<HTMLInputElement>(key);
  control.addEventListener('input', () => setState({ [key]: control.value }, { replace: key === 'search' }));
}
watchState(['search', 'domain', 'outcome', 'run', 'against'], () => {
  const chosen = runs[findChosen()];
  const rivals = runs
    .filter((run) => run !== chosen)
    .map(({ name }) => element('option', { value: name }, `by ${name}, against ${chosen?.name}`));
  byId('run').replaceChildren(...rivals);
  Object.assign(byId('run'), { hidden: !isFlip(), value: runs[findCompared()]?.name });
  Object.assign(byId('search'), { value: readState('search') });
  Object.assign(byId('domain'), { value: readState('domain') });
  Object.assign(byId('outcome'), { value: readState('outcome') || 'All outcomes' });
  drawGrid(PAGE);
});

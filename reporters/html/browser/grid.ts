import type { Status } from '../../../src/core/case-result.ts';
import { pluralize } from '../../../src/util/text.ts';
import type { QuestionView } from '../data.ts';
import { byId, createRunHeads, element, fillTable, formatWhole, questions, SIGNS } from './shared.ts';
import { nameAnswer, openTranscript } from './transcript.ts';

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

function createQuestionRow(question: QuestionView): HTMLElement {
  const { id, domain, text, cells } = question;
  const head = element(
    'th',
    { scope: 'row' },
    element('code', {}, id),
    element('small', {}, [domain, text.slice(0, 120)].filter(Boolean).join(' · ')),
  );
  const columns = cells.map((repeats, run) => {
    const marks = repeats.map((cell) => {
      const title = `${id}, ${nameAnswer(cells, run, cell)}: ${cell.outcome}`;
      const properties = {
        className: `mark ${cell.status}`,
        title,
        ariaLabel: title,
        onclick: () => openTranscript(question, cell),
      };
      return element('button', properties, `${SIGNS[cell.status]} ${cell.letter ?? ''}`);
    });
    return element('td', {}, ...marks);
  });
  return element('tr', {}, head, ...columns);
}

function drawGrid(most: number): void {
  const read = (id: string): string => byId<HTMLInputElement>(id).value;
  const search = read('search').trim().toLowerCase();
  const wanted = read('domain');
  const accepts = OUTCOMES[read('outcome')];
  const matching = questions.filter(
    ({ id, domain, text, cells }) =>
      (!wanted || domain === wanted) &&
      `${id}\n${text}`.toLowerCase().includes(search) &&
      accepts?.(cells.flat().map(({ status }) => status)),
  );
  fillTable('grid', ['Question', ...createRunHeads()], matching.slice(0, most).map(createQuestionRow));
  byId('count').textContent = `${formatWhole(matching.length)} of ${pluralize(questions.length, 'question')}`;
  Object.assign(byId('more'), { hidden: matching.length <= most, onclick: () => drawGrid(most + PAGE) });
}

const createOption = (value: string): HTMLElement => element('option', { value }, value);
byId('domain').append(
  ...[...new Set(questions.map(({ domain }) => domain))].filter(Boolean).sort().map(createOption),
);
byId('outcome').append(...Object.keys(OUTCOMES).map(createOption));
for (const [status, sign] of Object.entries(SIGNS)) {
  byId('legend').append(element('span', { className: `mark ${status}` }, `${sign} ${status}`));
}
for (const id of ['search', 'domain', 'outcome']) byId(id).addEventListener('input', () => drawGrid(PAGE));
drawGrid(PAGE);

import { LETTERS } from '../multiple-choice/letters.ts';
import { type Columns, EXPECTED_NAMES, INPUT_NAMES, missingColumns } from './columns.ts';
import type { TaskKind } from './entry.ts';
import { plainName } from './rows.ts';

/** The names that the column of each option goes by. GPQA's layout has the right answer before these. */
const OPTION_NAMES = {
  'correct-first': (position: number) => [`incorrectanswer${position + 1}`],
  lettered: (position: number) =>
    ['', 'option', 'choice', 'answer'].map((word) => word + LETTERS.charAt(position).toLowerCase()),
  numbered: (position: number) => [`choice${position}`, `option${position}`],
};

type Series = keyof typeof OPTION_NAMES;

export const ID_NAMES = ['id', 'questionid'];
export const SUBJECT_NAMES = ['subject', 'highleveldomain', 'domain', 'category'];
export const LIST_NAMES = ['choices', 'options'];
const KNOWN_NAMES = new Set([
  ...[ID_NAMES, SUBJECT_NAMES, LIST_NAMES, INPUT_NAMES, EXPECTED_NAMES, 'correctanswer'].flat(),
  ...Object.values(OPTION_NAMES).flatMap((namesAt) => [0, 1, 2, 3].flatMap(namesAt)),
]);

/** Where a file keeps each part of a question, as indexes of columns. */
export interface Layout {
  /** `nested` has the stem and the options inside the question's cell. */
  form: Series | 'list' | 'nested';
  question: number;
  /** One for each option, or the one that holds them all. Undefined for a key that an object leaves out. */
  options: (number | undefined)[];
  /** The first that is filled holds the answer. */
  answers: number[];
}

const questionNames = (kind: TaskKind): string[] => (kind === 'gpqa' ? ['question'] : INPUT_NAMES);

/** How many known names a line has. Options can be "A" to "D" themselves, so a line without the question's has none. */
export function rateHeader(names: string[], kind: TaskKind): number {
  const plain = new Set(names.map(plainName));
  if (!questionNames(kind).some((name) => plain.has(name))) return 0;
  return [...plain].filter((name) => KNOWN_NAMES.has(name)).length;
}

/** Names the columns of MMLU's own files, which have no header. A row of any other shape could start with an id. */
export function nameBareColumns(cells: string[]): string[] | undefined {
  const isMmlu =
    cells.length === 6 && /^[A-D]$/.test(cells[5]?.trim() ?? '') && !/^[\w.-]*$/.test(cells[0]?.trim() ?? '');
  return isMmlu ? ['question', 'A', 'B', 'C', 'D', 'answer'] : undefined;
}

function hasOption(columns: Columns, series: Series, position: number): boolean {
  return OPTION_NAMES[series](position).some(columns.has);
}

/** Whether the columns hold options: a list, or two of a series. One column such as "A" may mean anything. */
export function hasOptions(columns: Columns): boolean {
  const hasTwo = (series: Series): boolean => hasOption(columns, series, 0) && hasOption(columns, series, 1);
  return LIST_NAMES.some(columns.has) || hasTwo('lettered') || hasTwo('numbered') || hasTwo('correct-first');
}

function detectForm(columns: Columns): Layout['form'] {
  const hasAny = (series: Series, count: number): boolean =>
    [0, 1, 2, 3].slice(0, count).some((position) => hasOption(columns, series, position));
  if (hasAny('correct-first', 3)) return 'correct-first';
  if (LIST_NAMES.some(columns.has)) return 'list';
  if (hasAny('lettered', 4)) return 'lettered';
  if (hasAny('numbered', 1)) return 'numbered';
  return columns.has('answerkey') && columns.format !== 'table' ? 'nested' : 'list';
}

/** Past the fifth option a series ends at its first gap, so that an unrelated column "N" is no option. */
function findSeries(columns: Columns, series: Series): (number | undefined)[] {
  const found: (number | undefined)[] = [];
  const most = series === 'lettered' ? LETTERS.length : LETTERS.length + 1;
  for (let position = 0; position < most; position++) {
    const index = columns.find(...OPTION_NAMES[series](position));
    found.push(index);
    if (index === undefined && position >= 4) break;
  }
  const count = found.findLastIndex((index) => index !== undefined) + 1;
  return found.slice(0, Math.max(count, series === 'correct-first' ? 1 : 2));
}

function titleOf(series: Series, position: number): string {
  if (series === 'lettered') return LETTERS.charAt(position);
  return series === 'numbered' ? `choice${position}` : `Incorrect Answer ${position + 1}`;
}

/** Refuses columns that fit no layout, naming those that are missing. */
export function detectLayout(columns: Columns, kind: TaskKind): Layout {
  const form = detectForm(columns);
  const question =
    columns.find(...questionNames(kind)) ?? (kind === 'gpqa' ? undefined : columns.find('problem'));
  const plainAnswer = kind === 'gpqa' ? columns.find('answer') : columns.find(...EXPECTED_NAMES);
  const correct = columns.find('correctanswer');
  const answers = [plainAnswer, correct].filter((index) => index !== undefined);
  const missing = question === undefined ? ['question'] : [];

  let options = [form === 'nested' ? question : columns.find(...LIST_NAMES)];
  if (form === 'list' && options[0] === undefined) missing.push('choices');
  if (form !== 'list' && form !== 'nested') {
    options = findSeries(columns, form);
    // JSON has no header, so an option's key that is left out is an empty cell, not a missing column.
    const gaps = options.flatMap((index, position) => (index === undefined ? [titleOf(form, position)] : []));
    if (columns.format !== 'json') missing.push(...gaps);
  }
  if (form === 'correct-first') options.unshift(correct ?? plainAnswer);
  else answers.push(...columns.findEach('answerkey', 'label'));
  if (answers.length === 0) missing.push(form === 'correct-first' ? 'Correct Answer' : 'answer');

  if (question === undefined || missing.length > 0) throw missingColumns(columns, missing, kind);
  return { form, question, options, answers };
}

import { generateId } from '../../util/hash.ts';
import { formatCount, withoutControls } from '../../util/text.ts';
import {
  type Column,
  detectLayout,
  FileFault,
  type FileRecord,
  type Layout,
  matchColumn,
} from './columns.ts';
import { isRecord, parseKeepingNumbers } from './json.ts';
import { LETTERS } from './letters.ts';

const MAX_NAME_LENGTH = 200;
const MAX_TEXT_LENGTH = 1_000_000;
const LETTERED: Column[] = ['A', 'B', 'C', 'D', 'E'];

/** A row that has all it needs, with its answer still as the file wrote it. */
export interface Entry {
  where: string;
  layout: Layout;
  id: string;
  /** Other ids that the Python reference may have given it. */
  aliases: string[];
  domain: string;
  text: string;
  choices: string[];
  answer: string;
}

/**
 * The reference hashes a question with its line ends as they are. We read them all as LF, so that saving a file on
 * Windows changes no id.
 */
function referenceIds({ cells, writtenQuestion }: FileRecord, text: string): string[] {
  if (!text.includes('\n')) return [];
  const forms = [(writtenQuestion ?? String(cells.get('question'))).trim(), text.replaceAll('\n', '\r\n')];
  return forms.filter((form) => form !== text).map(generateId);
}

function readText(value: unknown, what: string, where: string): string {
  if (typeof value === 'object' && value !== null) {
    throw new FileFault(`${where}: ${what} must be text, not a list or an object.`);
  }
  const text = String(value ?? '');
  if (text.length > MAX_TEXT_LENGTH) {
    throw new FileFault(`${where}: ${what} is over the limit of ${formatCount(MAX_TEXT_LENGTH)} characters.`);
  }
  return text.replace(/\r\n?/g, '\n').trim();
}

/** Ids and subjects go into test names, terminals and summaries. */
function checkName(text: string, what: string, where: string): string {
  if (text.length > MAX_NAME_LENGTH || /[\n\t]/.test(text) || withoutControls(text) !== text) {
    throw new FileFault(
      `${where}: ${what} must be one line of at most ${MAX_NAME_LENGTH} characters, with no control character.`,
    );
  }
  return text;
}

function readChoiceList(cell: unknown, where: string): unknown[] {
  const value = typeof cell === 'string' && cell.trim() ? (parseKeepingNumbers(cell.trim()) ?? cell) : cell;
  if (Array.isArray(value)) return value;
  if (!String(value ?? '').trim()) return [];
  if (isRecord(value)) {
    const byLetter = new Map(Object.entries(value).map(([key, option]) => [matchColumn(key), option]));
    const options = LETTERED.filter((letter) => byLetter.has(letter));
    if (options.length === Object.keys(value).length) return LETTERED.map((letter) => byLetter.get(letter));
  }
  throw new FileFault(
    `${where}: choices must be a JSON list such as ["1 m", "2 m", "3 m", "4 m"]. Or use columns A to D.`,
  );
}

function readOptions({ cells, where }: FileRecord, layout: Layout): unknown[] {
  if (layout === 'choices') return readChoiceList(cells.get('choices'), where);
  const right = cells.has('correct') ? 'correct' : 'answer';
  const columns: Column[] =
    layout === 'lettered' ? LETTERED : [right, 'incorrect1', 'incorrect2', 'incorrect3', 'incorrect4'];
  return columns.map((column) => cells.get(column));
}

/** Undefined when an option is missing. */
export function parseEntry(row: FileRecord): Entry | undefined {
  const { cells, where } = row;
  // JSON has no header, so an option's key that is left out is an empty cell, not a missing column.
  const family = (columns: Column[], column: Column): boolean =>
    columns.includes(column) && columns.some((other) => cells.has(other));
  const layout = detectLayout(
    (column) =>
      cells.has(column) ||
      family(LETTERED, column) ||
      family(['incorrect1', 'incorrect2', 'incorrect3'], column),
    where,
  );
  const first = (what: string, ...columns: Column[]): string =>
    columns.map((column) => readText(cells.get(column), what, where)).find(Boolean) ?? '';

  const options = readOptions(row, layout).map((option) => readText(option, 'an option', where));
  if (options.slice(LETTERS.length).some(Boolean)) {
    throw new FileFault(`${where}: more than four options. A question has exactly four.`);
  }
  const choices = options.filter(Boolean);
  if (choices.length < LETTERS.length) return undefined;

  const text = first('the question', 'question');
  const answer = layout === 'correct-first' ? 'A' : first('the answer', 'answer', 'correct');
  if (!text || !answer) throw new FileFault(`${where}: the ${text ? 'answer' : 'question'} is empty.`);
  const ownId = checkName(first('the id', 'id', 'questionId'), 'the id', where);
  const [id, aliases] = ownId ? [ownId, []] : [generateId(text), referenceIds(row, text)];
  const subject = first('the subject', 'subject', 'highLevelDomain', 'domain', 'category');
  const domain = checkName(subject.replace(/\s+/g, ' '), 'the subject', where) || 'General';
  return { where, layout, id, aliases, domain, text, choices, answer };
}

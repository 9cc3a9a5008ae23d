import { parseJson } from '../../util/files.ts';
import type { Entry } from './entry.ts';
import { parsePythonList } from './python-list.ts';
import { type Header, isBlank } from './rows.ts';

/** How GSM8K, and the sets made after it, end a worked solution. */
const FINAL_NUMBER = /\s####\s*(-?\$?\d[\d,./]*)\s*$/;

/** The items of a text that is a JSON, Python or NumPy list of quoted strings, also in a spreadsheet's curly quotes. */
function parseQuotedList(text: string): unknown[] | undefined {
  if (!text.startsWith('[')) return undefined;
  const list = parseJson(text) ?? parsePythonList(text, Number) ?? parseJson(text.replace(/[“”]/g, '"'));
  const isQuoted = Array.isArray(list) && list.every((item) => typeof (item ?? '') === 'string');
  return isQuoted && !list.every(isBlank) ? list : undefined;
}

/** Each answer that `cell` stands for. Undefined if that is the cell alone. */
function listAnswers(cell: unknown, format: Header['format'], forms: unknown[]): unknown[] | undefined {
  // A table has no lists of its own. The whole cell still counts, since the question may ask for a list.
  const items = format === 'table' && typeof cell === 'string' && parseQuotedList(cell);
  if (items) return [...items, cell];
  // JSON's 18.0 is the number 18, and may also be meant as it is spelled.
  const [spelled = [], plain = []] = forms.map((form) => [form].flat());
  const respelled = spelled.filter((item, index) => typeof item === 'string' && item !== plain[index]);
  if (respelled.length > 0) return [...respelled, ...plain];
  return Array.isArray(cell) && cell.some(isBlank) ? cell : undefined;
}

/**
 * The entry with the answers that its `expected` stands for, as the built-in scorers need them. `forms` has that cell as
 * spelled and as plain JSON. Several answers leave `answer` as it is, since baselines pair questions by a hash of it.
 */
export function withAcceptedAnswers(entry: Entry, format: Header['format'], forms: unknown[] = []): Entry {
  if (entry.given?.expected === undefined) return entry;
  const { input, expected: cell } = entry.given;
  const number = typeof cell === 'string' && FINAL_NUMBER.exec(cell)?.[1]?.replace(/,(?=\d{3}(?!\d))/g, '');
  if (number) return { ...entry, answer: number, given: { input, expected: number } };
  const accepted = listAnswers(cell, format, forms)?.filter((answer) => !isBlank(answer)) ?? [];
  return accepted.length > 0 ? { ...entry, given: { input, expected: accepted } } : entry;
}

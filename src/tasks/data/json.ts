import { parseJson } from '../../util/files.ts';
import { FileFault, type FileRecord, matchColumn, matchColumns, zipCells } from './columns.ts';

/** Parses JSON with each number kept as it was written, so that an option `2.50` is not asked as `2.5`. */
export function parseKeepingNumbers(text: string): unknown {
  const plain = parseJson(text);
  if (plain === undefined) return undefined;
  let inString = false;
  const quoted = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : `"${token}"`;
  });
  return quoted.length === text.length ? plain : parseJson(quoted);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function toRecord(value: unknown, where: string): FileRecord {
  if (!isRecord(value))
    throw new FileFault(`${where}: expected an object with question, choices and answer.`);
  return { where, cells: zipCells(matchColumns(Object.keys(value), where), Object.values(value)) };
}

/** An array of questions, an object that holds one such array, or a single question. */
function findQuestionList(whole: unknown): unknown[] {
  if (Array.isArray(whole)) return whole;
  if (!isRecord(whole) || Object.keys(whole).some((key) => matchColumn(key) === 'question')) return [whole];
  const lists = Object.values(whole).filter((value) => Array.isArray(value) && isRecord(value[0]));
  if (lists.length > 1) throw new FileFault('it holds several lists. Keep one list of questions in a file.');
  return (lists[0] as unknown[] | undefined) ?? [whole];
}

/** Reads JSON and JSONL alike, since each is often saved under the other's name. */
export function* readJsonRecords(text: string): Iterable<FileRecord> {
  const lines = text.split('\n');
  const first = lines.find((line) => line.trim()) ?? '{}';
  const opening = parseJson(first);
  const byLine =
    isRecord(opening) && (findQuestionList(opening)[0] === opening || parseJson(text) === undefined);
  const whole = byLine ? undefined : parseKeepingNumbers(text);
  if (whole !== undefined) {
    for (const [index, item] of findQuestionList(whole).entries()) yield toRecord(item, `item ${index + 1}`);
    return;
  }
  if (!byLine && /^\s*(\[|\{\s*$)/.test(first)) {
    throw new FileFault('not valid JSON. Look for a trailing comma, a comment or a missing bracket.');
  }
  for (const [index, line] of lines.entries()) {
    if (!line.trim()) continue;
    const value = parseKeepingNumbers(line.trim());
    if (value === undefined) {
      throw new FileFault(
        `line ${index + 1}: not valid JSON. Give one whole object on each line, or one array, with no comments or code fences.`,
      );
    }
    yield toRecord(value, `line ${index + 1}`);
  }
}

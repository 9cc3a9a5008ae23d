import { parseJson } from '../../util/files.ts';
import { parseKeepingDigits, parseKeepingNumbers } from '../../util/json-numbers.ts';
import { isObject } from '../../util/values.ts';
import { FileFault, plainName, type RowReader, type TakeRow } from './rows.ts';

/** The rows of an array, or of an object that holds one. Undefined for a single row. */
function findRowList(whole: unknown): unknown[] | undefined {
  if (Array.isArray(whole)) return whole;
  if (!isObject(whole) || Object.keys(whole).some((key) => /^(question|input)$/.test(plainName(key))))
    return undefined;
  const lists = Object.values(whole).filter((value) => Array.isArray(value) && isObject(value[0]));
  if (lists.length > 1) throw new FileFault('it holds several lists. Keep one list of questions in a file.');
  return lists[0] as unknown[] | undefined;
}

/** Objects have no header, so each new set of keys is opened as one. */
function takeObjects(reader: RowReader): (value: unknown, plain: unknown, where: string) => void {
  const opened = new Map<string, TakeRow>();
  return (value, plain, where) => {
    if (!isObject(value)) throw new FileFault(`${where}: expected an object that holds one question.`);
    const names = Object.keys(value);
    const key = JSON.stringify(names);
    const take = opened.get(key) ?? reader.open({ names, where, format: 'json' });
    opened.set(key, take);
    take({ where, values: Object.values(value), plain: Object.values(plain ?? value) });
  };
}

/** Reads JSON and JSONL alike, since each is often saved under the other's name. */
export function readJsonRows(text: string, name: string, reader: RowReader): void {
  const anyNames = !reader.rateHeader;
  const parse = anyNames ? parseKeepingDigits : parseKeepingNumbers;
  const parsePlain = anyNames ? () => undefined : parseKeepingDigits;
  const take = takeObjects(reader);
  const lines = text.split('\n').map((line) => line.trim());
  const [first = '{}', second] = lines.filter(Boolean);
  const opening = parseJson(first);
  // With unknown keys, only the file's name tells one row that holds a list from a list in a wrapper.
  const namedAsLines = anyNames && !/\.json$/i.test(name);
  const byLine = isObject(opening) && (second !== undefined || namedAsLines || !findRowList(opening));
  const whole = byLine ? undefined : parse(text);
  if (whole !== undefined) {
    const [items = [], plain = []] = [whole, parsePlain(text)].map((all) => findRowList(all) ?? [all]);
    for (const [index, item] of items.entries()) take(item, plain[index], `item ${index + 1}`);
    return;
  }
  if (!byLine && /^(\[|\{$)/.test(first)) {
    throw new FileFault('not valid JSON. Look for a trailing comma, a comment, a NaN or a missing bracket.');
  }
  for (const [index, line] of lines.entries()) {
    if (!line) continue;
    const value = parse(line);
    if (value === undefined) {
      throw new FileFault(
        `line ${index + 1}: not valid JSON. Give one whole object on each line, or one array, with no comment, code fence or trailing comma, and null for NaN or Infinity.`,
      );
    }
    take(value, parsePlain(line), `line ${index + 1}`);
  }
}

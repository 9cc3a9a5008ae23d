import { formatList } from '../../util/text.ts';
import { isObject } from '../../util/values.ts';
import { checkLength, readText, type TaskKind } from './entry.ts';
import { FileFault, type Header, isBlank, plainName, type Row } from './rows.ts';

export const INPUT_NAMES = ['input', 'question', 'prompt'];
export const EXPECTED_NAMES = ['expected', 'answer', 'expectedanswer', 'target'];
export const PASSAGE_NAMES = ['passage', 'context'];

const IMAGE = /^(image|img|picture)s?(path|url|file|filename|base64|bytes)?s?\d*$/;

/** Looks columns up by their plain names. */
export interface Columns extends Header {
  has(name: string): boolean;
  /** The index of the one column that goes by any of `names`. Refuses two, since either could be meant. */
  find(...names: string[]): number | undefined;
  /** The index of each of `names` that is there, in that order. */
  findEach(...names: string[]): number[];
}

export function indexColumns(header: Header): Columns {
  const indexes = new Map<string, number[]>();
  for (const [index, name] of header.names.map(plainName).entries()) {
    indexes.set(name, [...(indexes.get(name) ?? []).slice(0, 1), index]);
  }
  const find = (...names: string[]): number | undefined => {
    const found = names.flatMap((name) => indexes.get(name) ?? []);
    const [one = '', other] = found.map((index) => header.names[index]?.trim());
    if (other === undefined) return found[0];
    const cause =
      plainName(one) === plainName(other)
        ? `the column "${other}" is there twice`
        : `the columns "${one}" and "${other}" mean the same`;
    throw new FileFault(`${header.where}: ${cause}. Remove or rename one.`);
  };
  return {
    ...header,
    has: (name) => indexes.has(name),
    find,
    findEach: (...names) => names.flatMap((name) => find(name) ?? []),
  };
}

export function cellAt({ values }: Row, index: number | undefined): unknown {
  return index === undefined ? undefined : values[index];
}

/** A row's cells with JSON's numbers as numbers, for code that computes with them. */
export function plainCells({ values, plain = values }: Row, { format }: Header): unknown[] {
  return format === 'json' ? plain : values;
}

export function firstFilled({ values }: Row, indexes: number[]): unknown {
  return indexes.map((index) => values[index]).find((value) => !isBlank(value));
}

/** Whether a name reads like a question, as in a table without a header. Messages must not show it. */
const isProse = (name: string): boolean => name.length > 40 || /(\S+\s+){5}|\s.*\s.*\?|[？。]/.test(name);

export function listColumns(names: string[]): string {
  if (isProse(names[0] ?? '')) return 'Its first row is not a header. Add one.';
  const shown = names.filter((name) => name && !isProse(name)).map((name) => `"${name}"`);
  return `Its columns: ${formatList(shown, 30) || 'none'}.`;
}

/** A column as a `map` would write it. */
export function writeCell(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? `row.${name}` : `row[${JSON.stringify(name)}]`;
}

/** A `map` with the likeliest columns filled in, for the user to correct. */
export function suggestMap(names: string[], kind: TaskKind): string {
  const usable = isProse(names[0] ?? '') ? [] : names.filter((name) => name && !isProse(name));
  const cell = (like: RegExp, otherwise: string): string => {
    const name = usable.find((candidate) => like.test(candidate) && !/id$/i.test(candidate));
    return name ? writeCell(name) : `/* ${otherwise} */`;
  };
  const input = cell(/question|input|prompt|query|problem|text$/i, 'the question');
  const expected = cell(/answer$|gold|label|target$|correct$|expected/i, 'the answer');
  if (kind === 'any') return `start from map: (row) => ({ input: ${input}, expected: ${expected} })`;
  const choices = cell(/choices|options|endings/i, 'a list of options');
  const map = `map: (row) => ({ input: ${input}, choices: ${choices}, expected: ${expected} }), where expected is a letter or an option's text`;
  return `${kind === 'gpqa' ? 'use multipleChoice({ name, data, map }) and ' : ''}start from ${map}`;
}

export function missingColumns({ names, where }: Header, missing: string[], kind: TaskKind): FileFault {
  const quoted = missing.map((name) => `"${name}"`).join(', ');
  return new FileFault(
    `${where}: no column ${quoted}. ${listColumns(names)} Rename the columns, or ${suggestMap(names, kind)}.`,
  );
}

export function holdsSomething(value: unknown): boolean {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).some(holdsSomething);
  return !isBlank(value) && value !== false && value !== '[]';
}

/** Returns what puts a row's passage before its question. That refuses a row with more than text to show. */
export function planPassage(columns: Columns, kind: TaskKind): (row: Row, question: string) => string {
  const passages = columns.findEach(...PASSAGE_NAMES);
  const images = columns.names.flatMap((name, index) => (IMAGE.test(plainName(name)) ? [index] : []));
  return ({ values, where }, question) => {
    const image = images.find((index) => holdsSomething(values[index]));
    if (image !== undefined) {
      const name = columns.names[image] as string;
      const [asked = 'input'] = columns.findEach(...INPUT_NAMES).map((index) => columns.names[index]);
      const [right] = columns.findEach(...EXPECTED_NAMES).map((index) => columns.names[index]);
      const input = `input: { question: ${writeCell(asked)}, image: ${writeCell(name)} }`;
      throw new FileFault(
        `${where}: the column "${name}" holds an image, and a topology asks only text. To hand it to an agent, give defineTask map: (row) => ({ ${input}${right ? `, expected: ${writeCell(right)}` : ''} }). Otherwise remove such rows, or the column if the questions stand without it.`,
      );
    }
    const parts = passages.flatMap((index) =>
      [values[index]].flat().map((part) => {
        if (typeof part !== 'object' || part === null) return readText(part, 'the passage', where);
        throw new FileFault(
          `${where}: the column "${columns.names[index]}" is not text, so it cannot be asked. ${listColumns(columns.names)} To say what is asked, ${suggestMap(columns.names, kind)}.`,
        );
      }),
    );
    return checkLength([...parts.filter(Boolean), question].join('\n\n'), 'the question', where);
  };
}

import { errorMessage } from '../../util/errors.ts';
import { formatList } from '../../util/text.ts';
import { isObject } from '../../util/values.ts';
import { readOptions } from './choice-options.ts';
import { listColumns } from './columns.ts';
import { type Entry, type ReadOptions, readDomain, readId, readText } from './entry.ts';
import { withAcceptedAnswers } from './expected.ts';
import { freeTextFields } from './free-text.ts';
import { FileFault, type Header, isBlank, type Row } from './rows.ts';
import { readUser } from './user.ts';

const KEYS = ['id', 'input', 'expected', 'choices', 'domain', 'meta', 'followUps', 'userGoal'];
const SHAPE = '{ id?, input, expected?, choices?, domain?, meta?, followUps?, userGoal? }';

function applyMap(map: ReadOptions['map'], row: unknown, where: string, hint: () => string): unknown {
  try {
    return map ? map(row) : row;
  } catch (cause) {
    throw new FileFault(`${where}: map threw "${errorMessage(cause)}".${hint()}`, { cause });
  }
}

/** What is wrong with a question's shape, and its cure. */
function findFault(question: Record<string, unknown>, { kind, map }: ReadOptions): string | undefined {
  const { input, expected, choices, meta } = question;
  const unknown = Object.keys(question).filter((key) => !KEYS.includes(key));
  if (unknown.length > 0) {
    const keys = formatList(unknown.map((key) => `"${key.slice(0, 30)}"`));
    const cure = map ? 'Put anything else in meta.' : 'Put anything else in meta, or give a map.';
    return `a question has no key ${keys}. It is ${SHAPE}. ${cure}`;
  }
  if (isBlank(input)) return 'input is empty or missing.';
  if (!isBlank(meta) && !isObject(meta)) return 'meta must be an object, such as { level: 3 }.';
  if (choices === undefined || choices === null) {
    return kind === 'any' ? undefined : 'choices is missing. Give a list of 2 to 26 options.';
  }
  if (!Array.isArray(choices)) return 'choices must be a list of 2 to 26 options.';
  if (typeof input !== 'string') return 'with choices, input must be text.';
  return isBlank(expected) ? "expected is missing. Give a letter or an option's text." : undefined;
}

/** Reads a row through `map`, or a question from code. Null if `map` leaves it out; undefined if an option is missing. */
export function readMapped(row: unknown, where: string, reading: ReadOptions): Entry | null | undefined {
  const { map } = reading;
  const hint = (): string => (map && isObject(row) ? ` ${listColumns(Object.keys(row))}` : '');
  const question = applyMap(map, row, where, hint);
  if (map && question === null) return null;
  if (question instanceof Promise) {
    question.catch(() => {});
    throw new FileFault(`${where}: a question cannot be a promise. Do async work in a data function.`);
  }
  if (!isObject(question)) {
    const cure = map ? `map must return ${SHAPE}, or null to leave the row out` : `a question is ${SHAPE}`;
    throw new FileFault(`${where}: ${cure}.`);
  }
  const fault = findFault(question, reading);
  if (fault) throw new FileFault(`${where}: ${fault}${hint()}`);

  const { id, input, expected, choices, domain, meta } = question;
  const common = {
    where,
    ownId: readId(id, where),
    domain: readDomain(domain, where, 'the domain'),
    ...(isObject(meta) && { meta }),
    ...readUser(question.followUps, question.userGoal, where),
  };
  if (!Array.isArray(choices)) {
    // A mistyped column name gives undefined in every row.
    const lost = map && 'expected' in question && expected === undefined;
    const doubt = lost ? `map gives no row an expected answer.${hint()}` : undefined;
    return { ...common, ...freeTextFields(input, expected, where), doubt };
  }
  const options = readOptions(choices, where);
  if (!options) return undefined;
  const [text, answer] = [readText(input, 'input', where), readText(expected, 'expected', where)];
  return { ...common, text, choices: options.choices, answer, clues: { written: options.written } };
}

/** The name of the class label that `map` hands on as `expected`. Undefined if it works out a number of its own. */
function findLabelName(named: Record<string, unknown>, { map }: ReadOptions): unknown {
  try {
    const { expected } = Object(map?.(named));
    return typeof expected === 'string' && Object.values(named).includes(expected) ? expected : undefined;
  } catch {
    return undefined;
  }
}

/** Returns what reads a file's rows through `map`. That gets a class label's number, by which it can pick an option. */
export function planMapped(header: Header, reading: ReadOptions): (row: Row) => Entry | null | undefined {
  const { names, format } = header;
  const last = new Map(names.map((name, index) => [name, index]));
  const doubled = names.find((name, index) => name && last.get(name) !== index);
  if (doubled) {
    throw new FileFault(
      `${header.where}: the column "${doubled.slice(0, 40)}" is there twice. Remove or rename one.`,
    );
  }
  const toObject = (cells: unknown[]): Record<string, unknown> =>
    Object.fromEntries(names.map((name, index) => [name, cells[index]]));
  return ({ values, plain = values, where }) => {
    const entry = readMapped(toObject(plain), where, reading);
    if (!entry?.given) return entry;
    const { input, expected } = entry.given;
    const mayBeLabel = plain.some((cell, index) => cell === expected && cell !== values[index]);
    const label = mayBeLabel && findLabelName(toObject(values), reading);
    if (label) return { ...entry, ...freeTextFields(input, label, where) };
    return reading.keepsExpectedWhole ? entry : withAcceptedAnswers(entry, format);
  };
}

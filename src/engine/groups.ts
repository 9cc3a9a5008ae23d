import type { Question } from '../core/task.ts';
import { SetupError } from '../util/errors.ts';
import { formatList, oneLine } from '../util/text.ts';

const MAX_GROUPS = 1000;
const MAX_VALUE_LENGTH = 200;
/** A summary has `by_status` and `by_gold_position` already. */
const TAKEN = ['status', 'gold_position'];

/** A question's value for each key of the `by` option. */
export function readGroups({ meta = {} }: Question, keys: string[]): Record<string, string> {
  const format = (value: unknown): string =>
    value instanceof Object ? JSON.stringify(value) : String(value ?? '');
  return Object.fromEntries(
    keys.map((key) => [key, (Object.hasOwn(meta, key) && oneLine(format(meta[key]))) || '(none)']),
  );
}

/** The keys of `by` that need a breakdown of their own. Refuses those that would give none, or put text in a summary. */
export function checkGroups(questions: Question[], by: string[] = []): string[] {
  const keys = by.filter((key) => key !== 'domain');
  const known = new Set(keys.length > 0 ? questions.flatMap(({ meta = {} }) => Object.keys(meta)) : []);
  for (const key of keys) {
    const values = new Set(questions.map((question) => readGroups(question, [key])[key] as string));
    const problem = [
      !known.has(key) &&
        `no question has the meta key ${key}. Their keys: ${formatList([...known]) || 'none'}`,
      TAKEN.includes(key) && `a summary already has by_${key}. Give that key another name in map`,
      values.size > MAX_GROUPS && `${key} has over ${MAX_GROUPS} values, which is too many for a breakdown`,
      [...values].some(({ length }) => length > MAX_VALUE_LENGTH) &&
        `${key} has a value of over ${MAX_VALUE_LENGTH} characters`,
    ].find(Boolean);
    if (problem) throw new SetupError(oneLine(`by: ${problem}.`), 'INVALID_OPTION');
  }
  return keys;
}

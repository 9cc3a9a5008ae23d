import { type CaseResult, NO_GROUP } from '../core/case-result.ts';
import { hideSecrets } from '../core/mask.ts';
import type { Question } from '../core/task.ts';
import { SetupError } from '../util/errors.ts';
import { formatList, oneLine } from '../util/text.ts';
import { isShortScalar } from '../util/values.ts';
import { SECRET_NAME } from './setup-record.ts';

// What a run stores of its questions' `meta`.

const MAX_STORED_KEYS = 30;
const MAX_GROUPS = 1000;
const MAX_VALUE_LENGTH = 200;
/** A summary has `by_status` and `by_gold_position` already. */
const TAKEN = ['status', 'gold_position'];

/** A question's value for each key of the `by` option. */
function readGroups({ meta = {} }: Question, keys: string[]): Record<string, string> {
  const format = (value: unknown): string =>
    value instanceof Object ? JSON.stringify(value) : String(value ?? '');
  return Object.fromEntries(
    keys.map((key) => [key, (Object.hasOwn(meta, key) && oneLine(format(meta[key]))) || NO_GROUP]),
  );
}

/**
 * A row keeps its values for `by`, and the short values among those that tools may see. That leaves out a file's
 * worked solutions and passages, and any value that is, or is named like, a key.
 */
export function recordMeta(
  question: Question,
  by: string[],
  secrets: string[],
): Pick<CaseResult, 'groups' | 'meta'> {
  const kept = Object.entries(question.openMeta ?? question.meta ?? {})
    // JSON has no NaN or Infinity.
    .filter(([, value]) => isShortScalar(value) && (typeof value !== 'number' || Number.isFinite(value)))
    .filter(([key]) => isShortScalar(key) && !SECRET_NAME.test(key))
    .slice(0, MAX_STORED_KEYS);
  const toRecord = <T>(entries: [string, unknown][]): Record<string, T> | undefined =>
    entries.length > 0 ? Object.fromEntries(hideSecrets(entries as [string, T][], secrets)) : undefined;
  return { groups: toRecord(Object.entries(readGroups(question, by))), meta: toRecord(kept) };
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

import { TaskError } from '../util/errors.ts';
import { normalizeText } from './normalize.ts';

const MISSING = 'The question has no expected answer.';

function listFilled(expected: unknown): string[] {
  return [expected]
    .flat()
    .map((item) => (item instanceof Object ? JSON.stringify(item) : String(item ?? '')))
    .filter(normalizeText);
}

/** The `checkExpected` of a scorer that can compare with any text. */
export function checkFilled(expected: unknown): string | undefined {
  return listFilled(expected).length > 0 ? undefined : MISSING;
}

/** The answers that count as right: the expected one, or each item of a list that is not blank. */
export function listAccepted(expected: unknown): string[] {
  const accepted = listFilled(expected);
  if (accepted.length === 0) throw new TaskError(MISSING);
  return accepted;
}

import { TaskError } from '../util/errors.ts';

/** The answers that count as right: the expected one, or each item of a list. */
export function listAccepted(expected: unknown, scorer: string): string[] {
  const accepted = [expected]
    .flat()
    .map((item) => (item instanceof Object ? JSON.stringify(item) : String(item ?? '')));
  if (accepted.length > 0 && accepted.every((item) => item.trim())) return accepted;
  throw new TaskError(`The question has no expected answer, which ${scorer}() needs.`);
}

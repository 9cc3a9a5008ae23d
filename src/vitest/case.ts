import { formatConversation } from '../../reporters/conversation.ts';
import type { Prediction, Rollout } from '../core/case-result.ts';

/** The UI does not wrap lines, and about this many columns fit. */
const COLUMNS = 68;
const LINE = new RegExp(`^.{${COLUMNS + 1},}`, 'gm');
const PIECE = new RegExp(`(.{1,${COLUMNS}})(?: |$)|.{${COLUMNS}}`, 'gu');

/** The errors that a case raises on purpose. An outage has a name of its own, and no expected letter. */
export const CASE_ERRORS = {
  wrong: 'WrongAnswer',
  unextracted: 'NoAnswer',
  truncated: 'Truncated',
  refused: 'Refused',
  error: 'EndpointError',
};

function wrapped(text: string): string {
  return text.replace(LINE, (line) =>
    Array.from(line.matchAll(PIECE), (piece) => piece[1] ?? piece[0]).join('\n'),
  );
}

/** The UI shows each string in a case's meta as a row of a table, for passed and failed cases alike. */
export function showConversation(meta: object, { trace }: Rollout): void {
  if (trace.redacted) return;
  for (const [index, { label, text }] of formatConversation(trace).entries()) {
    Object.assign(meta, { [`${String(index + 1).padStart(2, '0')} ${label}`]: wrapped(text) });
  }
}

export function assertLetter({
  status,
  correct_letter: expected,
  predicted_letter,
  error,
}: Prediction): void {
  if (status === 'correct') return;
  const name = CASE_ERRORS[status];
  const actual = predicted_letter ?? (status === 'refused' ? "the provider's refusal" : 'no letter');
  const details = error
    ? { message: error.replace(`${name}: `, '') }
    : {
        message: `expected ${expected}, received ${actual}`,
        expected,
        actual,
        showDiff: false,
        diff: `Expected: ${expected}\nReceived: ${actual}`,
      };
  // Capturing a stack, mapping it and working out a diff would cost more than the rest of the case, and say nothing.
  throw Object.assign(Object.create(Error.prototype), {
    name,
    ...details,
    stack: `${name}: ${details.message}`,
  });
}

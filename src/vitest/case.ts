import { formatAnswers, formatScores } from '../../reporters/outcome.ts';
import { layOutCase } from '../../reporters/ui-table.ts';
import type { CaseResult } from '../core/case-result.ts';
import type { EvalCase } from '../engine/plan.ts';
import type { StoredCase } from '../engine/run.ts';
import { encodePrediction } from '../results/codec.ts';
import { namePart } from '../results/parts.ts';
import { redactResult } from '../results/redact.ts';
import { excerpt, printable } from '../util/text.ts';
import { CASE_ERRORS, type CaseMeta, type Context, type SuiteMeta } from './worker-protocol.ts';

/** For all the shards of an eval together, since Vitest parses every blob at once. */
const MAX_BLOB_BYTES = { trace: 32e6, row: 128e6 };

/** Returns what gives each of an eval's cases its meta. It marks the suite once the blob has no room for traces. */
export function createMetaBuilder(
  { shard, showsConversations, reportsResults }: Context,
  suite: NonNullable<SuiteMeta['proctorRun']>,
): (item: EvalCase, stored: StoredCase) => CaseMeta {
  const carried = { row: 0, trace: 0 };
  return ({ position, part }, { result, trace, bytes, origin }) => {
    const { id, repeat, status, expected, answer, tally, usage, questionHash } = result;
    const outcome = {
      id,
      repeat,
      status,
      expected: excerpt(expected),
      answer: answer && excerpt(answer),
      isTrial: origin === 'trial' || undefined,
    };
    const conversation = showsConversations && !suite.oversized && layOutCase(result, trace, origin);
    if (!reportsResults) return { ...conversation, proctor: outcome };

    function fits(kind: 'row' | 'trace'): boolean {
      carried[kind] += bytes[kind];
      return carried[kind] <= MAX_BLOB_BYTES[kind] / (shard?.count ?? 1);
    }
    // A copy, since an excerpt would otherwise keep the whole reply that it was cut from in memory.
    const prediction = structuredClone(encodePrediction(fits('row') ? result : redactResult(result)));
    const row = { ...outcome, topology: namePart(part), position, prediction, tally, usage, questionHash };
    suite.oversized = !fits('trace');
    return suite.oversized ? { proctor: row } : { ...conversation, proctor: { ...row, trace } };
  };
}

export function assertCorrect(result: CaseResult, explanations: Record<string, string> = {}): void {
  const { status, error } = result;
  if (status === 'correct') return;
  const name = error?.startsWith(CASE_ERRORS.task) ? CASE_ERRORS.task : CASE_ERRORS[status];
  const answers = formatAnswers(result);
  const expected = printable(answers.expected);
  const actual = status === 'refused' ? "the provider's refusal" : printable(answers.received);
  const scores = formatScores(result);
  const reasons = Object.entries(explanations)
    .filter(([scorer]) => (result.failed ?? Object.keys(result.scores).slice(0, 1)).includes(scorer))
    .map(([scorer, text]) => `\nscorer ${scorer}: ${printable(excerpt(text, 300))}`);
  const details = error
    ? { message: printable(error.replace(`${name}: `, '')) }
    : {
        message: `expected ${expected}, received ${actual}${scores && ` (${scores})`}${reasons.join('')}`,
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

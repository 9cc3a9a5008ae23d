import type { CaseResult } from './case-result.ts';
import type { Scorer, Task } from './task.ts';

const EXACT: Record<string, Scorer> = { correct: ({ output, expected }) => output === expected };

/** For a case whose requests all succeeded. `cut`: a cap or the context window stood in the way of an answer. */
export function scoreAnswer(
  { scorers = EXACT }: Pick<Task, 'scorers'>,
  { answer, expected, cut }: { answer: string | null; expected: string; cut: boolean },
): Pick<CaseResult, 'status' | 'scores'> {
  const entries = Object.entries(scorers).map(
    ([name, scorer]) => [name, answer === null ? 0 : Number(scorer({ output: answer, expected }))] as const,
  );
  const scores = Object.fromEntries(entries);
  if (answer === null) return { status: cut ? 'truncated' : 'unextracted', scores };
  return { status: entries[0]?.[1] === 1 ? 'correct' : 'wrong', scores };
}

import { stripVTControlCharacters } from 'node:util';
import { errorMessage, TaskError } from '../util/errors.ts';
import { clip } from '../util/text.ts';
import type { CaseResult } from './case-result.ts';
import type { ChatMessage } from './chat.ts';
import { isFailedAssertion, isFromParsing } from './own-faults.ts';

/** A tool call of the team's or agent's. `args` is null when they were not usable. */
export interface ScoredToolCall {
  name: string;
  args: Record<string, unknown> | null;
  result?: string;
}

/**
 * What a scorer is given. The values that come from your own data are typed `any`, so that scorers from other
 * packages fit as they are.
 */
export interface ScorerInput {
  // biome-ignore-start lint/suspicious/noExplicitAny: see above
  /** The question. With `choices`, it is followed by the shuffled, lettered options. */
  input: any;
  /** The extracted answer. */
  output: string;
  /** As the question has it. With `choices`, the right letter after shuffling. */
  expected: any;
  /** The whole reply that `output` was read from, without thinking. */
  reply: string;
  meta: Record<string, any>;
  /** What the task's `setup` gave for this case, as the agent left it. */
  state: any;
  // biome-ignore-end lint/suspicious/noExplicitAny: see above
  toolCalls: ScoredToolCall[];
  /** What the user and the agent said, in order, up to the last reply. */
  messages: ChatMessage[];
}

/** True or false, or a number from 0 to 1. A null, NaN or out-of-range score makes the case an `error` row. */
export type Score = boolean | number | { score: boolean | number | null; explanation?: string };

/**
 * Scores one answer.
 *
 * @example
 * const brief: Scorer = ({ output }) => output.length < 200;
 */
export interface Scorer {
  (given: ScorerInput): Score | Promise<Score>;
  /** What decides its scores, such as a rubric. Set-up changes name the key whose value differs from the baseline's. */
  settings?: Record<string, unknown>;
  /** A question without `expected` is then refused before any request. */
  needsExpected?: boolean;
  /** A sentence on why it cannot use this `expected`, if it cannot. The question is then refused before any request. */
  checkExpected?(expected: unknown): string | undefined;
  /** Whether it takes two answers for one. Votes go by the first scorer's, unless the task has its own. */
  same?(a: string, b: string): boolean | Promise<boolean>;
}

/** How a task's answers are scored. */
export interface Scorers {
  /** The first decides whether a case is correct, which takes `passScore` or more. */
  scorers: Record<string, Scorer>;
  passScore: number;
}

export interface Scoring extends Pick<CaseResult, 'status' | 'scores'> {
  explanations: Record<string, string>;
}

const MAX_EXPLANATION_LENGTH = 10_000;

export function listScorers({ scorers }: Scorers): string[] {
  return Object.keys(scorers);
}

/** Without an answer, every scorer counts 0. */
export function scoreNothing(task: Scorers, status: Scoring['status']): Scoring {
  return { status, scores: Object.fromEntries(listScorers(task).map((name) => [name, 0])), explanations: {} };
}

function readScore(name: string, returned: unknown): { score: number; explanation: string | undefined } {
  const isPlain = typeof returned !== 'object' || returned === null;
  const { score, explanation, metadata, error } = Object(isPlain ? { score: returned } : returned);
  const valid = typeof score === 'boolean' || (typeof score === 'number' && score >= 0 && score <= 1);
  // The scorers of the autoevals package keep their reasons in `metadata`, and may name an `error`.
  if (valid && !error) {
    const reason = explanation ?? metadata?.rationale;
    return {
      score: Number(score),
      explanation: reason ? clip(String(reason), MAX_EXPLANATION_LENGTH) : undefined,
    };
  }
  const found = error ? `the error "${error}"` : typeof score === 'string' ? 'text' : clip(String(score), 60);
  const cure = score === undefined ? ' After its assertions, return true.' : '';
  throw new TaskError(
    `The scorer ${name} gave ${found}. A score is true, false or a number from 0 to 1.${cure}`,
  );
}

/** A failed assertion is a score of 0, and so is an answer that the scorer's `JSON.parse` cannot read. */
async function callScorer(scorer: Scorer, given: ScorerInput): Promise<Score & { isUnread?: boolean }> {
  try {
    return await scorer({ ...given, expected: structuredClone(given.expected) });
  } catch (error) {
    const isUnread = isFromParsing(error, given.output);
    if (!isUnread && !isFailedAssertion(error)) throw error;
    return { score: 0, explanation: stripVTControlCharacters(errorMessage(error)), isUnread };
  }
}

/** Runs every scorer at once. `run` calls one. The first in order to fail fails the case, once all have ended. */
export async function scoreAnswer(
  { scorers, passScore }: Scorers,
  given: ScorerInput,
  run: (name: string, work: () => ReturnType<Scorer>) => ReturnType<Scorer> = (_name, work) => work(),
): Promise<Scoring> {
  const settled = await Promise.allSettled(
    Object.entries(scorers).map(async ([name, scorer]) => {
      const returned = await run(name, () => callScorer(scorer, given));
      return { name, isUnread: Object(returned).isUnread === true, ...readScore(name, returned) };
    }),
  );
  const all = settled.map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
  const miss = all[0]?.isUnread ? 'unextracted' : 'wrong';
  return {
    // The margin forgives the rounding that makes an F1 of 0.8 come out as 0.7999999999999999.
    status: (all[0]?.score ?? 0) >= passScore - 1e-12 ? 'correct' : miss,
    scores: Object.fromEntries(all.map(({ name, score }) => [name, score])),
    explanations: Object.fromEntries(
      all.flatMap(({ name, explanation }) => (explanation ? [[name, explanation]] : [])),
    ),
  };
}

/** A judge that another scorer calls cannot be seen. */
export function countJudges({ scorers }: Scorers): number {
  return Object.values(scorers).filter(({ settings }) => settings?.kind === 'judge').length;
}

import { stripVTControlCharacters } from 'node:util';
import { errorMessage, TaskError } from '../util/errors.ts';
import { parseJson } from '../util/files.ts';
import type { Loose } from '../util/loose.ts';
import { clip, withoutFence } from '../util/text.ts';
import type { CaseResult } from './case-result.ts';
import type { ChatMessage } from './chat.ts';
import { isFailedAssertion, isFromParsing } from './own-faults.ts';

/**
 * A tool call of the team's or agent's. `args` is null when they were not usable.
 *
 * @example
 * const failed = (call: ScoredToolCall) => call.result?.startsWith('Error');
 */
export interface ScoredToolCall {
  name: string;
  args: Record<string, unknown> | null;
  result?: string;
  /** Counts the replies that called tools, from 0. The calls of one reply have the same. */
  step: number;
}

/**
 * What a scorer is given. Inside `defineTask`, the types come from its `data`, `map` and `setup`.
 *
 * @example
 * const holdsAll = ({ output, expected }: ScorerInput<string, string[]>) => expected.every((word) => output.includes(word));
 */
export interface ScorerInput<Input = Loose, Expected = Loose, Meta = Record<string, Loose>, State = Loose> {
  /** The question. With `choices`, it is followed by the shuffled, lettered options. */
  input: Input;
  /** The extracted answer. */
  output: string;
  /** The answer as JSON, such as the object that the agent or `extract` returned. Any other answer is its text. */
  value: Loose;
  /** As the question has it. With `choices`, the right letter after shuffling. */
  expected: Expected;
  /** The whole reply that `output` was read from, without thinking. */
  reply: string;
  meta: Meta;
  /** What the task's `setup` gave for this case, as the agent left it. */
  state: State;
  toolCalls: ScoredToolCall[];
  /** What the user and the agent said, in order, up to the last reply. */
  messages: ChatMessage[];
}

/**
 * True or false, or a number from 0 to 1. A null, NaN or out-of-range score makes the case an `error` row. A case that
 * a scorer skips is left out of that scorer's mean and gates.
 *
 * @example
 * const cites = ({ output, meta }: ScorerInput): Score => (meta.source ? output.includes(meta.source) : { skip: true });
 */
export type Score =
  boolean | number | { score: boolean | number | null; explanation?: string } | { skip: true };

// As an interface, it would keep `judge({ evidence })` and its like from being told the task's types.
/**
 * Scores one answer.
 *
 * @example
 * const brief: Scorer = ({ output }) => output.length < 200;
 */
export type Scorer<Input = Loose, Expected = Loose, Meta = Record<string, Loose>, State = Loose> = {
  (given: ScorerInput<Input, Expected, Meta, State>): Score | Promise<Score>;
  /** What decides its scores, such as a rubric. Set-up changes name the key whose value differs from the baseline's. */
  settings?: Record<string, unknown>;
  /** A question without `expected` is then refused before any request. */
  needsExpected?: boolean;
  /** A sentence on why it cannot use this `expected`, if it cannot. The question is then refused before any request. */
  checkExpected?(expected: unknown): string | undefined;
  /** False where it skips a question whatever the answer, so that a case without one is skipped too, and is no 0. */
  appliesTo?(expected: unknown): boolean;
  /** Whether it takes two answers for one. Votes go by the first scorer's, unless the task has its own. */
  same?(a: string, b: string): boolean | Promise<boolean>;
};

/** How a task's answers are scored. */
export interface Scorers {
  scorers: Record<string, Scorer>;
  /** A case is correct when its deciding scorers reach this: the first, or all that apply. */
  passScore: number;
  passWhen?: 'first' | 'all';
}

export interface Scoring extends Pick<CaseResult, 'status' | 'scores' | 'failed'> {
  explanations: Record<string, string>;
}

const MAX_EXPLANATION_LENGTH = 10_000;

export function listScorers({ scorers }: Scorers): string[] {
  return Object.keys(scorers);
}

/** Without an answer no scorer runs, so each counts 0 unless it is known not to apply. */
export function scoreNothing({ scorers }: Scorers, status: Scoring['status'], expected?: unknown): Scoring {
  const scores = Object.entries(scorers).map(([name, scorer]) => [
    name,
    scorer.appliesTo?.(expected) === false ? null : 0,
  ]);
  return { status, scores: Object.fromEntries(scores), explanations: {} };
}

function readScore(name: string, returned: unknown): { score: number | null; explanation?: string } {
  const isPlain = typeof returned !== 'object' || returned === null;
  const { score, explanation, metadata, error, skip } = Object(isPlain ? { score: returned } : returned);
  if (skip === true) return { score: null };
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
async function callScorer(
  scorer: Scorer,
  given: Omit<ScorerInput, 'value'>,
): Promise<Score & { isUnread?: boolean }> {
  // Prose stays text, so that reading a field of it is the model's miss and no crash of the scorer.
  const value = parseJson(withoutFence(given.output ?? '')) ?? given.output;
  try {
    return await scorer({ ...given, value, expected: structuredClone(given.expected) });
  } catch (error) {
    const isUnread = isFromParsing(error, given.output);
    if (!isUnread && !isFailedAssertion(error)) throw error;
    return { score: 0, explanation: stripVTControlCharacters(errorMessage(error)), isUnread };
  }
}

/** Runs every scorer at once. `run` calls one. The first in order to fail fails the case, once all have ended. */
export async function scoreAnswer(
  { scorers, passScore, passWhen }: Scorers,
  given: Omit<ScorerInput, 'value'>,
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
  const deciding = (passWhen === 'all' ? all : all.slice(0, 1)).filter(({ score }) => score !== null);
  if (deciding.length === 0)
    throw new TaskError(
      passWhen === 'all'
        ? 'Every scorer skipped this case, so nothing says whether it is correct.'
        : `The scorer ${all[0]?.name} gave a skip, but it decides the case. Put a scorer first that always applies, or set passWhen: 'all'.`,
    );
  // The margin forgives the rounding that makes an F1 of 0.8 come out as 0.7999999999999999.
  const failed = deciding.filter(({ score }) => Number(score) < passScore - 1e-12);
  const miss = failed.some(({ isUnread }) => isUnread) ? 'unextracted' : 'wrong';
  return {
    status: failed.length === 0 ? 'correct' : miss,
    ...(passWhen === 'all' && failed.length > 0 && { failed: failed.map(({ name }) => name) }),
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

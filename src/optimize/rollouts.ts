import pLimit from 'p-limit';
import type { Prediction, Rollout } from '../core/case-result.ts';
import type { Model } from '../core/chat.ts';
import { rollout } from '../core/rollout.ts';
import type { Question } from '../core/task.ts';
import type { Setup } from '../core/team.ts';
import { sum } from '../results/statistics.ts';
import { EndpointError } from '../util/errors.ts';
import type { ScoreRecord, Spending } from './artifacts.ts';

/** On top of the endpoint's own retries. The journal answers what an earlier attempt has paid for. */
const RETRIES = 2;

/** A job ends by letting its requests land, never by dropping them. */
export const NEVER = new AbortController().signal;

/** Runs a job's paid work, a limited number of pieces at a time. After one fails, no other starts. */
export interface Runner {
  start<T>(work: () => Promise<T>): Promise<T>;
  /** Resolves when all that was started has landed. */
  drain(): Promise<void>;
}

export function createRunner(concurrency: number): Runner {
  const limit = pLimit(concurrency);
  const underway = new Set<Promise<unknown>>();
  const failure = new AbortController();

  async function guarded<T>(work: () => Promise<T>): Promise<T> {
    failure.signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      failure.abort(error);
      throw error;
    }
  }

  return {
    start(work) {
      const running = limit(() => guarded(work));
      const landed: Promise<unknown> = running.catch(() => {}).then(() => underway.delete(landed));
      underway.add(landed);
      return running;
    },
    async drain() {
      while (underway.size > 0) await Promise.all(underway);
    },
  };
}

/** A rollout, tried again with the same seeds after an outage. Its status is still `error` if every try met one. */
export async function rolloutWithRetries(
  setup: Omit<Setup, 'model'>,
  model: Model,
  question: Question,
  onAttempt: (attempt: number, done: Rollout) => void = () => {},
): Promise<Rollout> {
  for (let attempt = 0; ; attempt++) {
    const done = await rollout({ ...setup, model }, question, 0, NEVER);
    onAttempt(attempt, done);
    if (done.tally.fatal) throw new EndpointError(done.tally.fatal, { fatal: true });
    if (done.prediction.status !== 'error' || attempt === RETRIES) return done;
  }
}

/** Why a job stopped at questions that the endpoint would not answer, and the ways on. */
export function describeOutage({ id, error }: Prediction): string {
  return `${id} got no usable reply in ${RETRIES + 1} tries (${error}) An outage is never scored or charged: run the same command to resume. If this question always fails, start a job with --exclude ${id}.`;
}

export function sumUsage(items: Spending[]): Spending {
  const total = (field: keyof Spending): number => sum(items.map((item) => item[field]));
  return {
    n_llm_calls: total('n_llm_calls'),
    prompt_tokens: total('prompt_tokens'),
    completion_tokens: total('completion_tokens'),
    total_tokens: total('total_tokens'),
  };
}

export function toScoreRecord(prediction: Prediction): ScoreRecord {
  const { id, status, correct, predicted_letter } = prediction;
  return {
    id,
    status,
    score: status === 'error' ? null : Number(correct),
    predicted_letter,
    ...sumUsage([prediction]),
  };
}

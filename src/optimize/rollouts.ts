import { type CaseResult, type Rollout, totalUsage } from '../core/case-result.ts';
import type { Model } from '../core/chat.ts';
import { rollout } from '../core/rollout.ts';
import type { Question } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import { checkUnmetered, FIRST_CASES } from '../engine/agent-check.ts';
import { EndpointError } from '../util/errors.ts';
import type { ScoreRecord } from './artifacts.ts';

/** On top of the endpoint's own retries. The journal answers what an earlier attempt has paid for. */
const RETRIES = 2;

/** The tallies of an agent's first answers, by job. */
const firstTallies = new WeakMap<Model, CaseResult['tally'][]>();

function watchFirstAnswers(variant: Variant, model: Model, { status, tally }: CaseResult): void {
  const first = firstTallies.get(model) ?? [];
  firstTallies.set(model, first);
  if (status !== 'error' && first.length < FIRST_CASES) first.push(tally);
  if (first.length === FIRST_CASES) checkUnmetered(variant, first);
}

/** A rollout, tried again with the same seeds after an outage. Its status is still `error` if every try met one. */
export async function rolloutWithRetries(
  variant: Variant,
  model: Model,
  question: Question,
  onAttempt?: (attempt: number, result: CaseResult) => void,
): Promise<Rollout> {
  for (let attempt = 0; ; attempt++) {
    const { result, trace } = await rollout(variant, model, question);
    onAttempt?.(attempt, result);
    watchFirstAnswers(variant, model, result);
    if (result.tally?.fatal) throw new EndpointError(result.tally.fatal, { fatal: true });
    if (result.status !== 'error' || attempt === RETRIES) return { result, trace };
  }
}

/** Why a job stopped at questions that the endpoint would not answer, and how to go on. */
export function formatOutage({ id, error }: CaseResult): string {
  return `${id} got no usable reply in ${RETRIES + 1} tries (${error}) An outage is never scored or charged: run the same command to resume. If this question always fails, start a job with --exclude ${id}.`;
}

export function toScoreRecord(result: CaseResult): ScoreRecord {
  const { id, status, answer } = result;
  const score = status === 'error' ? null : Number(status === 'correct');
  return {
    id,
    status,
    score,
    predicted_letter: result.choices.length > 0 ? answer : null,
    ...totalUsage([result]),
  };
}

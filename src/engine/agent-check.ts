import type { CaseResult } from '../core/case-result.ts';
import type { Variant } from '../core/variant.ts';
import { SetupError } from '../util/errors.ts';
import type { EvalCase, EvalPlan } from './plan.ts';

/** An agent may answer the odd question from a rule of its own, or with a helper model alone. */
export const FIRST_CASES = 5;

/** Whether these first answers of an agent's have all escaped us. Under `maxCost`, that stops the command. */
export function checkUnmetered({ costLimit }: Variant, first: CaseResult['tally'][]): boolean {
  const isUnmetered = first.every((tally) => tally?.unmetered);
  if (!isUnmetered || !costLimit) return isUnmetered;
  throw new SetupError(
    `${costLimit} cannot be kept: the agent answers without a model request that we can see. Give its client the export evalFetch, or the address of context.serve().`,
  );
}

/** Returns what stops a run whose first answers show that the agent ignores its model, or escapes `maxCost`. */
export function watchAgent({ models, cases }: EvalPlan): (item: EvalCase, result: CaseResult) => void {
  const firstTallies = new Map<EvalCase['part'], CaseResult['tally'][]>();
  return ({ variant, model, part }, { status, tally }) => {
    const seen = firstTallies.get(part) ?? [];
    if (!variant.agent || status === 'error' || seen.length === FIRST_CASES) return;
    firstTallies.set(part, seen);
    if (seen.push(tally) !== Math.min(FIRST_CASES, cases.filter((item) => item.part === part).length)) return;
    if (checkUnmetered(variant, seen)) return;
    // Where two providers serve one id, only the URL tells them apart.
    const hasTwin = models.some((other) => other !== model && other.modelName === model.modelName);
    const asksOwn = seen.some((each) => (hasTwin ? each?.askedOwnModel === 'there' : each?.askedOwnModel));
    if (models.length > 1 && !asksOwn) {
      throw new SetupError(
        `The agent was given the model ${hasTwin ? model.name : model.modelName}, and asks another, so the models cannot be compared. Use the model and baseURL of its context.`,
      );
    }
  };
}

import type { Rollout } from '../core/case-result.ts';
import { caseKey } from '../results/read.ts';
import { redactCase } from '../results/redact.ts';
import { readGroups } from './groups.ts';
import type { EvalCase, EvalPlan } from './plan.ts';

/** Sets each part's number of questions, once every filter has had its say. */
export function countSelected({ header, cases }: EvalPlan): void {
  for (const part of header.parts)
    part.selected = new Set(cases.filter((item) => item.part === part).map(({ position }) => position)).size;
}

/** Applies the options `by` and `redact`. */
export function prepareForFiles(
  { by, settings }: EvalPlan,
  { question }: EvalCase,
  { result, trace }: Rollout,
): ReturnType<typeof redactCase> {
  if (by.length > 0) result.groups = readGroups(question, by);
  return settings.options.redact ? redactCase(result, trace) : { result, trace };
}

/** Finds the case among a part's stored rows and traces. */
export function toCaseKey({ question, repeat }: EvalCase): string {
  return caseKey({ id: question.id, repeat });
}

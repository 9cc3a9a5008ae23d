import type { EvalPlan } from './plan.ts';

/** Sets each part's number of questions, once every filter has had its say. */
export function countSelected({ header, cases }: EvalPlan): void {
  for (const part of header.parts)
    part.selected = new Set(cases.filter((item) => item.part === part).map(({ position }) => position)).size;
}

import { hashQuestion } from '../core/case-result.ts';
import type { EvalCase, EvalPlan } from './plan.ts';

/** Sets each part's number of questions, once every filter has had its say. */
export function countSelected({ header, cases }: EvalPlan): void {
  for (const part of header.parts)
    part.selected = new Set(cases.filter((item) => item.part === part).map(({ position }) => position)).size;
}

/** The hash that the case's row is going to have. */
export function hashCase({ variant: { task, shuffle, shuffleSeed }, question }: EvalCase): string {
  const { choices, gold } = task.pose(question, { shuffle, shuffleSeed, repeat: 0 });
  return hashQuestion(question.text, choices, gold, question.user);
}

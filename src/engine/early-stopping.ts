import type { CaseResult } from '../core/case-result.ts';
import type { Notify } from '../core/chat.ts';
import type { Question } from '../core/task.ts';
import type { Settings } from '../options/resolve.ts';
import { hasExactTest } from '../results/early-verdict.ts';
import { isNamed } from '../results/gate-thresholds.ts';
import { createRandom, shuffled } from '../util/random.ts';

export function stopsEarly({ options }: Settings, isShard: boolean, notify: Notify): boolean {
  const whole = (['maxCostIncrease', 'maxLatencyIncrease'] as const).find(
    (name) => options[name] !== undefined,
  );
  const obstacle = isShard ? 'a shard' : whole;
  if (options.earlyStop && obstacle)
    notify(`earlyStop cannot settle a run with ${obstacle}, so every question is asked.`);
  return options.earlyStop && !obstacle;
}

/** Each question in each repeat. The `mustPass` ones come first, and only a random order makes the next a fair sample. */
export function orderCases<T extends { question: Question }>(
  questions: T[],
  { options }: Settings,
  earlyStop: boolean,
): (T & { repeat: number })[] {
  const repeated = (items: T[]): (T & { repeat: number })[] =>
    items.flatMap((item) => Array.from({ length: options.repeats }, (_, repeat) => ({ ...item, repeat })));
  if (!earlyStop) return repeated(questions);
  const random = createRandom('early stop', options.seed);
  if (hasExactTest(options)) return shuffled(repeated(questions), random);
  const isFirst = ({ question }: T): number => Number(isNamed(question, options.mustPass ?? []));
  return repeated(shuffled(questions, random).sort((a, b) => isFirst(b) - isFirst(a)));
}

/** Hands each case's result to `look` in the order of asking, since the quickest answers are no fair sample. */
export function inAskedOrder<Case>(
  cases: Case[],
  look: (result: CaseResult) => void,
): (item: Case, result: CaseResult) => void {
  const arrived = new Map<Case | undefined, CaseResult>();
  let next = 0;
  return (item, result) => {
    arrived.set(item, result);
    for (let due = arrived.get(cases[next]); due; due = arrived.get(cases[next])) {
      arrived.delete(cases[next++]);
      look(due);
    }
  };
}

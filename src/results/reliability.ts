import { mean, sum } from './statistics.ts';

/** How steadily a run's questions are right over their repeats. Errors are left out, so that an outage is no miss. */
export interface Reliability {
  /** From k = 1: the chance that k tries at a question are all right (pass^k), and that at least one is (pass@k). */
  pass_all: number[];
  pass_any: number[];
  /** The ids of the questions that are right in one repeat and not in another. */
  flaky: string[];
  /** Their share of the questions that were answered more than once. */
  changed_between_repeats: number;
}

/** For k from 1, the chance that k of `total` answers, drawn without replacement, are all among `some` of them. */
function listChances(some: number, total: number): number[] {
  let chance = 1;
  return Array.from({ length: total }, (_, drawn) => {
    chance *= Math.max(0, some - drawn) / (total - drawn);
    return chance;
  });
}

/** For each k, the mean over the questions that have k answers. */
function averageByK(questions: number[][]): number[] {
  const length = questions.reduce((most, chances) => Math.max(most, chances.length), 0);
  return Array.from({ length }, (_, k) => mean(questions.flatMap((chances) => chances[k] ?? [])));
}

/** Takes each question's answers by id: 1 for a right one and 0 for any other. */
export function computeReliability(questions: [id: string, points: number[]][]): Reliability {
  const all = questions.map(([, points]) => points);
  const flaky = questions.filter(([, points]) => new Set(points).size > 1).map(([id]) => id);
  const neverRight = all.map((points) => listChances(points.length - sum(points), points.length));
  return {
    pass_all: averageByK(all.map((points) => listChances(sum(points), points.length))),
    pass_any: averageByK(neverRight).map((chance) => 1 - chance),
    flaky,
    changed_between_repeats: flaky.length / (all.filter(({ length }) => length > 1).length || 1),
  };
}

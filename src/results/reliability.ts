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

function averageByK(questions: number[][]): number[] {
  return (questions[0] ?? []).map((_, k) => mean(questions.map((chances) => chances[k] ?? 0)));
}

/** Takes each question's answers by id: 1 for a right one and 0 for any other. */
export function computeReliability(questions: [id: string, points: number[]][]): Reliability {
  const answered = questions.map(([, points]) => points);
  // Every k is over the same questions, those that no error has cut short, so that the figures can be compared.
  const most = answered.reduce((longest, { length }) => Math.max(longest, length), 0);
  const all = answered.filter(({ length }) => length === most);
  const flaky = questions.filter(([, points]) => new Set(points).size > 1).map(([id]) => id);
  const neverRight = all.map((points) => listChances(points.length - sum(points), points.length));
  return {
    pass_all: averageByK(all.map((points) => listChances(sum(points), points.length))),
    pass_any: averageByK(neverRight).map((chance) => 1 - chance),
    flaky,
    changed_between_repeats: flaky.length / (answered.filter(({ length }) => length > 1).length || 1),
  };
}

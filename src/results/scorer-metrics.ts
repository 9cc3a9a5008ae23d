import type { CaseResult } from '../core/case-result.ts';
import { type Answers, testAnswers, toDifference } from './answers.ts';
import { type Interval, mean, meanInterval, sum } from './statistics.ts';
import { pairedDifference } from './statistics-paired.ts';

/** For each scorer, each question's score in each repeat. Null marks a skip, an error or a repeat that was not asked: the status tells which. */
export type ScoresByScorer = Record<string, Map<string, (number | null)[]>>;

/** One scorer over the `n` rows that it scored: no errors and no skips. */
export interface ScorerMetric {
  mean: number;
  ci95: Interval;
  n: number;
}

/** One scorer in two runs, over the answers that both have. */
export interface ScorerComparison {
  n_questions: number;
  mean_before: number;
  mean_after: number;
  difference: number;
  difference_ci95: Interval;
  p_regression: number;
  p_two_sided: number;
}

export function groupScores(rows: Pick<CaseResult, 'id' | 'repeat' | 'scores'>[]): ScoresByScorer {
  const byScorer = new Map<string, ScoresByScorer[string]>();
  for (const { id, repeat, scores } of rows) {
    for (const [name, score] of Object.entries(scores)) {
      const byId = byScorer.get(name) ?? new Map();
      const repeats = byId.get(id) ?? [];
      while (repeats.length < repeat) repeats.push(null);
      repeats[repeat] = score;
      byScorer.set(name, byId.set(id, repeats));
    }
  }
  return Object.fromEntries(byScorer);
}

/** Whether the statuses alone tell every score: there is one scorer, and it says right or wrong. */
export function isRightOrWrong(scores: ScoresByScorer): boolean {
  const [only = new Map(), ...more] = Object.values(scores);
  return more.length === 0 && [...only.values()].flat().every((score) => !score || score === 1);
}

/** As a summary stores them. Undefined when its statuses say it all. */
export function encodeScores(
  rows: CaseResult[],
): Record<string, Record<string, (number | null)[]>> | undefined {
  const scores = groupScores(rows);
  if (isRightOrWrong(scores)) return undefined;
  return Object.fromEntries(Object.entries(scores).map(([name, byId]) => [name, Object.fromEntries(byId)]));
}

export function computeScorerMetrics(rows: CaseResult[]): Record<string, ScorerMetric> {
  return averageScores(groupScores(rows));
}

/** A scorer that skipped every case has no mean, and is left out. */
export function averageScores(scores: ScoresByScorer): Record<string, ScorerMetric> {
  const metrics = Object.entries(scores).flatMap(([name, byId]) => {
    const questions = [...byId.values()]
      .map((repeats) => repeats.filter((score) => score !== null))
      .filter(({ length }) => length > 0);
    const all = questions.flat();
    if (all.length === 0) return [];
    return [[name, { mean: sum(all) / all.length, ci95: meanInterval(questions), n: all.length }]];
  });
  return Object.fromEntries(metrics);
}

/** One scorer on the questions that both runs have answered. */
export function compareScorer(questions: Answers<number>[]): ScorerComparison {
  const fractional = !questions.every(({ was, is }) => [...was, ...is].every(Number.isInteger));
  const { difference, interval } = pairedDifference(questions.map(toDifference), { fractional });
  const { worse, twoSided } = testAnswers(questions);
  return {
    n_questions: questions.length,
    mean_before: mean(questions.map(({ was }) => mean(was))),
    mean_after: mean(questions.map(({ is }) => mean(is))),
    difference,
    difference_ci95: interval,
    p_regression: worse,
    p_two_sided: twoSided,
  };
}

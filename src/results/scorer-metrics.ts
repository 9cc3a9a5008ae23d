import type { CaseResult } from '../core/case-result.ts';
import { type Interval, mean, meanInterval, sum } from './statistics.ts';
import { pairedDifference, signFlipFractional } from './statistics-paired.ts';

/** For each scorer, each question's score in each repeat. Null marks an error, or a repeat that was not asked. */
export type ScoresByScorer = Record<string, Map<string, (number | null)[]>>;

/** One scorer over the `n` rows that were no error. */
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
  p_two_sided: number;
}

export function groupScores(rows: CaseResult[]): ScoresByScorer {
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
  const metrics = Object.entries(groupScores(rows)).map(([name, byId]) => {
    const questions = [...byId.values()].map((repeats) => repeats.filter((score) => score !== null));
    const all = questions.flat();
    return [name, { mean: sum(all) / all.length, ci95: meanInterval(questions), n: all.length }];
  });
  return Object.fromEntries(metrics);
}

/** Compares each scorer that both runs have, on the questions `ids`. */
export function compareScores(
  before: ScoresByScorer,
  after: ScoresByScorer,
  ids: string[],
): Record<string, ScorerComparison> {
  const comparisons = Object.entries(after).flatMap(([name, later]) => {
    const earlier = Object.hasOwn(before, name) ? before[name] : undefined;
    const questions = ids.flatMap((id) => {
      const pairs = (later.get(id) ?? []).flatMap((is, repeat) => {
        const was = earlier?.get(id)?.[repeat] ?? null;
        return was === null || is === null ? [] : [{ was, is }];
      });
      if (pairs.length === 0) return [];
      return {
        was: mean(pairs.map(({ was }) => was)),
        is: mean(pairs.map(({ is }) => is)),
        net: sum(pairs.map(({ was, is }) => is - was)),
      };
    });
    if (questions.length === 0) return [];
    const nets = questions.map(({ net }) => net);
    const { difference, interval } = pairedDifference(
      questions.map(({ was, is }) => is - was),
      { fractional: !nets.every(Number.isInteger) },
    );
    const comparison: ScorerComparison = {
      n_questions: questions.length,
      mean_before: mean(questions.map(({ was }) => was)),
      mean_after: mean(questions.map(({ is }) => is)),
      difference,
      difference_ci95: interval,
      p_two_sided: signFlipFractional(nets).twoSided,
    };
    return [[name, comparison]];
  });
  return Object.fromEntries(comparisons);
}

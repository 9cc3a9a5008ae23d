import { compareRuns } from '../../src/results/comparison.ts';
import { formatPointsWithInterval, formatPValue, SIGNIFICANCE } from '../../src/results/format-numbers.ts';
import type { NamedRun } from '../../src/results/names.ts';
import { coversData } from '../../src/results/read.ts';
import { toComparisonSide } from '../../src/results/sides.ts';
import { reaches } from '../../src/results/statistics.ts';
import { holm } from '../../src/results/statistics-paired.ts';

/** Every run against every other grows with the square of their number. */
const MAX_PAIRED_QUESTIONS = 500_000;

/** One run against the chosen one, in the words that the page shows. */
export interface PairView {
  finding: 'better' | 'worse' | 'no significant difference' | 'no shared answers';
  difference: string;
  test: string;
  overlap: number;
  lost: string[];
  won: string[];
  added: string[];
  removed: string[];
  rewritten: string[];
  changes: string;
}

export function listPairs(runs: NamedRun[]): PairView[][] {
  // The page shows accuracy alone, and the further scorers' test is slow.
  const sides = runs.map((run) => ({ ...toComparisonSide(run.name, run), scores: undefined }));
  const size = sides.reduce((total, { questions }) => total + questions.length, 0) * sides.length;
  const isWhole = runs.map(coversData);
  return sides.slice(0, size > MAX_PAIRED_QUESTIONS ? 1 : undefined).map((chosen, place) => {
    const comparisons = sides.map((side) => compareRuns(chosen, side));
    const adjusted = holm(comparisons.toSpliced(place, 1).map(({ p_two_sided }) => p_two_sided)).toSpliced(
      place,
      0,
      1,
    );
    return comparisons.map((comparison, index) => {
      const { difference, difference_ci95, p_two_sided, n_overlap, lost, won, setup_changes } = comparison;
      const p = adjusted[index] ?? 1;
      const direction = difference < 0 ? 'worse' : 'better';
      const finding = reaches(SIGNIFICANCE, p) ? direction : 'no significant difference';
      const correction = sides.length > 2 ? `, ${formatPValue(p)} corrected` : '';
      return {
        finding: n_overlap > 0 ? finding : 'no shared answers',
        difference: n_overlap > 0 ? formatPointsWithInterval(difference, difference_ci95) : '–',
        test: n_overlap > 0 ? formatPValue(p_two_sided) + correction : '–',
        overlap: n_overlap,
        lost,
        won,
        added: isWhole[place] ? comparison.added : [],
        removed: isWhole[index] ? comparison.removed : [],
        rewritten: comparison.rewritten,
        changes: setup_changes ? setup_changes.join('; ') || 'none' : 'unknown',
      };
    });
  });
}

import type { Status } from '../core/case-result.ts';
import { compareRuns } from './comparison.ts';
import type { ComparisonSide } from './sides.ts';
import { reaches } from './statistics.ts';

/** Two runs that can pair a smaller share of their questions show nothing. */
const MIN_OVERLAP = 0.9;

function withErrorsAs(side: ComparisonSide, status: Status): ComparisonSide {
  const questions = side.questions.map((question) => ({
    ...question,
    outcomes: question.outcomes.map((outcome) => (outcome === 'error' ? status : outcome)),
  }));
  return { ...side, questions };
}

/** Whether the 95% interval of the difference stays above `-margin`, with every error counted against the run. */
export function isNoWorse(first: ComparisonSide, run: ComparisonSide, margin: number): boolean {
  const { n_overlap, difference_ci95 } = compareRuns(
    withErrorsAs(first, 'correct'),
    withErrorsAs(run, 'wrong'),
  );
  return reaches(n_overlap / first.questions.length, MIN_OVERLAP) && reaches(difference_ci95[0], -margin);
}

/** Undefined when a cost is unknown, since that run may be the cheapest. */
export function findCheapest(sides: ComparisonSide[]): ComparisonSide | undefined {
  if (sides.length > 1 && sides.some(({ cost }) => typeof cost !== 'number')) return undefined;
  return sides.toSorted((a, b) => (a.cost ?? 0) - (b.cost ?? 0))[0];
}

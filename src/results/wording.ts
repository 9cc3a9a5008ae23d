import { counted, listed, oneLine, percent } from '../core/text.ts';
import type { Comparison } from './comparison.ts';
import type { Interval } from './statistics.ts';

export const SIGNIFICANCE = 0.05;

const UNCHECKED =
  'An older run holds no question hashes, so a rewritten question would go unnoticed. Record that run again.';

/** The fewest decimals, from `least` up, that show which side of `bound` the value is on. */
function digitsApart(value: number, bound: number, least: number): number {
  let digits = least;
  const apart = Math.abs(value - bound) > 1e-10;
  while (apart && digits < 10 && value.toFixed(digits) === bound.toFixed(digits)) digits++;
  return digits;
}

/** A threshold in percent, as the user wrote it. */
export function hundredths(bound: number): string {
  return String(Number((bound * 100).toFixed(8)));
}

/** A rate in percent, with enough digits not to contradict its verdict against `bound`. */
export function hundredthsNear(rate: number, bound: number): string {
  const boundDigits = hundredths(bound).split('.')[1]?.length ?? 1;
  return (rate * 100).toFixed(digitsApart(rate * 100, bound * 100, boundDigits));
}

export function pValue(p: number): string {
  return p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(digitsApart(p, SIGNIFICANCE, 3))}`;
}

/** `0.015` as `+1.5`. */
export function points(difference: number): string {
  return `${difference > 0 ? '+' : ''}${(difference * 100).toFixed(1)}`;
}

export function range([low, high]: Interval): string {
  return `${percent(low)} to ${percent(high)}`;
}

function overlapLine({
  n_questions,
  n_shared,
  n_changed,
  n_overlap,
  repeats,
  unpaired_repeats,
}: Comparison): string {
  const notes = [
    n_shared + n_changed < n_questions && `${n_questions - n_shared - n_changed} not in the other run`,
    n_changed > 0 && `${n_changed} rewritten`,
    n_overlap < n_shared && `${n_shared - n_overlap} left out for errors`,
    unpaired_repeats > 0 && `only the ${counted(repeats, 'repeat')} that both runs have`,
  ].filter(Boolean);
  return `Overlap: ${n_overlap} of ${counted(n_questions, 'question')}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}.`;
}

/** A comparison as a few lines of plain text, naming at most `most` of the ids that flipped each way. */
export function comparisonLines(comparison: Comparison, most = 8): string[] {
  const { name, difference, difference_ci95, lost, won, detectable_drop, setup_changes } = comparison;
  if (comparison.n_overlap === 0) {
    return [oneLine(`Against ${name}: no question was answered in both runs.`), overlapLine(comparison)];
  }
  const change = `${percent(comparison.accuracy_before)} → ${percent(comparison.accuracy_after)}`;
  return [
    `Against ${name}: ${change}, ${points(difference)} points (95% interval ${difference_ci95.map(points).join(' to ')}).`,
    ...(lost.length > 0 ? [`Lost ${lost.length}: ${listed(lost, most)}`] : []),
    ...(won.length > 0 ? [`Won ${won.length}: ${listed(won, most)}`] : []),
    `Set-up changes: ${setup_changes ? setup_changes.join('; ') || 'none' : 'unknown, as a predictions file alone records no set-up'}.`,
    overlapLine(comparison),
    ...(comparison.questions_checked ? [] : [UNCHECKED]),
    detectable_drop === null
      ? 'These are too few right answers for the test to detect any drop.'
      : `Smallest detectable drop: about ${(detectable_drop * 100).toFixed(1)} points (80% power).`,
  ].map(oneLine);
}

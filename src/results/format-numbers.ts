import { formatPercent } from '../util/text.ts';
import type { Interval } from './statistics.ts';

export const SIGNIFICANCE = 0.05;

/** The fewest decimals, from `least` up, that show which side of `bound` the value is on. */
function digitsApart(value: number, bound: number, least: number): number {
  let digits = least;
  const apart = Math.abs(value - bound) > 1e-10;
  while (apart && digits < 10 && value.toFixed(digits) === bound.toFixed(digits)) digits++;
  return digits;
}

/** A threshold in percent, as the user wrote it. */
export function formatThreshold(bound: number): string {
  return String(Number((bound * 100).toFixed(8)));
}

/** A rate in percent, with enough digits not to contradict its verdict against `bound`. */
export function formatNearThreshold(rate: number, bound: number): string {
  const boundDigits = formatThreshold(bound).split('.')[1]?.length ?? 1;
  return (rate * 100).toFixed(digitsApart(rate * 100, bound * 100, boundDigits));
}

/** A mean score, with enough digits not to contradict its verdict against `bound`. */
export function formatScore(score: number, bound = score): string {
  return score.toFixed(digitsApart(score, bound, 3));
}

export function formatScoreInterval([low, high]: Interval): string {
  return `${formatScore(low)} to ${formatScore(high)}`;
}

export function formatPValue(p: number): string {
  return p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(digitsApart(p, SIGNIFICANCE, 3))}`;
}

/** `0.015` as `+1.5`. */
export function formatPoints(difference: number): string {
  return `${difference > 0 ? '+' : ''}${(difference * 100).toFixed(1)}`;
}

export function formatInterval([low, high]: Interval): string {
  return `${formatPercent(low)} to ${formatPercent(high)}`;
}

/** Cents from a dollar up, and three digits below that, so that a small cost never shows as nothing. */
export function formatDollars(dollars: number | null | undefined): string {
  if (typeof dollars !== 'number') return 'unknown';
  const digits =
    dollars >= 1 ? { minimumFractionDigits: 2, maximumFractionDigits: 2 } : { maximumSignificantDigits: 3 };
  return `$${dollars.toLocaleString('en-US', digits).replace(/\.\d$/, '$&0')}`;
}

/** As in `+1.5 (-2.0 to +5.0)`. */
export function formatPointsWithInterval(difference: number, interval: Interval): string {
  return `${formatPoints(difference)} (${interval.map(formatPoints).join(' to ')})`;
}

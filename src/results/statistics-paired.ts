import { createRandom } from '../util/random.ts';
import { type Interval, logChooser, mean, sum, variance, Z95 } from './statistics.ts';

/** `worse` and `better` are one-sided. */
export interface PValues {
  worse: number;
  better: number;
  twoSided: number;
}

export function toPValues(worse: number, better: number): PValues {
  return {
    worse: Math.min(1, worse),
    better: Math.min(1, better),
    twoSided: Math.min(1, 2 * worse, 2 * better),
  };
}

/** The chance of each total when every size is counted or not on the toss of a coin. */
function signFlipDistribution(sizes: number[]): Float64Array {
  const logChoose = logChooser(sizes.length);
  let chances = Float64Array.of(1);
  for (const size of new Set(sizes)) {
    const count = sizes.filter((other) => other === size).length;
    const next = new Float64Array(chances.length + size * count);
    for (let heads = 0; heads <= count; heads++) {
      const weight = Math.exp(logChoose(count, heads) - count * Math.LN2);
      for (let total = 0; weight > 0 && total < chances.length; total++) {
        const index = total + heads * size;
        next[index] = (next[index] as number) + weight * (chances[total] as number);
      }
    }
    chances = next;
  }
  return chances;
}

/** The exact sign-flip test. Takes a whole number for each question: its wins less its losses. */
export function signFlip(nets: readonly number[]): PValues {
  const chances = signFlipDistribution(nets.filter((net) => net !== 0).map(Math.abs));
  const won = sum(nets.filter((net) => net > 0));
  return toPValues(sum([...chances.subarray(0, won + 1)]), sum([...chances.subarray(won)]));
}

/** The draws of a simulated test: enough for three decimals, and fewer where that would take too long. */
export function countDraws(workEach: number): number {
  return Math.max(999, Math.min(19_999, Math.floor(2e7 / workEach)));
}

/**
 * The sign-flip test for differences that need not be whole. Their totals are too many to count, so it draws the signs
 * at random, from a fixed seed. Counting the observed signs as one draw keeps it valid for any number of draws.
 */
export function signFlipFractional(differences: readonly number[]): PValues {
  if (differences.every(Number.isInteger)) return signFlip(differences);
  // Sorted, so that the order of the questions plays no part.
  const sizes = Float64Array.from(
    differences.filter((difference) => difference !== 0),
    Math.abs,
  ).sort();
  const draws = countDraws(sizes.length);
  const random = createRandom('sign flip');
  const observed = sum(differences);
  let [below, above] = [1, 1];
  for (let draw = 0; draw < draws; draw++) {
    let [total, bits] = [0, 0];
    for (let index = 0; index < sizes.length; index++, bits >>>= 1) {
      if (index % 32 === 0) bits = random() * 2 ** 32;
      total += ((bits & 1) * 2 - 1) * (sizes[index] as number);
    }
    // A total that differs only by rounding is a tie, and counts on both sides.
    if (total <= observed + 1e-9) below++;
    if (total >= observed - 1e-9) above++;
  }
  return toPValues(below / (draws + 1), above / (draws + 1));
}

/** The exact McNemar test, which is the sign-flip test with one pair for each question. */
export function mcnemar(wins: number, losses: number): PValues {
  return signFlip([...Array(wins).fill(1), ...Array(losses).fill(-1)]);
}

/**
 * The mean of per-question differences, each from -1 to 1, with Bonett and Price's 95% interval:
 * one more win and one more loss keep it honest when few questions differ. For `fractional` scores they are as large
 * as the largest difference.
 */
export function pairedDifference(
  differences: readonly number[],
  { fractional = false } = {},
): { difference: number; interval: Interval } {
  const largest = differences.reduce((most, difference) => Math.max(most, Math.abs(difference)), 0);
  const step = (fractional && largest) || 1;
  const padded = [...differences, step, -step];
  const centre = mean(padded);
  const spread = Z95 * Math.sqrt(variance(padded) / padded.length);
  return {
    difference: mean(differences),
    interval: [Math.max(-1, centre - spread), Math.min(1, centre + spread)],
  };
}

/** The normal quantiles of a one-sided test at 5% and of 80% power, added. */
const Z_POWER = 1.6448536269514722 + 0.8416212335729143;
/** Five losses and no win are the least that is significant at 5%. */
const FEWEST_LOSSES = 5;

/**
 * About the smallest true drop that the one-sided test would catch four times in five, given how much
 * these questions flip. Null when there are too few questions for any drop to be significant.
 */
export function detectableDrop(differences: readonly number[]): number | null {
  if (differences.length < FEWEST_LOSSES) return null;
  // A drop brings flips of its own, even where none has been seen. The added 1 corrects for continuity.
  const flips = Math.max(sum(differences.map((difference) => difference ** 2)), Z_POWER ** 2);
  return Math.min(1, (Z_POWER * Math.sqrt(flips) + 1) / differences.length);
}

/** Holm's adjusted p-values, in the order given. */
export function holm(pValues: readonly number[]): number[] {
  const ascending = pValues.map((p, index) => ({ p, index })).sort((a, b) => a.p - b.p);
  const adjusted = [...pValues];
  let highest = 0;
  for (const [rank, { p, index }] of ascending.entries()) {
    highest = Math.max(highest, Math.min(1, (pValues.length - rank) * p));
    adjusted[index] = highest;
  }
  return adjusted;
}

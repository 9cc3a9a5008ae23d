export type Interval = [low: number, high: number];

/** The normal quantile that leaves 2.5% above it. */
export const Z95 = 1.959963984540054;

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** 0 for no values. */
export function mean(values: readonly number[]): number {
  return values.length === 0 ? 0 : sum(values) / values.length;
}

/** 0 for no values. */
export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => Number(a > b) - Number(a < b));
  return mean(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}

export function variance(values: readonly number[]): number {
  const centre = mean(values);
  return mean(values.map((value) => (value - centre) ** 2));
}

/** `value >= bound` for rates, forgiving the rounding that makes 0.6 - 0.55 less than 0.05. */
export function reaches(value: number, bound: number): boolean {
  return value >= bound - 1e-12;
}

/** Wilson's 95% interval. */
export function wilson(successes: number, n: number): Interval {
  if (n === 0) return [0, 1];
  const centre = successes + Z95 ** 2 / 2;
  const spread = Z95 * Math.sqrt((successes * (n - successes)) / n + Z95 ** 2 / 4);
  const scale = n + Z95 ** 2;
  return [successes === 0 ? 0 : (centre - spread) / scale, successes === n ? 1 : (centre + spread) / scale];
}

/**
 * The 95% interval of an accuracy, from each question's share of right answers over `rows` rows in all.
 * Repeats of a question are not independent, so they count only as far as they steady these shares.
 */
export function accuracyInterval(shares: readonly number[], rows: number): Interval {
  if (rows === shares.length) return wilson(sum(shares), rows);
  const rate = mean(shares);
  const gain = rate === 0 || rate === 1 ? 1 : (rate * (1 - rate)) / variance(shares);
  const effective = Math.min(rows, shares.length * gain);
  return wilson(rate * effective, effective);
}

/**
 * The 95% interval of a mean of scores from 0 to 1, given each question's scores. For fractional ones it is Agresti
 * and Coull's: two more scores of 0 and two of 1 keep it honest when a rare low score has
 * not been seen.
 */
export function meanInterval(questions: readonly number[][]): Interval {
  const shares = questions.map(mean);
  const all = questions.flat();
  if (all.every((score) => score === 0 || score === 1)) return accuracyInterval(shares, all.length);
  const padded = [...shares, 0, 0, 1, 1];
  const spread = Z95 * Math.sqrt(variance(padded) / (padded.length - 1));
  return [Math.max(0, mean(padded) - spread), Math.min(1, mean(padded) + spread)];
}

/** Returns the logarithm of "n choose k", for any n up to `most`. */
export function logChooser(most: number): (n: number, k: number) => number {
  const table = new Float64Array(most + 1);
  const logFactorial = (n: number): number => table[n] as number;
  for (let n = 2; n <= most; n++) table[n] = logFactorial(n - 1) + Math.log(n);
  return (n, k) => (k < 0 || k > n ? -Infinity : logFactorial(n) - logFactorial(k) - logFactorial(n - k));
}

/** The value below which a standard normal falls with a chance of at most a half. Hastings' formula, good to 0.0005. */
export function normalQuantile(chance: number): number {
  const t = Math.sqrt(-2 * Math.log(chance));
  return (
    (2.515517 + 0.802853 * t + 0.010328 * t ** 2) /
      (1 + 1.432788 * t + 0.189269 * t ** 2 + 0.001308 * t ** 3) -
    t
  );
}

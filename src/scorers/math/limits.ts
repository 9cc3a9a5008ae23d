/** What keeps a comparison short. Past any of these, an answer matches only the same text. */
export const LIMITS = {
  /** Characters in an answer. */
  length: 2000,
  /** Brackets, fractions, powers and functions inside each other. */
  depth: 24,
  /** Entries of all the lists, tuples and matrices in an answer. */
  items: 100,
  /** Digits of an exact numerator or denominator. */
  digits: 2000,
  factorial: 800,
  /** Steps of arithmetic in an answer, where an addition of small numbers is 1. */
  work: 20_000,
};

/** What one answer may still use. */
export interface WorkLimit {
  items: number;
  work: number;
}

export function spend(allowance: WorkLimit, kind: keyof WorkLimit, amount: number): void {
  allowance[kind] -= amount;
  if (allowance[kind] < 0) throw new RangeError(`The answer is past the limit on ${kind}.`);
}

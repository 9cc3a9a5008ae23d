import seedrandom from 'seedrandom';

/** Returns a number from 0 up to, but not including, 1. */
export type Random = () => number;

/** A stream of its own for each list of parts, so that no other draw can shift it. */
export function createRandom(...parts: (string | number)[]): Random {
  // The terminator keeps seedrandom from treating "ab" and "abab" as one key.
  return seedrandom(`${parts.join('|')}\0`);
}

/** A Fisher-Yates shuffle. `below(n)` draws a whole number from 0 to n - 1. */
export function shuffledBy<T>(items: readonly T[], below: (n: number) => number): T[] {
  const result = [...items];
  for (let i = result.length - 1; i > 0; i--) {
    const j = below(i + 1);
    [result[i], result[j]] = [result[j] as T, result[i] as T];
  }
  return result;
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  return shuffledBy(items, (n) => Math.floor(random() * n));
}

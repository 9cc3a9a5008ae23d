import { mean } from '../../../results/statistics.ts';
import type { Random } from '../../../util/random.ts';
import { pickWeighted } from '../../sampling.ts';

interface Scored {
  /** One for each validation row. */
  scores: number[];
}

/** The candidates that are not dominated, each with the number of rows on which it is tied for the best. */
export function findNonDominated<T extends Scored>(pool: T[]): Map<T, number> {
  const fronts = (pool[0]?.scores ?? []).map((_, row) => {
    const top = Math.max(...pool.map(({ scores }) => scores[row] as number));
    return pool.filter(({ scores }) => scores[row] === top);
  });
  const listFronts = (candidate: T): T[][] => fronts.filter((front) => front.includes(candidate));
  const alive = new Set(pool);
  for (const candidate of pool.toSorted((a, b) => mean(a.scores) - mean(b.scores))) {
    const covered = (front: T[]): boolean => front.some((other) => other !== candidate && alive.has(other));
    if (listFronts(candidate).every(covered)) alive.delete(candidate);
  }
  return new Map([...alive].map((candidate) => [candidate, listFronts(candidate).length]));
}

export function drawParent<T>(survivors: Map<T, number>, random: Random): T {
  return pickWeighted([...survivors], ([, fronts]) => fronts, random)[0];
}

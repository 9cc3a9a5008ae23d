import { mean, sum } from '../results/statistics.ts';
import { type Random, shuffled } from '../util/random.ts';
import type { ScoredRollout } from './method.ts';

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function pick<T>(items: readonly T[], random: Random): T {
  return items[Math.floor(random() * items.length)] as T;
}

/** Uniform when every weight is 0. */
export function pickWeighted<T>(items: readonly T[], weigh: (item: T) => number, random: Random): T {
  const weights = items.map(weigh);
  let left = random() * sum(weights);
  for (const [index, weight] of weights.entries()) {
    left -= weight;
    if (left < 0) return items[index] as T;
  }
  return pick(items, random);
}

/** Up to `count` different items. */
export function sample<T>(items: readonly T[], count: number, random: Random): T[] {
  return shuffled(items, random).slice(0, count);
}

/** Deals hands of different items, and shuffles again when too few are left for one. */
export function batchSampler<T>(items: readonly T[], random: Random): (count: number) => T[] {
  let deck: T[] = [];
  return (count) => {
    if (deck.length < count)
      deck = [...deck, ...shuffled(items, random).filter((item) => !deck.includes(item))];
    return deck.splice(0, count);
  };
}

/** The item with the highest value, the earliest on ties. There must be one. */
export function maxBy<T>(items: readonly T[], value: (item: T) => number): T {
  const values = items.map(value);
  return items[values.indexOf(Math.max(...values))] as T;
}

export function meanScore(runs: readonly ScoredRollout[]): number {
  return mean(runs.map(({ score }) => score));
}

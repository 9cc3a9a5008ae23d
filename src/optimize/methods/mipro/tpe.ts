import { sum } from '../../../results/statistics.ts';
import type { Random } from '../../../util/random.ts';
import { maxBy, pick, pickWeighted, times } from '../../sampling.ts';

/** The option chosen for each categorical variable. */
export type Point = number[];

export interface Observation {
  point: Point;
  score: number;
}

const DRAWS = 24;
const MOST_GOOD = 25;
/** This many of the newest kernels have full weight, and older ones fade. */
const FRESH = 25;

interface Kernel {
  weight: number;
  /** For each variable, the chance of each option. */
  chances: number[][];
}

/** One kernel for each point, oldest first, and a uniform one. */
function buildMixture(points: Point[], sizes: number[]): Kernel[] {
  const base = 1 / (points.length + 1);
  const faded = Math.max(0, points.length - FRESH);
  const kernelAt = (point: Point | undefined, weight: number): Kernel => ({
    weight,
    chances: sizes.map((size, variable) =>
      times(
        size,
        (option) => (base + Number(point?.[variable] === option)) / (size * base + (point ? 1 : 0)),
      ),
    ),
  });
  return [
    ...points.map((point, age) => kernelAt(point, Math.min(1, (age + 1) / (faded + 1)))),
    kernelAt(undefined, 1),
  ];
}

/** The Parzen estimate, from `points`, of the chance of a point. */
export function estimateDensity(points: Point[], sizes: number[]): (point: Point) => number {
  const kernels = buildMixture(points, sizes);
  const total = sum(kernels.map(({ weight }) => weight));
  return (point) =>
    sum(
      kernels.map(({ weight, chances }) =>
        point.reduce((product, option, variable) => product * (chances[variable]?.[option] ?? 0), weight),
      ),
    ) / total;
}

/** For each variable, one of its least tried options, so that a short warm-up still meets them all. */
function pickLeastTried(history: Observation[], sizes: number[], random: Random): Point {
  return sizes.map((size, variable) => {
    const tries = times(size, (option) => history.filter(({ point }) => point[variable] === option).length);
    const fewest = Math.min(...tries);
    return pick(
      tries.flatMap((count, option) => (count === fewest ? [option] : [])),
      random,
    );
  });
}

/**
 * The tree-structured Parzen estimator's next point, which is never one from `history`.
 * Undefined when all have been tried.
 */
export function suggest(
  history: Observation[],
  { sizes, warmUp, random }: { sizes: number[]; warmUp: number; random: Random },
): Point | undefined {
  const tried = new Set(history.map(({ point }) => String(point)));
  if (tried.size >= sizes.reduce((product, size) => product * size, 1)) return undefined;
  const untried = (point: Point): boolean => !tried.has(String(point));

  if (history.length >= warmUp) {
    const count = Math.min(Math.ceil(history.length / 10), MOST_GOOD);
    const top = new Set(history.toSorted((a, b) => b.score - a.score).slice(0, count));
    const selectPoints = (good: boolean): Point[] =>
      history.filter((seen) => top.has(seen) === good).map(({ point }) => point);
    const kernels = buildMixture(selectPoints(true), sizes);
    const drawn = times(DRAWS, () =>
      pickWeighted(kernels, ({ weight }) => weight, random).chances.map((chances) =>
        pickWeighted([...chances.keys()], (option) => chances[option] as number, random),
      ),
    ).filter(untried);
    const [good, bad] = [
      estimateDensity(selectPoints(true), sizes),
      estimateDensity(selectPoints(false), sizes),
    ];
    if (drawn.length > 0) return maxBy(drawn, (point) => good(point) / bad(point));
  }

  let point = pickLeastTried(history, sizes, random);
  while (!untried(point)) point = sizes.map((size) => Math.floor(random() * size));
  return point;
}

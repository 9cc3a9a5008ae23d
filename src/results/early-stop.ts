import type { Status } from '../core/case-result.ts';
import { logChooser, reaches } from './statistics.ts';

/** How often an early verdict may differ from the full run's. */
const RISK = 0.01;
const NEGLIGIBLE = 1e-9;
const BISECTIONS = 8;

/** `total` rows in random order, of which `hits` support a verdict: one too few for it to be true. */
interface Urn {
  total: number;
  hits: number;
  logChoose: (n: number, k: number) => number;
}

/** For each number of rows seen, the least count of hits whose hypergeometric tail is at most `level`. */
function boundaryAt({ total, hits, logChoose }: Urn, level: number): Int32Array {
  const chance = (seen: number, count: number): number =>
    Math.exp(logChoose(hits, count) + logChoose(total - hits, seen - count) - logChoose(total, seen));
  const boundary = new Int32Array(total + 1);
  let least = 1;
  let tail = 0;
  for (let seen = 0; seen < total; seen++) {
    tail += (chance(seen, least - 1) * (hits - least + 1)) / (total - seen);
    if (tail > level) tail -= chance(seen + 1, least++);
    boundary[seen + 1] = least;
  }
  return boundary;
}

/** The chance of ever touching the boundary. Paths too unlikely to follow count as touching it. */
function computeRisk({ total, hits }: Urn, boundary: Int32Array): number {
  const alive = new Float64Array(hits + 2).fill(1, 0, 1);
  let [low, high, risk] = [0, 0, 0];
  for (let seen = 0; seen < total && risk <= RISK; seen++) {
    const share = 1 / (total - seen);
    let rising = 0;
    for (let count = low; count <= high; count++) {
      const here = alive[count] as number;
      const leaving = here * (hits - count) * share;
      alive[count] = here - leaving + rising;
      rising = leaving;
    }
    if (high + 1 < (boundary[seen + 1] as number)) alive[++high] = rising;
    else risk += rising;
    while (low < high && (alive[low] as number) < NEGLIGIBLE) risk += alive[low++] as number;
  }
  return risk;
}

/** The boldest boundary that keeps the risk of a look after every row within `RISK`. */
function findBoldestBoundary(urn: Urn): Int32Array {
  // Splitting the risk evenly over the looks is always safe.
  let [safe, bold] = [RISK / urn.total, RISK];
  for (let step = 0; step < BISECTIONS; step++) {
    const level = Math.sqrt(safe * bold);
    if (computeRisk(urn, boundaryAt(urn, level)) <= RISK) safe = level;
    else bold = level;
  }
  return boundaryAt(urn, safe);
}

/**
 * Judges a `minAccuracy` gate on `total` rows from a prefix of them. Feed it their outcomes one at a time, in a
 * random order fixed beforehand. It returns the verdict from the moment that is settled. An error supports neither.
 */
export function createEarlyStopTest(
  total: number,
  minAccuracy: number,
): (status: Status) => 'pass' | 'fail' | undefined {
  let needed = Math.floor(total * minAccuracy);
  if (!reaches(needed / total, minAccuracy)) needed++;
  if (needed === 0) return () => 'pass';

  // Only one verdict can be the wrong one for a given run, so each may take the whole risk.
  const logChoose = logChooser(total);
  const toPass = findBoldestBoundary({ total, hits: needed - 1, logChoose });
  const toFail = findBoldestBoundary({ total, hits: total - needed, logChoose });
  let [seen, right, wrong] = [0, 0, 0];
  let verdict: 'pass' | 'fail' | undefined;
  return (status) => {
    seen++;
    if (status === 'correct') right++;
    else if (status !== 'error') wrong++;
    if (right >= (toPass[seen] ?? Infinity)) verdict ??= 'pass';
    if (wrong >= (toFail[seen] ?? Infinity)) verdict ??= 'fail';
    return verdict;
  };
}

import { createRandom } from '../util/random.ts';
import { logChooser, mean, sum } from './statistics.ts';
import { countDraws, type PValues, signFlipFractional, toPValues } from './statistics-paired.ts';

// Two runs' answers to one question, and the test of whether the later ones are worse.

/** One question's scores in each repeat of the earlier run and of the later. An error is undefined, and a skip null. */
export interface Answers<Score = number | null | undefined> {
  was: Score[];
  is: Score[];
}

/** Chances below this are dropped from a distribution's tails. */
const NEGLIGIBLE = 1e-20;

/**
 * The scores that are numbers, or nothing if a run has none. Where both runs have as many repeats, each is paired with
 * its like, so an error or a skip takes its partner along.
 */
export function keepScored({ was, is }: Answers): Answers<number> | undefined {
  const keep = (own: Answers['is'], other: Answers['is']): number[] =>
    own.filter(
      (score, repeat): score is number =>
        typeof score === 'number' && (own.length !== other.length || typeof other[repeat] === 'number'),
    );
  const known = { was: keep(was, is), is: keep(is, was) };
  return known.was.length > 0 && known.is.length > 0 ? known : undefined;
}

/**
 * Gives the later run's errors the score `point`, and the earlier run's the opposite, and drops the skips. An error
 * might also have been a skip, which lies between the two.
 */
export function fillErrors({ was, is }: Answers, point: 0 | 1): Answers<number> {
  const fill = (scores: Answers['is'], filler: number): Answers['is'] =>
    scores.map((score) => (score === undefined ? filler : score));
  return keepScored({ was: fill(was, 1 - point), is: fill(is, point) }) ?? { was: [], is: [] };
}

/** 0 where only rounding tells the two means apart. */
export function toDifference({ was, is }: Answers<number>): number {
  const difference = mean(is) - mean(was);
  return Math.abs(difference) < 1e-12 ? 0 : difference;
}

/** The exact Mantel-Haenszel test: each question's number of later right answers is hypergeometric. */
function countShuffles(questions: Answers<number>[]): PValues {
  const logChoose = logChooser(
    questions.reduce((most, { was, is }) => Math.max(most, was.length + is.length), 0),
  );
  let [chances, least] = [Float64Array.of(1), 0];
  for (const { was, is } of questions) {
    const [all, right] = [was.length + is.length, sum(was) + sum(is)];
    const next = new Float64Array(chances.length + is.length);
    for (let drawn = 0; drawn <= is.length; drawn++) {
      const weight = Math.exp(
        logChoose(right, drawn) + logChoose(all - right, is.length - drawn) - logChoose(all, is.length),
      );
      for (let total = 0; weight > 0 && total < chances.length; total++)
        next[total + drawn] = (next[total + drawn] as number) + weight * (chances[total] as number);
    }
    const start = next.findIndex((chance) => chance > NEGLIGIBLE);
    chances = next.subarray(start, next.findLastIndex((chance) => chance > NEGLIGIBLE) + 1);
    least += start;
  }
  const observed = sum(questions.map(({ is }) => sum(is))) - least;
  const mass = (applies: (total: number) => boolean): number =>
    chances.reduce((total, chance, index) => total + (applies(index) ? chance : 0), 0);
  return toPValues(
    mass((total) => total <= observed),
    mass((total) => total >= observed),
  );
}

/** The same for fractional scores, by random draws from a fixed seed. */
function drawShuffles(questions: Answers<number>[]): PValues {
  // Sorted, so that the order of the questions plays no part.
  const pools = questions
    .map(({ was, is }) => ({ pool: [...was, ...is].sort((a, b) => a - b), count: is.length }))
    .sort((a, b) => a.count - b.count || (String(a.pool) < String(b.pool) ? -1 : 1));
  const draws = countDraws(4 * sum(pools.map(({ count }) => count)));
  const random = createRandom('shuffle');
  const observed = sum(questions.map(({ is }) => sum(is)));
  let [below, above] = [1, 1];
  for (let draw = 0; draw < draws; draw++) {
    let total = 0;
    for (const { pool, count } of pools) {
      for (let place = 0; place < count; place++) {
        const other = place + Math.floor(random() * (pool.length - place));
        const drawn = pool[other] as number;
        pool[other] = pool[place] as number;
        pool[place] = drawn;
        total += drawn;
      }
    }
    if (total <= observed + 1e-9) below++;
    if (total >= observed - 1e-9) above++;
  }
  return toPValues(below / (draws + 1), above / (draws + 1));
}

/**
 * With as many repeats on each side, the two runs are swapped question by question. Otherwise each question's answers
 * are shuffled between the runs, which uses all of them. With one answer on each side, both are McNemar's test.
 */
export function testAnswers(questions: Answers<number>[]): PValues {
  if (questions.every(({ was, is }) => was.length === is.length))
    return signFlipFractional(questions.map(({ was, is }) => sum(is) - sum(was)));
  const varied = questions.filter(({ was, is }) => new Set([...was, ...is]).size > 1);
  const isWhole = varied.every(({ was, is }) => [...was, ...is].every(Number.isInteger));
  return isWhole ? countShuffles(varied) : drawShuffles(varied);
}

/** A run that differs from one of the baseline's by this share of what those differ among themselves is no new sample. */
const COPY_SHARE = 0.25;

/** A run of the baseline, by its first repeat, that the later run replays. Errors may leave that uncertain. */
export interface Copied {
  start: number;
  isCertain: boolean;
}

/**
 * The baseline's runs that the later one replays, as a cache or a deterministic model does. It must be compared with
 * that run alone: the copy of an unlucky one would otherwise fail for ever.
 */
export function findCopied(questions: Answers[], repeats: number): Copied[] {
  const count = Math.floor(
    questions.reduce((fewest, { was }) => Math.min(fewest, was.length), Infinity) / repeats,
  );
  if (questions.length === 0 || count < 2) return [];
  function measure(
    start: number,
    read: (question: Answers, repeat: number) => Answers['is'][number],
  ): [number, number] {
    let [known, unknown] = [0, 0];
    for (const question of questions) {
      for (let repeat = 0; repeat < repeats; repeat++) {
        const pair = [question.was[start + repeat], read(question, repeat)];
        // A skip says nothing of how far two runs are apart.
        const gap = pair.includes(null) ? 0 : Math.abs(Number(pair[0]) - Number(pair[1]));
        if (Number.isNaN(gap)) unknown++;
        else known += gap;
      }
    }
    return [known, known + unknown];
  }
  const starts = Array.from({ length: count }, (_, run) => run * repeats);
  const among = starts
    .slice(1)
    .map((start) => measure(start, ({ was }, repeat) => was[start - repeats + repeat])[0]);
  const limit = COPY_SHARE * mean(among);
  // Where the baseline's runs all agree, a copy of one is a copy of each.
  if (limit === 0) return [];
  return starts.flatMap((start) => {
    const [least, most] = measure(start, ({ is }, repeat) => is[repeat]);
    return least <= limit ? { start, isCertain: most <= limit } : [];
  });
}

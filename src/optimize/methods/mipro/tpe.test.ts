import { expect, test } from 'vitest';
import { mean, sum } from '../../../results/statistics.ts';
import { mcnemar } from '../../../results/statistics-paired.ts';
import { createRandom } from '../../../util/random.ts';
import { times } from '../../sampling.ts';
import { estimateDensity, suggest } from './tpe.ts';

test('the density matches a worked value', () => {
  // One result, so each of 3 options weighs 1/2 and the observed one 3/2: 0.6, 0.2, 0.2. With 2 options: 0.25, 0.75.
  const density = estimateDensity([[0, 1]], [3, 2]);
  expect(density([0, 1])).toBeCloseTo((0.6 * 0.75 + 1 / 6) / 2, 12);
  expect(density([2, 0])).toBeCloseTo((0.2 * 0.25 + 1 / 6) / 2, 12);
});

test('the density sums to 1, and old results fade', () => {
  const density = estimateDensity([...Array(30).fill([0]), ...Array(25).fill([1])], [3]);
  expect(sum([0, 1, 2].map((option) => density([option])))).toBeCloseTo(1, 12);
  expect(density([1])).toBeGreaterThan(density([0]));
});

test('the warm-up meets every option, and no point comes twice', () => {
  const space = { sizes: [4, 3], warmUp: 4, random: createRandom('all') };
  const history = [];
  for (let point = suggest(history, space); point; point = suggest(history, space))
    history.push({ point, score: sum(point) });
  expect(
    history
      .slice(0, 4)
      .map(({ point }) => point[0])
      .sort(),
  ).toEqual([0, 1, 2, 3]);
  expect([history.length, new Set(history.map(({ point }) => String(point))).size]).toEqual([12, 12]);
});

test('TPE beats random search over seeded trials, at the size of a four-role job', () => {
  const sizes = Array(8).fill(6);
  const outcomes = times(200, (seed) => {
    const random = createRandom('trial', seed);
    const effects = sizes.map((size) => times(size, random));
    const truth = (point) => mean(point.map((option, variable) => effects[variable][option]));
    // Both see noisy scores, and are judged by the truth of the point that looked best.
    function search(next) {
      const history = [];
      while (history.length < 25) {
        const point = next(history);
        history.push({ point, score: truth(point) + (random() - 0.5) * 0.1 });
      }
      return truth(history.sort((a, b) => b.score - a.score)[0].point);
    }
    const tpe = search((history) => suggest(history, { sizes, warmUp: 6, random }));
    return tpe - search(() => sizes.map((size) => Math.floor(random() * size)));
  });
  const wins = outcomes.filter((lead) => lead > 0).length;
  expect(mcnemar(wins, outcomes.length - wins).better).toBeLessThan(1e-4);
});

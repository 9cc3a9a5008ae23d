import { expect, test } from 'vitest';
import { aggregateResults, bootstrapInterval } from './aggregate.ts';
import { times } from './sampling.ts';

const flips = (wins, losses) => times(100, (row) => (row < wins ? 1 : row < wins + losses ? -1 : 0));

function job(method, optimizer_seed, differences, more = {}) {
  const test = {
    valid_for_aggregation: true,
    example_ids: [...differences.keys()],
    baseline_scores: differences.map((difference) => Number(difference < 0)),
    deployed_scores: differences.map((difference) => Number(difference > 0)),
    ...more,
  };
  return {
    cell_id: method,
    grid_cell: { method, model: 'm' },
    data: 'd',
    optimizer_seed,
    selection: {},
    test,
  };
}

const cell = (method) =>
  [flips(8, 2), flips(10, 0), flips(2, 0)].map((rows, seed) => job(method, seed, rows));

test('a cell pools to worked values', () => {
  const [pooled] = aggregateResults(cell('gepa'), 100, 'task');
  expect(pooled).toMatchObject({ status: 'complete', mean_delta_pp: 6, std_delta_pp: 4 });
  expect(pooled.seeds.map(({ mcnemar_p }) => mcnemar_p)).toEqual(
    [0.109375, 2 / 1024, 0.5].map((p) => expect.closeTo(p, 12)),
  );
  expect(pooled.seeds.map(({ holm_p }) => holm_p)).toEqual(
    [0.21875, 6 / 1024, 0.5].map((p) => expect.closeTo(p, 12)),
  );
});

test.each([
  ['task', 6],
  ['method', 3],
  ['none', 1],
])('the family %s holds %d tests', (family, count) => {
  const [{ seeds }] = aggregateResults([...cell('gepa'), ...cell('mipro')], 100, family);
  expect(seeds[1].holm_p).toBeCloseTo((count * 2) / 1024, 12);
});

test('a doubled, invalid or differently tested seed leaves the cell without figures', () => {
  const jobs = [
    job('gepa', 0, flips(1, 0)),
    job('gepa', 0, flips(2, 0)),
    job('gepa', 1, flips(1, 0), { valid_for_aggregation: false }),
    job('gepa', 2, [1]),
  ];
  expect(aggregateResults(jobs, 100, 'task')[0]).toMatchObject({
    mean_delta_pp: null,
    problems: ['seed 0 has 2 valid jobs', 'seed 1 has no valid job', 'the test questions differ'],
  });
});

test('seeds that won the same questions count as one sample of questions, not three', () => {
  // The central 95% of Binomial(100, 0.2).
  const [low, high] = bootstrapInterval(Array(3).fill(flips(20, 0)), 10_000);
  expect(Math.abs(low - 0.12)).toBeLessThan(0.011);
  expect(Math.abs(high - 0.28)).toBeLessThan(0.011);
});

import { expect, test } from 'vitest';
import { createRandom } from '../util/random.ts';
import { measureAgreement } from './agreement.ts';
import { mean, wilson } from './statistics.ts';

const tableOf = (...verdicts) => {
  const [pass, fail] = verdicts.map(([cases, labelled_pass, labelled_fail]) => ({
    cases,
    labelled_pass,
    labelled_fail,
  }));
  return { pass, fail };
};

test("weighs each verdict's labels by its share of the run, and not of the labels", () => {
  expect(measureAgreement(tableOf([160, 20, 5], [30, 10, 15]), 10, 200)).toMatchObject({
    n: 50,
    agreement: 0.7,
    kappa: expect.closeTo(0.4, 12),
    accuracy: 0.8,
    corrected_accuracy: expect.closeTo((160 * 0.8 + 30 * 0.4) / 200, 12),
  });
});

test("with every case labelled, it is the labels' own accuracy and interval", () => {
  const { corrected_accuracy, corrected_ci95 } = measureAgreement(tableOf([40, 28, 12], [10, 2, 8]), 0, 50);
  expect([corrected_accuracy, ...corrected_ci95]).toEqual(
    [0.6, ...wilson(30, 50)].map((x) => expect.closeTo(x, 12)),
  );
});

test('a verdict without a label stands, and the interval allows for all of it being wrong', () => {
  const { kappa, corrected_accuracy, corrected_ci95 } = measureAgreement(
    tableOf([500, 0, 0], [500, 0, 50]),
    0,
    1000,
  );
  expect([kappa, corrected_accuracy, corrected_ci95[0]]).toEqual([null, 0.5, 0]);
});

test.for([
  ['a fair judge', 0.55, 0.83, 0.13, 1000, 50],
  ['a lenient judge', 0.6, 1, 0.5, 200, 50],
  ['a judge that is nearly always right', 0.7, 0.98, 0.02, 1000, 50],
  ['a judge that tosses a coin', 0.4, 0.5, 0.5, 200, 30],
  ['a judge that seldom fails an answer', 0.9, 0.99, 0.6, 500, 20],
  ['a small run', 0.6, 0.9, 0.3, 60, 50],
])(
  'the interval holds the truth, and is no wider than it need be: %s',
  ([name, truth, kept, forgiven, size, labels]) => {
    const random = createRandom(name);
    const trials = Array.from({ length: 600 }, () => {
      const table = tableOf([0, 0, 0], [0, 0, 0]);
      for (let n = 0; n < size; n++) {
        const isRight = random() < truth;
        const counts = table[random() < (isRight ? kept : forgiven) ? 'pass' : 'fail'];
        counts.cases++;
        if (n < labels) counts[isRight ? 'labelled_pass' : 'labelled_fail']++;
      }
      return measureAgreement(table, 0, size);
    });
    const intervals = trials.map(({ corrected_ci95 }) => corrected_ci95);
    expect(mean(intervals.map(([low, high]) => Number(low <= truth && truth <= high)))).toBeGreaterThan(0.93);
    expect(mean(trials.map(({ corrected_accuracy }) => corrected_accuracy))).toBeCloseTo(truth, 1.5);
    const [low, high] = wilson(truth * labels, labels);
    expect(mean(intervals.map(([from, to]) => to - from))).toBeLessThan(1.1 * (high - low));
  },
);

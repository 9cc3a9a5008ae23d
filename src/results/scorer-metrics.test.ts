import { expect, test } from 'vitest';
import { createRandom } from '../util/random.ts';
import { meanInterval } from './statistics.ts';
import { pairedDifference, signFlip, signFlipFractional } from './statistics-paired.ts';

const random = createRandom('scores');
const draw = (count, one) => Array.from({ length: count }, one);
const share = (trials, happens) => draw(trials, happens).filter(Boolean).length / trials;

/** Each with its true mean. */
const SCORES = {
  even: [() => random(), 0.5],
  'like F1': [() => [0, 0, 1, 1, 1, 0.4, 0.8][Math.floor(random() * 7)], 4.2 / 7],
  'rarely low': [() => (random() < 0.05 ? 0 : 0.9), 0.855],
};

test('balanced fractional differences show nothing', () => {
  expect(signFlipFractional(draw(40, (_, index) => (index % 2 ? 0.3 : -0.3))).twoSided).toBe(1);
});

test('the simulated test agrees with the exact one', () => {
  for (let trial = 0; trial < 20; trial++) {
    const tenths = draw(25, () => Math.floor(random() * 19) - 8);
    expect(
      Math.abs(signFlipFractional(tenths.map((net) => net / 10)).worse - signFlip(tenths).worse),
    ).toBeLessThan(0.015);
  }
});

test.for(Object.entries(SCORES))(
  'for scores that are %s, intervals cover and the test keeps its level',
  ([, [score, truth]]) => {
    const covers = ([low, high], value) => low <= value && value <= high;
    for (const count of [10, 100]) {
      expect(share(1000, () => covers(meanInterval(draw(count, () => [score()])), truth))).toBeGreaterThan(
        0.935,
      );
      expect(
        share(1000, () =>
          covers(
            pairedDifference(
              draw(count, () => score() - score()),
              { fractional: true },
            ).interval,
            0,
          ),
        ),
      ).toBeGreaterThan(0.935);
    }
    expect(
      share(150, () => signFlipFractional(draw(16, () => score() - score())).twoSided <= 0.05),
    ).toBeLessThan(0.09);
  },
);

test('a true drop is found', () => {
  expect(
    share(30, () => signFlipFractional(draw(30, () => random() - random() - 0.3)).twoSided <= 0.05),
  ).toBeGreaterThan(0.9);
});

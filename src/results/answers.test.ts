import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testAnswers } from './answers.ts';

/** Every way to draw `count` of `pool`, as sums. */
const listDraws = ([first, ...rest], count) => {
  if (count === 0) return [0];
  return first === undefined
    ? []
    : [...listDraws(rest, count - 1).map((total) => total + first), ...listDraws(rest, count)];
};

test.for([
  [[0, 1], 1e-9],
  [[0, 0.25, 0.5, 1], 0.015],
])('with scores of %j, the p-value is the share of all shuffles that are as bad', ([scores, tolerance]) => {
  const answers = (length) => fc.array(fc.constantFrom(...scores), { minLength: length, maxLength: length });
  const questions = fc.array(fc.record({ was: answers(3), is: fc.oneof(answers(1), answers(2)) }), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.property(questions, (all) => {
    const observed = all.flatMap(({ is }) => is).reduce((a, b) => a + b);
    const totals = all.reduce(
      (sums, { was, is }) =>
        sums.flatMap((sum) => listDraws([...was, ...is], is.length).map((drawn) => sum + drawn)),
      [0],
    );
    const share = totals.filter((total) => total <= observed).length / totals.length;
    expect(Math.abs(testAnswers(all).worse - share)).toBeLessThan(tolerance);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('two losses against five steady runs are significant, and four against one are not', () => {
  expect(testAnswers(Array(2).fill({ was: [1, 1, 1, 1, 1], is: [0] })).worse).toBeCloseTo(1 / 36, 12);
  expect(testAnswers(Array(4).fill({ was: [1], is: [0] })).worse).toBeCloseTo(1 / 16, 12);
});

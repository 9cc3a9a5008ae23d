import fc from 'fast-check';
import { expect, it } from 'vitest';
import { statuses } from '../../test/support/results.ts';
import { createEarlyStopTest } from './early-stop.ts';

const verdictOf = (total, gate, outcomes) => outcomes.map(createEarlyStopTest(total, gate)).at(-1);

/** For each number of rows seen, how many of `status` it takes to get a verdict. Found from outside, by asking. */
function thresholds(total, gate, status) {
  let count = 0;
  return Array.from({ length: total + 1 }, (_, seen) => {
    while (count <= seen && !verdictOf(total, gate, statuses({ error: seen - count, [status]: count })))
      count++;
    return count;
  });
}

/** Over every order of a run with `right` right answers: the chance of each verdict, and the mean share asked. */
function exactly(total, gate) {
  const [toPass, toFail] = ['correct', 'wrong'].map((status) => thresholds(total, gate, status));
  return (right) => {
    const result = { pass: 0, fail: 0, asked: 0 };
    let alive = [1];
    for (let seen = 1; seen <= total; seen++) {
      const rises = (count) => (right - count) / (total - seen + 1);
      const before = alive;
      alive = Array.from({ length: seen + 1 }, (_, count) => {
        const chance =
          (before[count] ?? 0) * (1 - rises(count)) + (before[count - 1] ?? 0) * rises(count - 1);
        const verdict = count >= toPass[seen] ? 'pass' : seen - count >= toFail[seen] && 'fail';
        if (!verdict) return chance;
        result[verdict] += chance;
        result.asked += (chance * seen) / total;
        return 0;
      });
    }
    return result;
  };
}

it.each([
  [198, 0.55, 109],
  [200, 0.55, 110],
  [20, 0.5, 10],
  [100, 0.95, 95],
  [50, 1, 50],
])('errs at most once in 100 on %i rows at %f, whatever the truth', (total, gate, needed) => {
  const outcome = exactly(total, gate);
  for (let right = 0; right <= total; right++) {
    const { pass, fail } = outcome(right);
    expect(right >= needed ? fail : pass).toBeLessThanOrEqual(0.01);
    expect(pass + fail).toBeCloseTo(1, 9);
  }
});

it('asks the documented share of 198 questions at a gate of 0.55', () => {
  const outcome = exactly(198, 0.55);
  const asked = [69, 89, 99, 108, 119, 129, 149].map((right) => Math.round(100 * outcome(right).asked));
  expect(asked).toEqual([24, 51, 77, 98, 75, 49, 22]);
});

it('never lets an error settle a verdict', () => {
  expect(verdictOf(198, 0.55, statuses({ error: 198 }))).toBeUndefined();
  expect(verdictOf(198, 0.55, statuses({ error: 80, correct: 60, wrong: 58 }))).toBeUndefined();
});

it('keeps a verdict once it is settled', () => {
  expect(verdictOf(20_000, 0.55, statuses({ correct: 40, wrong: 19_960 }))).toBe('pass');
});

it('always has a verdict by the last row of a run without errors', () => {
  const outcomes = fc.array(fc.constantFrom('correct', 'wrong', 'truncated'), {
    minLength: 1,
    maxLength: 60,
  });
  const property = fc.property(
    outcomes,
    fc.nat(100),
    (run, gate) => verdictOf(run.length, gate / 100, run) !== undefined,
  );
  fc.assert(property, { seed: 1 });
});

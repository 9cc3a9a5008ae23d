import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summaryOf } from '../../test/support/results.ts';
import { createEarlyVerdict } from './early-verdict.ts';
import { mean } from './statistics.ts';

const runOf = (...statuses) =>
  fc.array(fc.array(fc.constantFrom(...statuses), { minLength: 3, maxLength: 3 }), {
    minLength: 1,
    maxLength: 6,
  });
const isRight = (status) => status === 'correct';

test('pass^k and pass@k are the shares of all choices of k repeats', () => {
  const choices = [
    [[0], [1], [2]],
    [
      [0, 1],
      [0, 2],
      [1, 2],
    ],
    [[0, 1, 2]],
  ];
  fc.assert(
    fc.property(runOf('correct', 'wrong', 'truncated'), (run) => {
      const count = (method) =>
        choices.map((ofK) =>
          expect.closeTo(
            mean(
              run.flatMap((repeats) =>
                ofK.map((chosen) => Number(chosen[method]((n) => isRight(repeats[n])))),
              ),
            ),
            9,
          ),
        );
      expect(summaryOf(run)).toMatchObject({ pass_all: count('every'), pass_any: count('some') });
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('an error is no miss, and makes no question flaky', () => {
  expect(
    summaryOf([
      ['correct', 'error'],
      ['correct', 'wrong'],
      ['correct', 'correct'],
    ]),
  ).toMatchObject({ pass_all: [0.75, 0.5], flaky: ['q1'] });
  expect(summaryOf(['correct'])).not.toHaveProperty('pass_all');
});

test('minPassAll gives a verdict exactly when the errors could not change it', () => {
  fc.assert(
    fc.property(
      runOf('correct', 'correct', 'wrong', 'error'),
      fc.constantFrom(0.2, 0.5, 1),
      (run, minPassAll) => {
        fc.pre(run.flat().some((status) => status !== 'error'));
        const [worst, best] = [false, true].map(
          (filler) =>
            mean(
              run.map((repeats) =>
                Number(repeats.every((status) => (status === 'error' ? filler : isRight(status)))),
              ),
            ) >= minPassAll,
        );
        expect(summaryOf(run, { minPassAll }).verdict).toBe(worst ? 'pass' : best ? 'inconclusive' : 'fail');
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

test.for([
  ['correct', 'pass'],
  ['wrong', 'fail'],
  ['error', undefined],
])('earlyStop settles minPassAll by whole questions: a last repeat that is %s', ([last, verdict]) => {
  const ids = Array.from({ length: 200 }, (_, n) => `q${n}`);
  const look = createEarlyVerdict(
    { minPassAll: 0.5 },
    { questions: new Map(ids.map((id) => [id, id])), fixed: 0, repeats: 3 },
  );
  const looks = ids
    .slice(0, 50)
    .flatMap((id) =>
      ['correct', 'correct', last].map((status, repeat) => look({ id, repeat, status, scores: {} })),
    );
  expect(looks.at(-1)?.minPassAll).toBe(verdict);
});

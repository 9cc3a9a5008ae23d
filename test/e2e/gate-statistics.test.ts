import { describe, expect, test } from 'vitest';
import { createRandom, shuffled } from '../../src/util/random.ts';
import { groupBy } from '../../src/util/values.ts';
import { readJsonLines } from '../support/fixtures.ts';
import { averageReplays, failsWhole, replayGate } from '../support/gate-replay.ts';

const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe('on simulated runs, against five', () => {
  test.for([
    ['flaky', 0, { asked: 0.6, early: 0.08 }],
    ['flaky', 0.17, { asked: 0.45, early: 1 }],
    ['steady', 0.02, { asked: 1, early: 1 }],
  ])('an early verdict on a %s eval that drops by %d seldom differs', ([kind, drop, most]) => {
    const random = createRandom('gate', kind, drop);
    const chances = repeat(198, () => (kind === 'flaky' ? 0.05 + 0.9 * random() : Number(random() < 0.9)));
    const draw = (loss) => chances.map((chance) => Number(random() < chance * (1 - 2 * loss)));
    const { asked, early, differs } = averageReplays(
      repeat(150, () =>
        replayGate(
          repeat(5, () => draw(0)),
          draw(drop),
          random,
        ),
      ),
    );
    expect(
      [asked <= most.asked, early <= most.early, differs <= 0.03],
      JSON.stringify({ asked, early, differs }),
    ).toEqual([true, true, true]);
  });
});

// GPQA_RUNS names a JSONL file of `{ model, right }`, where `right` has a 1 or a 0 for each question.
test.runIf(process.env.GPQA_RUNS)(
  'on recorded runs, early stopping saves questions and keeps the verdicts',
  { timeout: 1_800_000 },
  () => {
    const models = [...groupBy(readJsonLines(process.env.GPQA_RUNS), ({ model }) => model).values()].map(
      (lines) => {
        const runs = lines.map(({ right }) => [...right].map(Number));
        return { runs, accuracy: runs.flat().filter(Boolean).length / runs.flat().length };
      },
    );
    const figures = [0, 0.07, 0.12, 0.17].map((drop) => {
      const random = createRandom('recorded', drop);
      const pairs = models.flatMap((a) =>
        models
          .filter((b) => (drop ? Math.abs(a.accuracy - b.accuracy - drop) <= 0.025 : a === b))
          .map((b) => [a, b]),
      );
      const trials = repeat(drop > 0.1 ? 400 : 2000, (index) => {
        const [a, b] = pairs[index % pairs.length];
        const earlier = shuffled(a.runs, random);
        return { earlier, run: a === b ? earlier[9] : shuffled(b.runs, random)[0] };
      });
      const failing = (count) =>
        trials.filter(({ earlier, run }) => failsWhole(earlier.slice(0, count), run)).length / trials.length;
      const replays = trials.map(({ earlier, run }) => replayGate(earlier.slice(0, 5), run, random));
      return {
        drop,
        pairs: pairs.length,
        one: failing(1),
        three: failing(3),
        nine: failing(9),
        ...averageReplays(replays),
      };
    });
    console.table(figures);
    const [same, small, , large] = figures;
    expect([same.asked <= 0.6, same.early <= same.whole, small.early >= 0.58, large.asked <= 0.4]).toEqual([
      true,
      true,
      true,
      true,
    ]);
  },
);

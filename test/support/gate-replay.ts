import { compareRuns } from '../../src/results/comparison.ts';
import { createEarlyVerdict } from '../../src/results/early-verdict.ts';
import { shuffled } from '../../src/util/random.ts';

const toStatus = (point) => (point ? 'correct' : 'wrong');

/** `runs` are lists of 1 and 0, one for each question. */
export const toSide = (runs) => ({
  name: '',
  setup: null,
  questions: runs[0].map((_, n) => ({ id: `q${n}`, outcomes: runs.map((run) => toStatus(run[n])) })),
});

export const failsWhole = (baselineRuns, run) =>
  compareRuns(toSide(baselineRuns), toSide([run]), { asBaseline: true }).p_regression <= 0.05 + 1e-12;

/** One run against a baseline, judged whole and with `earlyStop` in a random order. */
export function replayGate(baselineRuns, run, random) {
  const order = shuffled([...run.keys()], random);
  const course = { questions: new Map(order.map((n) => [`q${n}`, ''])), fixed: 0, repeats: 1 };
  const settle = createEarlyVerdict({ baseline: toSide(baselineRuns) }, course);
  const whole = failsWhole(baselineRuns, run);
  for (const [index, n] of order.entries()) {
    const early = settle({ id: `q${n}`, repeat: 0, status: toStatus(run[n]), scores: {} });
    if (early) return { whole, early: early.baseline === 'fail', asked: (index + 1) / run.length };
  }
  return { whole, early: whole, asked: 1 };
}

export function averageReplays(replays) {
  const share = (read) => replays.reduce((total, replay) => total + Number(read(replay)), 0) / replays.length;
  return {
    whole: share(({ whole }) => whole),
    early: share(({ early }) => early),
    differs: share(({ whole, early }) => whole !== early),
    asked: share(({ asked }) => asked),
  };
}

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { madeUp, resultOf, SETUP } from '../../test/support/results.ts';
import { formatBaseline, parseBaseline, toBaseline } from './baseline-file.ts';
import { extendBaseline } from './baseline-update.ts';
import { parseSummary } from './codec.ts';
import { createEarlyVerdict } from './early-verdict.ts';
import { toComparisonSide } from './sides.ts';
import { summarize } from './summary.ts';

// A run is written as each question's score for `cited`: a number, null for a skip, or 'error'.

const times = (count, score) => Array(count).fill(score);

const rowsOf = (run) =>
  run.map((cited, n) =>
    resultOf(
      madeUp(n, cited === 'error' ? 'error' : 'correct', {
        prediction: { scores: cited === 'error' ? {} : { correct: 1, cited } },
      }),
    ),
  );

const judge = (run, gates = {}) =>
  summarize(
    { setup: SETUP, rows: rowsOf(run), selected: run.length, available: run.length, skipped: 0, seconds: 1 },
    gates,
  );

/** By way of the files, with each later run added as `accept --add` does. */
function accept(...runs) {
  const baselines = runs.map((run) => toBaseline(parseSummary(JSON.parse(JSON.stringify(judge(run))), '')));
  const summary = parseBaseline(formatBaseline(baselines.reduce(extendBaseline)), '');
  return toComparisonSide('main', { summary, scores: summary.scores, rows: [] });
}

test.for([
  [[1, 1, 0, null, null, null], 'pass'],
  [[1, 0, 0, null, null, null], 'fail'],
  [[1, 1, 0, null, null, 'error'], 'inconclusive'],
  [[null, null], 'inconclusive'],
])('minScore 0.6 on %j is %s', ([run, verdict]) => {
  expect(judge(run, { minScore: { cited: 0.6 } }).verdict).toBe(verdict);
});

test('a mean is over the cases that were scored', () => {
  expect(judge([1, 0, 1, null, null, 'error']).metrics.cited).toEqual(judge([1, 0, 1]).metrics.cited);
  expect(judge([null]).metrics).not.toHaveProperty('cited');
});

test.for([1, 2])('against %i accepted runs, a skip is no loss and no error', (count) => {
  const skipping = [...times(10, 1), ...times(20, null)];
  const baseline = accept(...times(count, skipping));
  const verdictOf = (score) =>
    judge([...times(10, score), ...times(20, 1)], { baseline, maxDrop: 1 }).verdict;
  expect([1, null, 0].map(verdictOf)).toEqual(['pass', 'pass', 'fail']);
  expect(judge(skipping, { baseline: accept(...times(count, times(30, 1))) })).toMatchObject({
    verdict: 'pass',
    baseline: { metrics: { cited: { n_questions: 10, mean_after: 1 } } },
  });
});

test('errors on every case that a scorer applies to leave it undecided', () => {
  const baseline = accept([...times(10, 1), ...times(20, null)]);
  expect(judge([...times(10, 'error'), ...times(20, null)], { baseline }).reasons).toContain(
    'Errors leave a regression in the mean cited undecided.',
  );
});

test("whatever an error stood for, a skip included, the scorer's p-value lies between the extremes", () => {
  const score = fc.constantFrom(0, 1, 1, null);
  const question = fc.record({ first: score, now: score, isLost: fc.boolean() });
  fc.assert(
    fc.property(
      fc.array(question, { minLength: 4, maxLength: 12 }),
      fc.boolean(),
      (questions, isExtended) => {
        const column = (name) => questions.map((scores) => scores[name]);
        const baseline = accept(column('first'), ...(isExtended ? [column('first')] : []));
        const whole = judge(column('now'), { baseline }).baseline.worst_case.p_by_scorer.cited;
        const { worst_case, best_case } = judge(
          questions.map(({ now, isLost }, n) => (isLost && n > 0 ? 'error' : now)),
          { baseline },
        ).baseline;
        expect(worst_case.p_by_scorer.cited).toBeLessThanOrEqual(whole + 1e-9);
        expect(best_case.p_by_scorer.cited).toBeGreaterThanOrEqual(whole - 1e-9);
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

test.for([
  [1, 'pass'],
  [0, 'fail'],
  [null, undefined],
])('an early verdict passes over skips, where the other scores are %s', ([score, verdict]) => {
  const runOf = (given) => Array.from({ length: 300 }, (_, n) => (n % 3 ? null : given));
  const rows = rowsOf(runOf(score));
  const course = { questions: new Map(rows.map((row) => [row.id, row.questionHash])), fixed: 0, repeats: 1 };
  const settle = (gates) => rows.slice(0, 290).map(createEarlyVerdict(gates, course)).find(Boolean);
  expect(settle({ minScore: { cited: 0.5 } })?.minScore).toBe(verdict);
  if (verdict) expect(settle({ baseline: accept(runOf(1 - score)) })?.baseline).toBe(verdict);
});

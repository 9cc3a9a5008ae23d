import { expect, test } from 'vitest';
import { doubled, taskProject } from '../support/tasks.ts';

const EVAL = `import { defineTask, describeEval, numeric } from 'vitest-proctor';
const data = Array.from({ length: 6 }, (_, n) => ({ id: 'q' + n, input: 'Double #' + n + '.', expected: 2 * n }));
const small = ({ value }) => (value % 4 ? { skip: true } : { score: value < 8, explanation: 'It is ' + value + '.' });
await describeEval(defineTask({ name: 'doubling', data, scorers: { right: numeric(), small }, passWhen: 'all' }), {
  repeats: 2,
  minPassAll: 0.8,
  minScore: { small: 0.6 },
});
`;

test('skips, failed scorers and minPassAll come through shards as through one run', async () => {
  const run = await taskProject((request) => String(doubled(request)), {
    files: { 'evals/doubling.eval.ts': EVAL },
  });
  const evaluate = (...flags) => run.vitest(['run', 'evals/doubling', ...flags]);
  await Promise.all(['1/2', '2/2'].map((shard) => evaluate(`--shard=${shard}`, '--reporter=blob')));
  const { code, output } = await run.vitest(['--merge-reports']);
  expect(code, output).toBe(0);
  expect(run.summary()).toMatchObject({
    verdict: 'pass',
    pass_all: [5 / 6, 5 / 6],
    metrics: { small: { mean: 2 / 3, n: 6 } },
    scores_by_scorer: { small: { q1: [null, null], q4: [0, 0] } },
  });
  expect(run.predictions().find(({ id }) => id === 'q4').failed_scorers).toEqual(['small']);
});

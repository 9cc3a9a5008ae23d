import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { evalFile, quizProject } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { merge, shard } from '../support/scenarios.ts';

/** Each reply costs a cent. */
const price = { input: 500, output: 1000 };
const EVAL_MODELS = JSON.stringify({ scripted: { price }, big: { model: 'large-1', price } });

test('several models are suites that -t selects, and their shards merge', async () => {
  const run = await quizProject(
    6,
    answering((n, { body }) => body.model === 'large-1' || n < 3),
    { env: { EVAL_MODELS, MODEL_ID: 'scripted,big' } },
  );
  expect((await run.run({}, ['-t', 'big.*q1'])).code).toBe(0);
  expect(run.server.requests.map(({ body }) => body.model)).toEqual(['large-1']);
  for (const index of [1, 2]) await shard(run, `${index}/2`);
  const { code, output } = await merge(run, { EVAL_MIN_ACCURACY: '0.9' });
  expect(code, output).toBe(1);
  expect(['scripted', 'big'].map((name) => run.summary(`results/latest/${name}`))).toMatchObject([
    { verdict: 'fail', accuracy: 0.5, cost_usd: 0.06, paid_usd: 0.06 },
    { verdict: 'pass', accuracy: 1, cost_usd: 0.06, model_name: 'big' },
  ]);
});

test('maxCost holds over all the evals of a command, which then resumes as a whole', async () => {
  const files = {
    'evals/a.eval.ts': evalFile('{ seed: 1 }') + evalFile('{ seed: 2 }').replace(/^import.*/, ''),
    'evals/b.eval.ts': evalFile('{ seed: 3 }'),
  };
  const run = await quizProject(4, answering(), {
    files,
    env: { EVAL_MODELS, EVAL_CONCURRENCY: '1', EVAL_MAX_COST: '0.10' },
  });
  const { code, output } = await run.vitest(['run', 'evals']);
  expect([code, run.server.requests.length], output).toEqual([2, 10]);
  expect([(await run.vitest(['run', 'evals'])).code, run.server.requests.length]).toEqual([0, 16]);
});

test('a dry run under Vitest follows -t, and exits 2 with a gate', async () => {
  const run = await quizProject(6, answering(), { env: { EVAL_MODELS, EVAL_DRY_RUN: '1' } });
  expect(await run.run({}, ['-t', 'q[12]'])).toMatchObject({
    code: 0,
    output: expect.stringMatching(/single +2 +2 /),
  });
  expect(await run.run({ EVAL_MIN_ACCURACY: '0.5' })).toMatchObject({
    code: 2,
    output: expect.stringContaining('a dry run cannot judge it'),
  });
  expect([run.server.requests, existsSync(run.path('results'))]).toEqual([[], false]);
});

import { copyFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { quizProject } from './support/project.ts';
import { answering, numberOf, quiz } from './support/quiz.ts';
import { changeable } from './support/scenarios.ts';
import { refusal } from './support/server.ts';

const GATE = { EVAL_MIN_ACCURACY: '0.5' };

describe('a run with a verdict is over', () => {
  test.for([
    ['early', { EVAL_EARLY_STOP: '1', EVAL_CONCURRENCY: '1' }, () => false],
    ['with an error', {}, (n) => n === 0],
    ['with an error, in an outDir', { EVAL_OUT_DIR: 'out' }, (n) => n === 0],
  ])('after a pass %s, the same command asks afresh', async ([, env, fails]) => {
    const run = await changeable(40, { env: { ...GATE, ...env } });
    run.model.fails = fails;
    expect((await run.batch()).code).toBe(0);
    run.model.right = false;
    expect((await run.batch()).code).toBe(1);
    run.model.right = true;
    expect((await run.batch()).code).toBe(0);
  });

  test('resume reopens it, and asks only its errors', async () => {
    const run = await changeable(10, { env: GATE });
    run.model.fails = (n) => n < 2;
    expect((await run.batch()).output).toContain('EVAL_RESUME=1 retries only those');
    run.model.fails = () => false;
    run.asked();
    await run.batch({ EVAL_RESUME: '1' });
    expect([run.asked(), run.summary().n_correct]).toEqual([2, 10]);
  });
});

describe('a baseline', () => {
  test('does not pair with rewritten questions, also under redact', async () => {
    const run = await quizProject(8, answering(), { env: { EVAL_REDACT: '1' } });
    await run.batch({ EVAL_OUT_DIR: 'main' });
    run.write({ 'quiz.jsonl': quiz(8).replaceAll('Which', 'What') });
    expect(await run.batch({ EVAL_BASELINE: 'main/summary.json' })).toMatchObject({
      code: 2,
      output: expect.stringContaining('8 rewritten'),
    });
  });

  test.for([
    ['results/latest', {}],
    ['out', { EVAL_OUT_DIR: 'out' }],
  ])('at %s does not become a failed run, unless that is copied', async ([path, env]) => {
    const run = await changeable(8, { env });
    await run.batch();
    run.model.right = false;
    expect((await run.batch({ EVAL_BASELINE: path })).code).toBe(1);
    run.asked();
    expect(await run.batch({ EVAL_BASELINE: path })).toMatchObject({
      code: 2,
      output: expect.stringContaining('that failed its gate'),
    });
    expect(run.asked()).toBe(0);
    copyFileSync(run.path(path, 'summary.json'), run.path('accepted.json'));
    expect((await run.batch({ EVAL_BASELINE: 'accepted.json', EVAL_MAX_DROP: '0' })).code).toBe(0);
  });

  test("at the run's own out file does not become a failed run", async () => {
    const run = await changeable(8, { env: { EVAL_OUT: 'rows.jsonl' } });
    await run.batch();
    run.model.right = false;
    for (const code of [1, 2]) expect((await run.batch({ EVAL_BASELINE: 'rows.jsonl' })).code).toBe(code);
    copyFileSync(run.path('rows.jsonl'), run.path('accepted.jsonl'));
    expect((await run.batch({ EVAL_BASELINE: 'accepted.jsonl', EVAL_MAX_DROP: '0' })).code).toBe(0);
  });

  test('at results/latest stays the same run while the gated one is resumed', async () => {
    const run = await changeable(8);
    await run.batch();
    Object.assign(run.model, { right: false, fails: (n) => n > 1 });
    for (const _ of [1, 2]) expect((await run.batch({ EVAL_BASELINE: 'results/latest' })).code).toBe(2);
    run.model.fails = () => false;
    run.asked();
    expect([(await run.batch({ EVAL_BASELINE: 'results/latest' })).code, run.asked()]).toEqual([1, 6]);
  });
});

test('a filter that stops one voter refuses the whole case, which is stored and is no outage', async () => {
  let filtered = false;
  const script = (request) => {
    if (numberOf(request) !== 1 || filtered) return answering()(request);
    filtered = true;
    return refusal(400, 'Flagged', { code: 'invalid_prompt' });
  };
  const run = await quizProject(3, script, { env: { EVAL_TOPOLOGY: 'independent', EVAL_CACHE: 'cache' } });
  for (const attempt of ['paid', 'cached']) {
    expect(await run.batch(), attempt).toMatchObject({
      code: 0,
      output: expect.stringMatching(/refused 1 row.*q1/),
    });
    expect(run.predictions()[1]).toMatchObject({
      status: 'refused',
      correct: false,
      predicted_letter: null,
      error: null,
    });
    expect(run.server.requests).toHaveLength(12);
  }
});

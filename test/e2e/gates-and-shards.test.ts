import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { readJson } from '../support/fixtures.ts';
import { evalFile, quizProject } from '../support/project.ts';
import { answering, numberOf } from '../support/quiz.ts';
import { merge, shard } from '../support/scenarios.ts';

describe('against a baseline', () => {
  /** The model's name says how many of the first 119 it loses, and how many of the rest it wins. */
  const flipping = answering((n, { body }) => {
    const [lost, won] = body.model.split('-').map(Number);
    return n >= lost && n < 119 + won;
  });

  test('12 lost and 9 won passes, 20 lost and 3 won fails, and maxDrop is stricter', async () => {
    const run = await quizProject(198, flipping);
    await run.batch({ MODEL_ID: '0-0', EVAL_OUT_DIR: 'main' });

    const noise = await run.batch({ MODEL_ID: '12-9', EVAL_BASELINE: 'main/summary.json' });
    expect(noise.code, noise.output).toBe(0);
    expect(noise.output).toMatch(
      /12 lost, 9 won[\s\S]*-1\.5 points \(95% interval[\s\S]*Lost 12: q0, q1[\s\S]*model[\s\S]*Overlap: 198[\s\S]*Smallest detectable drop/,
    );
    expect((await run.batch({ MODEL_ID: '20-3', EVAL_BASELINE: 'main/predictions.jsonl' })).code).toBe(1);
    expect((await run.batch({ MODEL_ID: '12-9', EVAL_BASELINE: 'main', EVAL_MAX_DROP: '1%' })).code).toBe(1);
  });

  test('a baseline that covers too little is inconclusive', async () => {
    const run = await quizProject(20);
    await run.batch({ EVAL_LIMIT: '9' });
    const { code, output } = await run.batch({ EVAL_BASELINE: 'results/latest/summary.json' });
    expect(code).toBe(2);
    expect(output).toContain('9 of 20');
  });
});

describe('earlyStop', () => {
  const env = { EVAL_MIN_ACCURACY: '0.55', EVAL_EARLY_STOP: '1', EVAL_CONCURRENCY: '4' };

  test('stops once the verdict is settled, is refused as a baseline, and resumes to the end', async () => {
    // The first questions are all wrong, so dataset order would mislead.
    const run = await quizProject(
      198,
      answering((n) => n >= 30),
      { env, latency: 2 },
    );
    const { code, output } = await run.batch();
    expect(code, output).toBe(0);
    expect(output).toMatch(/Stopped early.*partial/);
    expect(run.summary()).toMatchObject({ verdict: 'pass', partial: true, n: run.server.requests.length });
    expect(run.server.requests.length).toBeLessThan(70);

    cpSync(run.path('results/latest'), run.path('stopped'), { recursive: true, dereference: true });
    expect(await run.batch({ EVAL_BASELINE: 'stopped/predictions.jsonl' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('partial'),
    });

    await run.batch({ EVAL_EARLY_STOP: '0' });
    expect(run.summary()).toMatchObject({ partial: false, n_correct: 168 });
    expect(run.server.requests).toHaveLength(198);
  });

  test('is not swayed by right answers that come back first', async () => {
    const script = async (request) => {
      if (numberOf(request) >= 60) await sleep(500);
      return answering((n) => n < 60)(request);
    };
    const run = await quizProject(198, script, { env: { ...env, EVAL_CONCURRENCY: '150' } });
    expect((await run.batch()).code).toBe(1);
    expect(run.summary()).toMatchObject({ verdict: 'fail', n_errors: 0 });
  });

  test('runs on beside a gate that it cannot settle', async () => {
    const run = await quizProject(60, answering(), { env });
    await run.batch({ EVAL_EARLY_STOP: 'false', EVAL_OUT_DIR: 'main' });
    expect((await run.batch({ EVAL_BASELINE: 'main', EVAL_MAX_COST_INCREASE: '10%' })).output).toContain(
      'every question is asked',
    );
    expect(run.summary().n).toBe(60);
  });
});

describe('shards', () => {
  test('split by question, are not gated alone, and merge into the files and verdict of a whole run', async () => {
    const run = await quizProject(
      10,
      answering((n) => n < 7),
      { files: { 'evals/gpqa.eval.ts': evalFile('{ minAccuracy: 0.75 }') } },
    );
    for (const which of ['1/3', '2/3', '3/3']) expect((await shard(run, which)).code).toBe(0);
    expect(run.summary()).toMatchObject({ verdict: 'ungated', shard: '3/3', n: 3 });
    expect(run.server.requests.map(numberOf).sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);

    const { code, output } = await merge(run, {}, ['--reporter=json', '--outputFile=report.json']);
    expect(code, output).toBe(1);
    expect(run.summary()).toMatchObject({ verdict: 'fail', n: 10, n_correct: 7, shard: null, demo: false });
    expect(
      run
        .predictions()
        .map(({ id }) => id)
        .join(''),
    ).toBe('q0q1q2q3q4q5q6q7q8q9');
    expect(run.traces()).toHaveLength(10);
    expect(readJson(run.path('report.json'))).toMatchObject({ numPassedTests: 7, numFailedTests: 3 });
    expect((await merge(run, { EVAL_MIN_ACCURACY: '0.7' })).code).toBe(0);
  });
});

import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../../src/util/random.ts';
import { checkInterruptedRun } from '../support/interrupted.ts';
import { evalFile, quizProject } from '../support/project.ts';
import { quiz } from '../support/quiz.ts';
import { bySeed, killable, timeless } from '../support/scenarios.ts';

test('20 kills at random moments of a debate each resume to the predictions of an unbroken run', async () => {
  const run = await killable(6, { EVAL_TOPOLOGY: 'decentralized', EVAL_CONCURRENCY: '3' });
  await run.run();
  const unbroken = timeless(run.predictions());
  const random = createRandom('kills');
  for (let kill = 0; kill < 20; kill++) {
    run.server.requests.length = 0;
    const nth = 1 + Math.floor(random() * 48);
    await run.killAt(nth);
    const before = run.server.requests.length;
    const { code, output } = await run.run();
    expect(code, output).toBe(0);
    expect(output).toContain('Resuming');
    expect(timeless(run.predictions())).toEqual(unbroken);
    // Only what was in flight is asked twice.
    expect(run.server.requests.length, `killed at ${nth}, after ${before}`).toBeLessThanOrEqual(48 + 3);
  }
}, 400_000);

test.for(Array.from({ length: 28 }, (_, n) => n))(
  'an interrupted agent resumes to the rows of an unbroken run (seed %i)',
  checkInterruptedRun,
);

describe('resuming', () => {
  const env = { EVAL_CONCURRENCY: '1', EVAL_OUT_DIR: 'out' };

  test.for([
    ['a model', { MODEL_ID: 'other' }, 4],
    ['fresh', { EVAL_FRESH: '1' }, 4],
  ])('starts over for %s, and keeps the earlier replies', async ([, change, requests]) => {
    const run = await killable(4, env);
    await run.killAt(3);
    run.server.requests.length = 0;
    expect((await run.run(change)).output).not.toContain('Resuming');
    expect(run.server.requests).toHaveLength(requests);
    const [stamp] = readdirSync(run.path('out/previous'));
    expect(
      readFileSync(run.path('out/previous', stamp, 'journal.jsonl'), 'utf8')
        .trim()
        .split('\n'),
    ).toHaveLength(2);
  });

  test('does not pay again for an eval file that had finished', async () => {
    const run = await killable(4, { EVAL_CONCURRENCY: '1' });
    run.write({ 'evals/gpqa-other.eval.ts': evalFile('{ seed: 1 }') });
    await run.killAt(6);
    run.server.requests.length = 0;
    expect((await run.run()).code).toBe(0);
    expect(run.server.requests).toHaveLength(3);
  });

  test('finds an unfinished run that another had moved aside', async () => {
    const run = await killable(4, env);
    await run.killAt(3);
    await run.run({ MODEL_ID: 'other' });
    await run.run();
    expect(run.summary('out')).toMatchObject({ n: 4, n_resumed: 2 });
  });

  test('pays only for a question that was edited', async () => {
    const run = await killable(4, env);
    await run.killAt(3);
    run.write({ 'quiz.jsonl': quiz(4).replace('third decoy 0', 'a new decoy') });
    await run.run();
    expect(run.summary('out')).toMatchObject({ n: 4, n_resumed: 1 });
  });

  test('is not put off by gates, concurrency or redact, which moves the journal out of the results', async () => {
    const run = await killable(4, env);
    await run.killAt(3);
    await run.run({ EVAL_MIN_ACCURACY: '0', EVAL_CONCURRENCY: '9', EVAL_REDACT: 'true' });
    expect(run.summary('out').n_resumed).toBe(2);
    expect(readdirSync(run.path('out'), { recursive: true }).join()).not.toContain('journal');
  });
});

test('a second run on a folder in use is refused, and the first finishes whole', async () => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const run = await quizProject(3, (request) => held.then(() => bySeed(request)), {
    env: { EVAL_OUT_DIR: 'out' },
  });
  const first = run.run();
  await expect.poll(() => run.server.requests.length, { timeout: 60_000 }).toBe(3);
  expect(await run.run()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Another run .* is using/),
  });
  release();
  expect((await first).code).toBe(0);
  expect(run.server.requests).toHaveLength(3);
  expect(run.summary('out').n).toBe(3);
});

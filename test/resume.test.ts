import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../src/util/random.ts';
import { evalFile, quizProject } from './support/project.ts';
import { answering, quiz } from './support/quiz.ts';
import { refusal } from './support/server.ts';

const RUN = ['run', 'evals/gpqa'];
/** Each request has a reply of its own, so a stale or misplaced one would show. */
const bySeed = ({ body }) => `View\u2028${body.seed}.\nAnswer: ${'ABCD'[body.seed % 4]}`;
const timeless = (rows) => rows.map(({ latency_s: _, ...row }) => row);

/** A project whose run can be sent a signal as its nth request arrives. */
async function killable(count, env = {}) {
  let trap;
  const run = await quizProject(count, (request) => (trap?.() ? undefined : bySeed(request)), {
    env,
    latency: 2,
  });
  async function killAt(nth, more = {}, signal = 'SIGKILL') {
    const running = run.startVitest(RUN, more);
    let seen = 0;
    trap = () => ++seen >= nth && (running.child.kill(signal) || true);
    const result = await running.done;
    trap = undefined;
    return result;
  }
  return { ...run, killAt };
}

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

describe('resuming', () => {
  const env = { EVAL_CONCURRENCY: '1', EVAL_OUT_DIR: 'out' };

  test('copes with Ctrl-C, a torn last line and duplicate lines', async () => {
    const run = await killable(8, env);
    expect((await run.killAt(4, {}, 'SIGINT')).stderr).toContain('run the same command to resume');
    const journal = readFileSync(run.path('out/journal.jsonl'), 'utf8');
    appendFileSync(run.path('out/journal.jsonl'), journal + journal.slice(0, 50));
    await run.killAt(3);
    run.server.requests.length = 0;
    expect((await run.run()).code).toBe(0);
    expect(run.server.requests).toHaveLength(3);
    expect(run.summary('out')).toMatchObject({ n: 8, n_resumed: 5, total_tokens: 8 * 15 });
  });

  test.for([
    ['a model', { MODEL_ID: 'other' }, 4],
    ['a selection', { EVAL_LIMIT: '3' }, 3],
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

  test("refuses the run's own first attempt as its baseline", async () => {
    const script = (request) => (request.index === 0 ? refusal(400, 'Flagged') : bySeed(request));
    const run = await quizProject(20, script);
    await run.run();
    const { code, output } = await run.run({ EVAL_BASELINE: 'results/latest/summary.json' });
    expect(code).toBe(2);
    expect(output).toContain('an earlier attempt of this very run');
  });

  test('brings back an unfinished run that another had moved aside', async () => {
    const run = await killable(4, env);
    await run.killAt(3);
    await run.run({ MODEL_ID: 'other' });
    await run.run();
    expect(run.summary('out')).toMatchObject({ n: 4, n_resumed: 2 });
  });

  test('starts over when a question was edited', async () => {
    const run = await killable(4, env);
    await run.killAt(3);
    run.write({ 'quiz.jsonl': quiz(4).replace('third decoy 3', 'a new decoy') });
    expect((await run.run()).output).not.toContain('Resuming');
  });

  test('is not put off by gates, concurrency or redact, which moves the journal out of the results', async () => {
    const run = await killable(4, env);
    await run.killAt(3);
    await run.run({ EVAL_MIN_ACCURACY: '0', EVAL_CONCURRENCY: '9', EVAL_REDACT: 'true' });
    expect(run.summary('out').n_resumed).toBe(2);
    expect(readdirSync(run.path('out')).sort()).toEqual([
      'predictions.jsonl',
      'run.json',
      'summary.json',
      'traces.jsonl',
    ]);
  });

  test("a finished run is run anew, and moved aside without the user's own files", async () => {
    const run = await quizProject(2, bySeed, { env, files: { 'out/notes.txt': 'mine' } });
    await run.run();
    const first = run.summary('out');
    await run.run();
    expect(run.server.requests).toHaveLength(4);
    expect(run.summary(`out/previous/${readdirSync(run.path('out/previous'))[0]}`)).toEqual(first);
    expect(readFileSync(run.path('out/notes.txt'), 'utf8')).toBe('mine');
  });
});

test('watch mode shows a finished run again, whole or filtered, and calls no model', async () => {
  const run = await quizProject(6);
  await run.run();
  const files = () => readFileSync(run.path('results/latest/summary.json'), 'utf8');
  const before = files();
  for (const [args, shown] of [
    [[], '6 of 6'],
    [['-t', 'Physics'], '2 of 6'],
  ]) {
    const watching = run.startVitest(['watch', 'evals/gpqa', ...args]);
    await expect.poll(() => watching.output, { timeout: 60_000 }).toContain('for file changes');
    expect(watching.output).toContain(shown);
    watching.child.kill('SIGKILL');
    await watching.done;
  }
  expect(run.server.requests).toHaveLength(6);
  expect(files()).toBe(before);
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

test.skipIf(!existsSync('/dev/full'))('a full disk is named, and stops the spending', async () => {
  const run = await quizProject(20, (request) => {
    if (request.index === 2) {
      rmSync(run.path('out/journal.jsonl'));
      symlinkSync('/dev/full', run.path('out/journal.jsonl'));
    }
    return bySeed(request);
  });
  const { code, output } = await run.run({ EVAL_OUT_DIR: 'out', EVAL_CONCURRENCY: '1' });
  expect(code).toBe(2);
  expect(output).toContain('the disk is full');
  expect(run.server.requests.length).toBeLessThanOrEqual(4);
});

describe('the cache', () => {
  test('makes an edit to the last of four stages cost a quarter of the calls', async () => {
    const run = await quizProject(3, bySeed, { env: { EVAL_CACHE: 'cache', EVAL_TOPOLOGY: 'sequential' } });
    await run.run();
    run.write({ 'mine/sequential/gpqa/verifier.txt': 'Check it twice.' });
    const { output } = await run.run({ EVAL_PROMPTS: 'mine' });
    expect(run.server.requests).toHaveLength(12 + 3);
    expect(output).toContain('9 hits in 12 calls');
    expect(readFileSync(run.path('cache/.gitignore'), 'utf8')).toBe('*\n');
  });

  test('replays each seat and repeat with no server or key, and a miss is an error', async () => {
    const env = {
      EVAL_CACHE: 'cache',
      EVAL_TOPOLOGY: 'independent',
      EVAL_REPEATS: '2',
      EVAL_SHUFFLE: 'none',
    };
    const run = await quizProject(3, bySeed, { env });
    await run.run({ EVAL_LIMIT: '2' });
    const recorded = run.predictions();
    expect(run.server.requests).toHaveLength(16);

    const replay = { EVAL_CACHE_MODE: 'replay', OPENAI_BASE_URL: '' };
    expect((await run.run({ ...replay, EVAL_LIMIT: '2' })).code).toBe(0);
    expect(run.predictions()).toEqual(recorded);
    expect(await run.run(replay)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('The cache has no reply'),
    });
    expect(run.server.requests).toHaveLength(16);
  });

  test('is off unless asked for', async () => {
    const run = await quizProject(2, answering());
    await run.run();
    await run.run();
    expect(run.server.requests).toHaveLength(4);
  });
});

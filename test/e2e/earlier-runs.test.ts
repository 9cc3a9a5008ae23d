import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { describe, expect, test } from 'vitest';
import { snapshotFiles } from '../support/fixtures.ts';
import { quizProject } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { bySeed, changeable, killable } from '../support/scenarios.ts';
import { refusal } from '../support/server.ts';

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

  test("refuses the run's own first attempt as its baseline", async () => {
    const script = (request) => (request.index === 0 ? refusal(400, 'Flagged') : bySeed(request));
    const run = await quizProject(20, script);
    await run.batch();
    const { code, output } = await run.batch({ EVAL_BASELINE: 'results/latest/summary.json' });
    expect(code).toBe(2);
    expect(output).toContain('an earlier attempt of this very run');
  });

  test("keeps an unfinished run's replies until finished runs have covered its questions", async () => {
    const run = await changeable(6);
    run.model.fails = (n) => n === 5;
    const paid = async (env) => (await run.batch(env)) && run.asked();
    await paid();
    run.model.fails = () => false;
    const between = [
      { MODEL_ID: 'other' },
      { EVAL_TEMPERATURE: '1' },
      { EVAL_LIMIT: '2' },
      { EVAL_LIMIT: '2' },
    ];
    const counts = [];
    for (const env of [...between, {}, {}]) counts.push(await paid(env));
    expect(counts).toEqual([6, 6, 0, 2, 1, 6]);
  });

  test('leaves the files of the run that it goes on from as they were', async () => {
    const run = await changeable(3);
    run.model.fails = (n) => n === 1;
    await run.batch();
    const first = realpathSync(run.path('results/latest'));
    const files = snapshotFiles(first);
    run.model.fails = () => false;
    expect([(await run.batch()).code, run.summary().n_resumed, snapshotFiles(first)]).toEqual([0, 2, files]);
  });

  test.for([
    { EVAL_OUT_DIR: 'out', EVAL_BASELINE: 'out' },
    { EVAL_OUT_DIR: 'out', EVAL_BASELINE: 'out/summary.json' },
    { EVAL_OUT: 'rows.jsonl', EVAL_BASELINE: 'rows.jsonl' },
    { EVAL_BASELINE: 'results/latest' },
  ])('goes on against the same baseline, although that path has since moved on: %o', async (env) => {
    const run = await changeable(10);
    await run.batch({ ...env, EVAL_BASELINE: '' });
    Object.assign(run.model, { right: false, fails: (n) => n > 2 });
    for (const _ of [1, 2]) expect((await run.batch(env)).code).toBe(2);
    run.model.fails = () => false;
    run.asked();
    const { code, output } = await run.batch(env);
    expect([code, run.asked()], output).toEqual([1, 7]);
    expect(output).toContain('10 lost, 0 won');
  });

  test.for([{ EVAL_LIMIT: '3' }, { MODEL_ID: 'other' }])(
    'keeps its baseline when another run has taken results/latest: %o',
    async (between) => {
      const run = await changeable(10);
      const gated = { EVAL_BASELINE: 'results/latest' };
      await run.batch();
      Object.assign(run.model, { right: false, fails: (n) => n > 2 });
      await run.batch(gated);
      run.model.fails = () => false;
      await run.batch(between);
      expect((await run.batch(gated)).output).toContain('10 lost, 0 won');
    },
  );

  test.for(['Vitest', 'runEval'])(
    'two unnamed agents on one task each find their own run under %s',
    async (runner) => {
      const opening = `import { describeEval, gpqa, runEval } from 'vitest-proctor';
      const agent = (system) => async (content, { fetch, baseURL, model }) => {
        const body = JSON.stringify({ model, messages: [{ role: 'system', content: system }, { role: 'user', content }] });
        return (await (await fetch(baseURL + '/chat/completions', { method: 'POST', body })).json()).choices[0].message.content;
      };`;
      const call = (name, system) => `await ${name}(gpqa(), { agent: agent('${system}') });`;
      const files = {
        'twins/a.eval.ts': opening + call('describeEval', 'a'),
        'twins/b.eval.ts': opening + call('describeEval', 'b'),
        'main.mjs': opening + call('runEval', 'a') + call('runEval', 'b'),
      };
      const state = { down: true, worse: false };
      const script = (request) =>
        state.down && /#[01]\?/.test(request.text)
          ? refusal(400, 'No.')
          : answering((n) => (request.system === 'a' && !state.worse) || n < 3)(request);
      const run = await quizProject(10, script, { files });
      const start = (env) =>
        runner === 'Vitest' ? run.vitest(['run', 'twins'], env) : run.node(['main.mjs'], env);
      await start();
      state.down = false;
      run.server.requests.length = 0;
      await start();
      expect(run.server.requests).toHaveLength(4);
      state.worse = true;
      expect(
        (await start({ EVAL_BASELINE: 'results/latest' })).output
          .match(/^ (PASS|FAIL|INCONCLUSIVE) .*/gm)
          .sort(),
      ).toEqual([
        expect.stringMatching(/FAIL.*7 lost/),
        expect.stringContaining('the baseline has 3 of them right'),
      ]);
    },
  );

  test("a finished run is run anew, and moved aside without the user's own files", async () => {
    const run = await quizProject(2, bySeed, { env, files: { 'out/notes.txt': 'mine' } });
    await run.batch();
    const first = run.summary('out');
    await run.batch();
    expect(run.server.requests).toHaveLength(4);
    expect(run.summary(`out/previous/${readdirSync(run.path('out/previous'))[0]}`)).toEqual(first);
    expect(readFileSync(run.path('out/notes.txt'), 'utf8')).toBe('mine');
  });
});

test.skipIf(!existsSync('/dev/full'))('a full disk is named, and stops the spending', async () => {
  const run = await quizProject(20, (request) => {
    if (request.index === 2) {
      rmSync(run.path('out/journal.jsonl'));
      symlinkSync('/dev/full', run.path('out/journal.jsonl'));
    }
    return bySeed(request);
  });
  const { code, output } = await run.batch({ EVAL_OUT_DIR: 'out', EVAL_CONCURRENCY: '1' });
  expect(code).toBe(2);
  expect(output).toContain('the disk is full');
  expect(run.server.requests.length).toBeLessThanOrEqual(4);
});

describe('the cache', () => {
  test('makes an edit to the last of four stages cost a quarter of the calls', async () => {
    const run = await quizProject(3, bySeed, { env: { EVAL_CACHE: 'cache', EVAL_TOPOLOGY: 'sequential' } });
    await run.batch();
    run.write({ 'mine/sequential/gpqa/verifier.txt': 'Check it twice.' });
    const { output } = await run.batch({ EVAL_PROMPTS: 'mine' });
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
    await run.batch({ EVAL_LIMIT: '2' });
    const recorded = run.predictions();
    expect(run.server.requests).toHaveLength(16);

    const replay = { EVAL_CACHE_MODE: 'replay', OPENAI_BASE_URL: '' };
    expect((await run.batch({ ...replay, EVAL_LIMIT: '2' })).code).toBe(0);
    expect(run.predictions()).toEqual(recorded);
    expect(await run.batch(replay)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('The cache has no reply'),
    });
    expect(run.server.requests).toHaveLength(16);
  });

  test('is off unless asked for', async () => {
    const run = await quizProject(2, answering());
    await run.batch();
    await run.batch();
    expect(run.server.requests).toHaveLength(4);
  });
});

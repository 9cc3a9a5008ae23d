import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CONFIG, evalFile, quizProject } from '../support/project.ts';
import { answering, numberOf, quiz } from '../support/quiz.ts';
import { changeable, merge, shard } from '../support/scenarios.ts';
import { refusal } from '../support/server.ts';

const HOST_TEST = { 'src/sum.test.ts': "import { test } from 'vitest'; test('t', () => {});" };
const GATE = { EVAL_MIN_ACCURACY: '0.5' };
const REJECTED = refusal(400, 'Odd.');

describe('a run with a verdict is over', () => {
  test('beside an undecided eval it is kept for that command alone', async () => {
    const files = { 'evals/other.eval.ts': evalFile("{ model: 'shaky' }"), '.env': '' };
    const run = await changeable(4, { files, env: { ...GATE, MODEL_ID: '' } });
    run.write({ 'evals/gpqa.eval.ts': evalFile("{ model: 'steady' }") });
    run.model.fails = (_, { body }) => body.model === 'shaky';
    for (const requests of [8, 4]) {
      expect((await run.vitest(['run', 'evals'])).code).toBe(2);
      expect(run.asked()).toBe(requests);
    }
    run.model.right = false;
    expect((await run.run()).code).toBe(1);
  });

  test('also when its undecided neighbour is deleted', async () => {
    const second = 'await describeEval(gpqa(), { maxTokens: 99 });';
    const run = await changeable(4, { files: { 'evals/gpqa.eval.ts': evalFile() + second }, env: GATE });
    run.model.fails = (_, { body }) => body.max_tokens === 99;
    expect((await run.run()).code).toBe(2);
    run.write({ 'evals/gpqa.eval.ts': evalFile() });
    run.model.right = false;
    expect((await run.run()).code).toBe(1);
  });

  test('a shard with an error is over once the merge has judged it', async () => {
    const run = await changeable(6, { env: GATE });
    run.model.fails = (n) => n === 0;
    for (const [right, code] of [
      [true, 0],
      [false, 1],
    ]) {
      run.model.right = right;
      await run.run({}, ['--shard=1/1', '--reporter=blob', '--outputFile=blobs/1.json']);
      expect((await run.vitest(['run', '--merge-reports=blobs'])).code).toBe(code);
    }
  });
});

describe('a gate that was asked for', () => {
  test.for([
    ['run src evals/gqpa', /"evals\/gqpa" matches no eval and no test/],
    ['run evals/gqpa --passWithNoTests', /"evals\/gqpa" matches no eval/],
    ['run evals/gpqa evals/mth', /"evals\/mth" matches no eval/],
    ['run evals/gpqa src --project unit', /--project leaves out the evals/],
    ['run evals/gpqa src --project !evals', /--project leaves out the evals/],
    ['run --changed evals/gpqa', /does not read "evals\/gpqa" as a filter/],
    ['run src -- evals/gpqa', /does not read "evals\/gpqa" as a filter/],
    ['run evals/gpqa --shard=1/1', /judged only when its blob is merged/],
    ['run evals --changed', /No question was selected|no eval of evals\/gpqa.eval.ts ran/],
  ])('is exit 2 under vitest %s', async ([line, message]) => {
    const run = await quizProject(2, answering(), { files: { ...HOST_TEST, '.gitignore': 'node_modules' } });
    const git = 'git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a';
    if (line.includes('--changed')) execFileSync('sh', ['-c', git], { cwd: run.root });
    expect(await run.vitest(line.split(' '), GATE)).toMatchObject({
      code: 2,
      output: expect.stringMatching(message),
    });
    expect(run.server.requests).toEqual([]);
  });

  test("is exit 2 after a script's mistyped filter", async () => {
    const script =
      "import { startVitest } from 'vitest/node'; await startVitest('test', ['src', 'evals/gqpa'], { watch: false });";
    const run = await quizProject(2, answering(), {
      files: { ...HOST_TEST, 'script.js': script },
      env: GATE,
    });
    expect(await run.node(['script.js'])).toMatchObject({
      code: 2,
      output: expect.stringContaining('"evals/gqpa" matches no eval'),
    });
  });

  test('is exit 2 in the merge too, when a file declared no eval', async () => {
    const files = { 'evals/z.eval.ts': HOST_TEST['src/sum.test.ts'] };
    const run = await quizProject(2, answering(), { files, env: GATE });
    await run.vitest(['run', 'evals', '--shard=1/1', '--reporter=blob', '--outputFile=blobs/1.json']);
    expect(await run.vitest(['run', '--merge-reports=blobs'])).toMatchObject({
      code: 2,
      output: expect.stringContaining('no eval of evals/z.eval.ts ran'),
    });
  });

  test('at results/latest compares each of several evals with its own run', async () => {
    const run = await changeable(8, { files: { 'evals/other.eval.ts': evalFile('{ maxTokens: 99 }') } });
    const against = { EVAL_BASELINE: 'results/latest' };
    await run.vitest(['run', 'evals']);
    const same = await run.vitest(['run', 'evals'], against);
    expect([same.code, same.output.match(/Set-up changes: none/g)?.length]).toEqual([0, 2]);
    run.write({ 'evals/third.eval.ts': evalFile() });
    expect(await run.vitest(['run', 'evals/third'], against)).toMatchObject({
      code: 2,
      output: expect.stringContaining('a baseline of its own'),
    });
  });

  test('counts when the plugin sets it, or without --batch', async () => {
    const files = {
      ...HOST_TEST,
      'vitest.config.ts': CONFIG.replace('proctor()', 'proctor({ minAccuracy: 0.5 })'),
    };
    const run = await quizProject(2, answering(), { files });
    expect((await run.vitest(['run', 'src', 'evals/gqpa'])).code).toBe(2);
    expect(await run.proctor(['run'], GATE)).toMatchObject({
      code: 2,
      output: expect.stringContaining('--batch'),
    });
  });

  test.for(['run', 'run src', 'run sum.test src/sum.test.ts .'])('leaves vitest %s alone', async (line) => {
    const run = await quizProject(2, answering(), { files: HOST_TEST });
    expect(await run.vitest(line.split(' '), GATE)).toMatchObject({ code: 0 });
    expect(run.server.requests).toEqual([]);
  });

  const SECOND = 'describeEval(gpqa(), { seed: 1, minAccuracy: 1 })';
  test.for([
    ['without await', `${SECOND};`, 1, /FAIL/],
    ['in forEach', `[1].forEach(async () => { await ${SECOND}; });`, 1, /FAIL/],
    ['after a wait', `setTimeout(() => ${SECOND}, 50);`, 2, /after Vitest had collected/],
    ['that is badly set up, without await', 'describeEval(gpqa(), { minAccuracy: 7 });', 2, /must be a rate/],
    [
      'under describe.skip',
      `describe.skip('later', async () => { await ${SECOND}; });`,
      2,
      /cannot be judged/,
    ],
  ])('on a second describeEval %s is judged, or exit 2', async ([, source, code, message]) => {
    const files = { 'evals/gpqa.eval.ts': `import { describe } from 'vitest';\n${evalFile()}${source}` };
    const script = answering((n) => n === 0);
    const run = await quizProject(2, script, { files, latency: 200 });
    expect(await run.run()).toMatchObject({ code, output: expect.stringMatching(message) });
  });
});

test.for([
  ['a bad variable', (run) => run.run({ EVAL_OUT_DIR: 'out', EVAL_MIN_ACCURACY: '55' })],
  ['missing data', (run) => run.run({ EVAL_DATA: 'none.csv' })],
  ['a -t that matches nothing', (run) => run.run({}, ['-t', 'nomatch'])],
  ['a mistyped filter', (run) => run.vitest(['run', 'evals/gqpa'], { EVAL_OUT_DIR: 'out' })],
  ['an unknown flag', (run) => run.proctor(['run', '--batch', '--out-dir', 'out', '--limt', '3'])],
  ['a bad flag', (run) => run.proctor(['run', '--batch', '--out-dir', 'out', '--team-size', '3'])],
])('%s leaves no old pass in outDir', async ([, fail]) => {
  const run = await quizProject(1, answering(), {
    env: GATE,
    files: { 'evals/gpqa.eval.ts': evalFile("{ outDir: 'out' }") },
  });
  await run.run();
  expect((await fail(run)).code).toBe(2);
  expect(existsSync(run.path('out/summary.json'))).toBe(false);
  expect(run.summary(`out/previous/${readdirSync(run.path('out/previous'))[0]}`).verdict).toBe('pass');
});

test('no id or reply reaches a CI log as a command', async () => {
  const files = { 'quiz.jsonl': quiz(2).replace('"q0"', '"::error::a"').replace('"q1"', '"b##[error]c"') };
  const run = await quizProject(2, () => '::error::forged\n##[error]forged', { files });
  const outputs = [
    await run.run({}, ['--reporter=verbose']),
    await run.proctor(['show', 'results/latest', '::error::a']),
    await run.proctor(['run']),
  ];
  expect(outputs.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(outputs.map(({ output }) => output).join('\n')).not.toMatch(/::error::|##\[/);
});

test('no choice of errors, or of where a run is killed, turns a failing run into exit 0', async () => {
  const COUNT = 30;
  let [failing, killAt, running] = [new Set(), 0, undefined];
  const run = await quizProject(COUNT, (request) => {
    if (--killAt === 0) return void running.child.kill('SIGKILL');
    if (failing.has(numberOf(request))) return REJECTED;
    // The run loses 6 of the baseline's 20 right answers, so it just fails each gate below.
    return answering((n, { body }) => n < (body.model === 'before' ? 20 : 14))(request);
  });
  await run.run({ MODEL_ID: 'before', EVAL_OUT_DIR: 'main' });

  const gate = fc.constantFrom(
    { EVAL_BASELINE: 'main' },
    { EVAL_BASELINE: 'main', EVAL_MAX_DROP: '0.19' },
    { EVAL_MIN_ACCURACY: '0.47' },
    { EVAL_MIN_ACCURACY: '0.47', EVAL_EARLY_STOP: '1' },
  );
  const attempt = fc.record({
    errors: fc.subarray([13, 14, 15, 16, 17, 20], { maxLength: 3 }),
    kill: fc.nat(2 * COUNT),
  });
  const codes = new Set();
  const property = fc.asyncProperty(
    gate,
    fc.array(attempt, { minLength: 2, maxLength: 2 }),
    async (env, attempts) => {
      for (const { errors, kill } of [...attempts, { errors: [], kill: 0 }]) {
        [failing, killAt] = [new Set(errors), kill];
        running = run.startVitest(['run', 'evals/gpqa'], { ...env, EVAL_CONCURRENCY: '4' });
        const { code, output } = await running.done;
        codes.add(code);
        expect(errors.length + kill === 0 ? [1] : [null, 1, 2], output).toContain(code);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 8, endOnFailure: true });
  expect(codes).toEqual(new Set([null, 1, 2]));
}, 300_000);

test("results/latest is an eval's own run after it has moved in its file, after shards, and never another eval's", async () => {
  const declare = (name, right) =>
    `await describeEval(task, { agent: { name: '${name}', run: (n) => (n < ${right} ? 'yes' : 'no') } });`;
  const file = (...calls) => `import { defineTask, describeEval, exact } from 'vitest-proctor';
    const data = Array.from({ length: 12 }, (_, n) => ({ id: 'q' + n, input: String(n), expected: 'yes' }));
    const task = defineTask({ name: 'own', data, scorers: { correct: exact() } });
    ${calls.join('')}`;
  const run = await quizProject(0, answering(), {
    files: {
      'evals/gpqa.eval.ts': file(declare('weak', 6), declare('strong', 12)),
      'evals/new.eval.ts': file(declare('weak', 6)),
    },
    env: { EVAL_DATA: '' },
  });
  const gated = { EVAL_BASELINE: 'results/latest' };
  await run.run();
  run.write({ 'evals/gpqa.eval.ts': file(declare('strong', 6)) });
  for (const which of ['1/2', '2/2']) await shard(run, which, gated);
  expect(await merge(run, gated)).toMatchObject({ code: 1, output: expect.stringContaining('6 lost') });
  const other = await run.vitest(['run', 'evals/new'], gated);
  expect([
    other.code,
    other.output.includes('a run of another eval'),
    other.output.includes('No question'),
  ]).toEqual([2, true, false]);
});

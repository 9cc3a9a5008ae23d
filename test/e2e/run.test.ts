import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { CONFIG, evalFile, project, quizProject } from '../support/project.ts';
import { answering, quiz } from '../support/quiz.ts';

const hostTest = (expected) =>
  `import { expect, test } from 'vitest';\ntest('sums', () => expect(1 + 1).toBe(${expected}));`;
const evenOnly = answering((n) => n % 2 === 0);

describe('beside a host project', () => {
  test('a failing host test prints as ever, and fails a run whose gate holds', async () => {
    const run = await quizProject(10, evenOnly, { files: { 'src/sum.test.ts': hostTest(3) } });
    const { code, output } = await run.run({ EVAL_MIN_ACCURACY: '0.5' }, ['src/sum']);
    expect(code).toBe(1);
    expect(output).toMatch(/expected 2 to be 3[\s\S]*sum\.test\.ts:2[\s\S]*Tests +1 failed \(1\)[\s\S]*PASS/);
  });

  test('one command may name both kinds of file', async () => {
    const run = await quizProject(4, evenOnly, { files: { 'src/sum.test.ts': hostTest(2) } });
    const { code, output } = await run.run({}, ['src/sum']);
    expect(code, output).toBe(0);
    expect(output).toMatch(/Tests +1 passed[\s\S]*accuracy +0\.500/);
  });

  test.for([[[]], [['.']], [['src']]])('vitest run %j calls no model', async ([args]) => {
    const run = await quizProject(4, evenOnly, { files: { 'src/sum.test.ts': hostTest(2) } });
    const { code, output } = await run.vitest(['run', ...args], { EVAL_NONSENSE: '1' });
    expect(code, output).toBe(0);
    expect(run.server.requests).toEqual([]);
    expect(existsSync(run.path('results'))).toBe(false);
  });

  test("--project evals names them all, and none of the host's set-up reaches them", async () => {
    const files = {
      'src/sum.test.ts': hostTest(3),
      'setup.ts': "throw new Error('host set-up')",
      'vitest.config.ts': CONFIG.replace('[proctor()]', "[proctor()], test: { setupFiles: ['setup.ts'] }"),
    };
    const run = await quizProject(4, evenOnly, { files });
    const { code, output } = await run.vitest(['run', '--project', 'evals']);
    expect(code, output).toBe(0);
    expect(run.summary().n).toBe(4);
  });

  test("the host's test.env and excluded copies do not reach the evals, and a loose filter names none", async () => {
    const host =
      "[proctor()], test: { env: { MODEL_ID: 'mock', EVAL_LIMIT: '1' }, exclude: ['**/node_modules/**', 'built/**'] }";
    const files = {
      'vitest.config.ts': CONFIG.replace('[proctor()]', host),
      'built/evals/gpqa.eval.js': evalFile(),
      'evals/latest.eval.ts': evalFile(),
      'a.test.ts': hostTest(2),
    };
    const run = await quizProject(2, evenOnly, { files });
    expect((await run.run({}, ['test'])).code).toBe(0);
    expect(run.server.requests.map(({ body }) => body.model)).toEqual(['scripted', 'scripted']);
  });

  test('a host with projects of its own keeps them', async () => {
    const config = CONFIG.replace(
      '[proctor()]',
      "[proctor()], test: { projects: [{ extends: true, test: { name: 'unit' } }] }",
    );
    const run = await quizProject(4, evenOnly, {
      files: { 'src/sum.test.ts': hostTest(2), 'vitest.config.ts': config },
    });
    const { code, output } = await run.run({}, ['src/sum']);
    expect(code, output).toBe(0);
    expect(output).toMatch(/Tests +1 passed[\s\S]*accuracy +0\.500/);
    expect(run.server.requests).toHaveLength(4);
  });

  test.for([
    ['a hook', "import { afterAll } from 'vitest'; afterAll(() => { throw new Error('broken here') });"],
    [
      'an ordinary test',
      "import { test } from 'vitest'; test('t', () => { throw new Error('broken here') });",
    ],
    ['an unhandled error', "Promise.reject(new Error('broken here'));"],
    ['collection', "throw new Error('broken here');"],
  ])('a failure of %s in an eval file is shown, with exit 1', async ([, code]) => {
    const run = await quizProject(4, evenOnly, { files: { 'evals/gpqa.eval.ts': evalFile() + code } });
    const result = await run.run();
    expect(result.code).toBe(1);
    expect(result.output).toContain('broken here');
  });
});

describe("Vitest's own flags", () => {
  test('--retry and --bail change no score', async () => {
    const asked = new Set();
    const run = await quizProject(
      10,
      answering((n) => n < 7 || asked.has(n) || !asked.add(n)),
    );
    const { code, output } = await run.run({ EVAL_CONCURRENCY: '1' }, ['--retry', '2', '--bail', '1']);
    expect(code, output).toBe(0);
    expect(run.summary()).toMatchObject({ n: 10, n_correct: 7 });
    expect(run.server.requests).toHaveLength(10);
  });

  test('-t finds a domain or an id, and leaves the option order alone', async () => {
    const run = await quizProject(9);
    await run.run({}, ['-t', 'Physics']);
    const physics = run.predictions();
    expect(physics.map(({ id }) => id)).toEqual(['q0', 'q3', 'q6']);
    const { code, output } = await run.run({ EVAL_MIN_QUESTIONS: '9' }, ['-t', 'q6']);
    expect(run.predictions().map(({ choices }) => choices)).toEqual([physics[2].choices]);
    expect(output).toContain('1 of 9 questions');
    expect(code).toBe(1);
  });

  test('-t cannot drop a whole topology from under minQuestions', async () => {
    const run = await quizProject(2, answering(), {
      env: { EVAL_TOPOLOGY: 'single,independent', EVAL_MIN_QUESTIONS: '2' },
    });
    expect(await run.run({}, ['-t', 'single'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('No question of gpqa (independent)'),
    });
  });

  test('a JSON report on stdout stays JSON and lists wrong answers as failures, under the same exit code', async () => {
    const run = await quizProject(4, evenOnly);
    const { code, stdout, stderr } = await run.run({}, ['--reporter=json']);
    expect(code).toBe(0);
    // Vitest 5 writes the report to a file, and says where.
    const file = /written to (.+)/.exec(stdout)?.[1];
    const report = JSON.parse(file ? readFileSync(file, 'utf8') : stdout);
    expect(report).toMatchObject({ numPassedTests: 2, numFailedTests: 2 });
    expect(report.testResults[0].assertionResults[1].failureMessages[0]).toMatch(
      /expected [A-D], received [A-D]/,
    );
    expect(report.testResults[0].assertionResults[1].meta.proctor).toMatchObject({
      prediction: run.predictions()[1],
      trace: run.traces()[1],
    });
    expect(stderr).toMatch(/accuracy +0\.500/);
  });

  test.for(['junit', 'verbose', 'dot'])(
    'the exit code is the verdict under --reporter=%s',
    async (reporter) => {
      const run = await quizProject(4, evenOnly);
      const { code, output } = await run.run({ EVAL_MIN_ACCURACY: '0.5' }, [`--reporter=${reporter}`]);
      expect(code, output).toBe(0);
      expect(output).not.toContain('riddle');
    },
  );
});

describe('the set-up', () => {
  test('with nothing set, the run announces the demo, and an unreachable hub is no wrong answer', async () => {
    const run = project();
    const { code, output } = await run.run();
    expect(output).toMatch(/Demo: no model is configured/);
    expect(code).toBe(2);
    expect(run.summary()).toMatchObject({
      demo: true,
      verdict: 'inconclusive',
      setup: { data: 'sample' },
      by_status: { wrong: 0 },
    });
  });

  test('a variable beats describeEval, which beats the plugin, and .env is read', async () => {
    const files = {
      '.env': 'EVAL_TOP_P=0.5\nEVAL_MAX_TOKENS=1',
      'vitest.config.ts': CONFIG.replace('proctor()', 'proctor({ limit: 1, temperature: 0.7, topP: 0.7 })'),
      'evals/gpqa.eval.ts': evalFile('{ temperature: 0.6, topP: 0.6 }'),
    };
    const run = await quizProject(3, answering(), { files });
    await run.run({ EVAL_MAX_TOKENS: '99' });
    expect(run.server.requests.map(({ body }) => body)).toMatchObject([
      { temperature: 0.6, top_p: 0.5, max_tokens: 99 },
    ]);
  });

  test('the cap on requests holds across eval files and topologies, and each eval gets its own folder', async () => {
    const files = {
      'evals/other.eval.ts': evalFile("{ topology: 'independent,decentralized' }"),
      'quiz.jsonl': quiz(6),
    };
    const run = await quizProject(6, answering(), { files, latency: 20 });
    const { code, output } = await run.vitest(['run', 'evals'], {
      EVAL_CONCURRENCY: '3',
      EVAL_OUT_DIR: 'out',
    });
    expect(code, output).toBe(0);
    expect(run.server.load.peak).toBe(3);
    expect(
      ['out/gpqa', 'out/other/independent', 'out/other/decentralized'].map(
        (folder) => run.summary(folder).n_llm_calls,
      ),
    ).toEqual([6, 24, 48]);
  });
});

describe('two evals in one command', () => {
  const twice = (first, second) => ({
    files: { 'evals/gpqa.eval.ts': evalFile(first), 'evals/gpqa2.eval.ts': evalFile(second) },
  });

  test('get a folder each when only their gates differ', async () => {
    const run = await quizProject(2, evenOnly, twice('{ minAccuracy: 0.9 }', '{}'));
    expect((await run.run()).code).toBe(1);
    const folders = readdirSync(run.path('results')).filter((name) => /^\d/.test(name));
    expect(folders.map((name) => run.summary(`results/${name}`).verdict).sort()).toEqual(['fail', 'ungated']);
  });

  test('may not name the same folder, and share a wider outDir through subfolders', async () => {
    const run = await quizProject(2, evenOnly, twice("{ outDir: 'same' }", "{ outDir: 'same', seed: 1 }"));
    expect(await run.run()).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Two evals of this command'),
    });
    await run.run({ EVAL_OUT_DIR: 'ci' });
    expect(readdirSync(run.path('ci'))).toEqual(['gpqa', 'gpqa2']);
  });

  test('both take results/latest as it was before the command', async () => {
    const run = await quizProject(
      10,
      answering((_, { body }) => body.model === 'good'),
      twice('{}', '{ seed: 1 }'),
    );
    await run.run({ MODEL_ID: 'good' });
    const { output } = await run.run({ EVAL_BASELINE: 'results/latest' });
    expect(output.match(/10 lost, 0 won/g)).toHaveLength(2);
  });
});

test.for([
  ['team.decide([turn])', {}, 2, /must return team\.vote/],
  ['BigInt(turn.text)', { EVAL_REDACT: '1' }, 1, /whose message redact hides/],
])('a topology that returns %s is told so', async ([result, env, code, message]) => {
  const topology = `{ name: 'mine', roles: { a: 'Solve.' }, async run(q, team) { const turn = await team.agent('a').ask(q); return ${result}; } }`;
  const run = await quizProject(1, () => 'riddle', {
    files: { 'evals/gpqa.eval.ts': evalFile(`{ topology: ${topology} }`) },
  });
  const outcome = await run.run(env);
  expect(outcome).toMatchObject({ code, output: expect.stringMatching(message) });
  expect(outcome.output).not.toContain('riddle');
});

test("the docs' own topology runs as written", async () => {
  const [, example] = readFileSync(
    new URL('../../docs/reference/topologies.md', import.meta.url),
    'utf8',
  ).match(/```ts\n([\s\S]*?)```/);
  const run = await quizProject(
    1,
    (request) => (request.system === 'Draft a solution.' ? 'A rough draft.' : answering()(request)),
    { files: { 'evals/gpqa.eval.ts': example } },
  );
  const { code, output } = await run.run();
  expect(code, output).toBe(0);
  expect(run.server.requests.at(-1).text).toMatch(/Draft:\nA rough draft\.$/);
  expect(run.summary('results/latest/draft_and_check')).toMatchObject({ accuracy: 1, n_llm_calls: 2 });
});

import { existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gpqa, runEval } from '../src/index.ts';
import { quizProject } from './support/project.ts';
import { answering, numberOf } from './support/quiz.ts';
import { bySeed, timeless } from './support/scenarios.ts';

const evaluate = (run, options, env = {}) =>
  run.inProcess(() => runEval(gpqa(), options).catch((error) => error), env);

test('resolves to the verdict and the summaries that it wrote, and leaves the exit code alone', async () => {
  const run = await quizProject(
    4,
    answering((n, { system }) => n < 3 && !system.includes('pipeline')),
  );
  const options = { topology: ['single', 'sequential'], teamSize: 2, outDir: 'out' };
  const { value, code, stderr } = await evaluate(run, options, { EVAL_MIN_ACCURACY: '0.5' });
  expect(value).toEqual({
    verdict: 'fail',
    outDir: run.path('out'),
    summaries: [run.summary('out/single'), run.summary('out/sequential')],
  });
  expect(value.summaries).toMatchObject([
    { verdict: 'pass', accuracy: 0.75 },
    { usage_by_role: { solver: { n_llm_calls: 4, total_tokens: 60 }, verifier: { n_llm_calls: 4 } } },
  ]);
  expect([code, stderr]).toEqual([0, expect.stringContaining('FAIL')]);
  expect(readdirSync(run.path('out')).sort()).toEqual(['journal.jsonl', 'run.json', 'sequential', 'single']);
  expect((await evaluate(run, { ...options, quiet: true, outDir: 'silent' })).output).toBe('');
});

test.for([
  [{ teamSize: 3 }, { code: 'INVALID_OPTION' }],
  [{ data: 'none.csv' }, { code: 'INVALID_DATA' }],
  [{ baseline: 'results/latest' }, { code: 'INVALID_BASELINE', cause: { cause: { code: 'ENOENT' } } }],
  [{ outDir: 'quiz.jsonl/out' }, { code: 'WRITE_FAILED', cause: { code: 'ENOTDIR' } }],
])('throws on %j, with a code and a cause', async ([options, error]) => {
  const run = await quizProject(2);
  const { value, code } = await evaluate(run, { data: 'quiz.jsonl', ...options }, { EVAL_DATA: '' });
  expect(value).toMatchObject({ name: 'SetupError', ...error });
  expect([code, run.server.requests]).toEqual([0, []]);
});

test("throws a topology's bug, and keeps what was paid for", async () => {
  const run = await quizProject(3);
  let broken = true;
  const topology = {
    name: 'mine',
    roles: { solver: 'Solve.' },
    async run(question, team) {
      const turn = await team.agent('solver').ask(question);
      if (broken && question.includes('#1')) throw new Error('my bug');
      return team.decide(turn);
    },
  };
  expect((await evaluate(run, { topology, minAccuracy: 0.1 })).value.message).toBe('my bug');
  expect(run.summary()).toMatchObject({ verdict: 'inconclusive', n: 2 });
  broken = false;
  expect((await evaluate(run, { topology, minAccuracy: 0.1 })).value.verdict).toBe('pass');
  expect(run.server.requests).toHaveLength(3);
});

test('writes rows and traces in dataset order, whatever order they finish in', async () => {
  const run = await quizProject(8, (request) => sleep(80 - 10 * numberOf(request), bySeed(request)));
  await evaluate(run, { repeats: 2 });
  const order = Array.from({ length: 16 }, (_, n) => `q${n >> 1} ${n % 2}`);
  for (const rows of [run.predictions(), run.traces()])
    expect(rows.map(({ id, repeat }) => `${id} ${repeat}`)).toEqual(order);
  expect(run.traces().map(({ scored }) => scored[0])).toEqual(run.predictions().map(({ raw }) => raw));
});

test.for([{ resume: true }, { cache: 'cache', cacheMode: 'replay' }])(
  'starts only a few cases at a time under %j',
  async (options) => {
    const run = await quizProject(60);
    const open = { now: 0, most: 0 };
    const topology = {
      name: 'mine',
      roles: { solver: 'Solve.' },
      async run(question, team) {
        open.most = Math.max(open.most, ++open.now);
        const agent = team.agent('solver');
        for (let round = 0; round < 9; round++) await agent.ask(question);
        open.now--;
        return team.decide(await agent.ask(question));
      },
    };
    await evaluate(run, { topology, cache: 'cache' });
    open.most = 0;
    expect((await evaluate(run, { topology, ...options })).value.summaries[0].n_correct).toBe(60);
    expect(open.most).toBeLessThanOrEqual(2);
  },
);

test('works from a plain Node script, and writes the files that Vitest does', async () => {
  const script = `import { gpqa, runEval } from 'vitest-proctor';
    console.log((await runEval(gpqa(), { outDir: 'plain', minAccuracy: 1 })).verdict);`;
  const run = await quizProject(4, bySeed, {
    files: { 'script.js': script },
    env: { EVAL_TOPOLOGY: 'independent' },
  });
  const [result] = await Promise.all([run.node(['script.js']), run.run()]);
  expect(result).toMatchObject({ code: 0, stdout: 'fail\n' });
  expect(timeless(run.predictions('plain'))).toEqual(timeless(run.predictions()));
  expect(run.traces('plain')).toEqual(run.traces());
  expect(existsSync(run.path('plain/summary.json'))).toBe(true);
});

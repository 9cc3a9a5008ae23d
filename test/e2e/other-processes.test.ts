import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive } from '../support/project.ts';
import { doubled, taskProject } from '../support/tasks.ts';

const TASK = `defineTask({ name: 't', scorers: { correct: numeric() },
  data: Array.from({ length: 40 }, (_, n) => ({ id: 'q' + n, input: 'Double #' + n + '.', expected: 2 * n })) })`;
const write = (call, agent, before = '') =>
  `import { command, defineTask, describeEval, numeric, runEval } from 'vitest-proctor';
  ${before}
  await ${call}(${TASK}, { agent: ${agent}, models: { scripted: { price: { input: 1000, output: 0 } } } });`;
const ASK = `const ask = async (content) => {
  const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
  return (await response.json()).choices?.[0].message.content ?? 'Sorry.';
};`;
const right = (request) => String(doubled(request));

test.for(['vitest', 'a script'])('Ctrl-C under %s ends a program and its own children', async (how) => {
  const agent = `command('sh', ['-c', 'sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait'])`;
  const files = { 'own.eval.ts': write('describeEval', agent), 'main.js': write('runEval', agent) };
  const run = await taskProject(right, { files, env: { EVAL_CONCURRENCY: '1' } });
  const running = how === 'vitest' ? run.startVitest(['run', 'own.eval']) : run.startNode(['main.js']);
  await expect.poll(() => existsSync(run.path('pid')), { timeout: 60_000 }).toBe(true);
  const pid = readFileSync(run.path('pid'), 'utf8');
  expect(isAlive(pid)).toBe(true);
  running.child.kill('SIGINT');
  await running.done;
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test('in an eval file, a queue that hides both the scope and the question is counted', async () => {
  const queue = `${ASK} const jobs = [];
    setInterval(() => jobs.shift()?.(), 1).unref();`;
  const agent = `(input) => new Promise((resolve) => jobs.push(() => ask(input.replace('Double', 'Twice')).then(resolve)))`;
  const run = await taskProject(right, { files: { 'own.eval.ts': write('describeEval', agent, queue) } });
  const { output } = await run.vitest(['run', 'own.eval']);
  expect(run.summary(), output).toMatchObject({ accuracy: 1, n_llm_calls: 40 });
  await run.vitest(['run', 'own.eval'], { EVAL_RESUME: '1' });
  expect([run.summary().accuracy, run.asked()]).toEqual([1, 40]);
});

test.for([
  ['on the global fetch', 'ask', 'is spent', 25],
  ['that we cannot see', `async () => '0'`, 'cannot be kept', 0],
])('proctor optimize keeps to maxCost with an agent %s', async ([, ask, message, paid]) => {
  const agent = `{ name: 'own', prompts: { system: 'Be right.' }, run: ${ask} }`;
  const run = await taskProject(right, { files: { 'own.eval.ts': write('describeEval', agent, ASK) } });
  const args = [
    'optimize',
    'own.eval.ts',
    '--method',
    'identity',
    '--max-cost',
    '0.25',
    '--concurrency',
    '1',
    '--out',
    'job',
  ];
  const { code, output } = await run.startProctor(args).done;
  expect([code, run.asked()], output).toEqual([2, paid]);
  expect(output).toContain(message);
});

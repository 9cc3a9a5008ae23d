import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serve } from '../support/fixtures.ts';
import { checkInterruptedRun } from '../support/interrupted.ts';
import { ADVICE, reflecting } from '../support/planted.ts';
import { project, using } from '../support/project.ts';
import { timeless } from '../support/scenarios.ts';
import { isPlayingUser } from '../support/tasks.ts';

test.for([0, 1, 2, 3])(
  'an interrupted conversation resumes to the rows of an unbroken one (seed %i)',
  (seed) => checkInterruptedRun(seed, { converses: true }),
);

const TASK = `import { mkdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineTask } from 'vitest-proctor';
mkdirSync('log', { recursive: true });
export const task = defineTask({
  name: 'talk',
  data: Array.from({ length: 30 }, (_, n) => ({ id: 'q' + n, input: 'Hello ' + n, userGoal: 'Get order ' + n })),
  setup: ({ id }) => (writeFileSync('log/opened ' + id, ''), id),
  teardown: (id) => sleep(20).then(() => writeFileSync('log/closed ' + id, '')),
  scorers: { ok: ({ output }) => output === 'Done.' },
});`;
const FILES = {
  'task.ts': TASK,
  'task.mjs': TASK,
  'talk/a.eval.ts': `import { describeEval } from 'vitest-proctor';
    import { task } from '../task.ts';
    await describeEval(task);`,
  'script.mjs': `import { runEval } from 'vitest-proctor';
    import { task } from './task.mjs';
    await runEval(task);`,
};

test.for([
  ['Vitest', 130, (run) => run.startVitest(['run', 'talk/'])],
  ['watch mode', 130, (run) => run.startVitest(['--watch', 'talk/'])],
  ['a script', null, (run) => run.startNode(['script.mjs'])],
])('Ctrl-C in %s waits for each teardown, and opens no further case', async ([, code, start]) => {
  let running;
  const server = await serve(({ index }) => void (index === 1 && running.child.kill('SIGINT')));
  const run = project(FILES, using(server, { EVAL_CONCURRENCY: '2' }));
  running = start(run);
  expect((await running.done).code, running.output).toBe(code);
  expect(readdirSync(run.path('log'))).toEqual(['closed q0', 'closed q1', 'opened q0', 'opened q1']);
});

/** The agent does the job in its second turn, if `isAble`. */
const converse = (isAble) => (request) => {
  if (isPlayingUser(request)) return 'Go ahead. [END]';
  return request.text.endsWith('Go ahead.') && isAble(request) ? 'Done.' : 'Shall I?';
};

test('merged shards give the rows, conversations and bill of one run', async () => {
  const run = project(FILES, using(await serve(converse(() => true)), { EVAL_LIMIT: '4' }));
  const read = () => [
    timeless(run.predictions()),
    run.traces().map((trace) => trace.conversation),
    run.summary().user_usage,
  ];
  await run.vitest(['run', 'talk/']);
  const whole = read();
  expect(whole[2]).toMatchObject({ n_llm_calls: 4 });
  for (const shard of ['1/2', '2/2'])
    await run.vitest(['run', 'talk/', `--shard=${shard}`, '--reporter=blob']);
  const { code, output } = await run.vitest(['--merge-reports'], { EVAL_MIN_ACCURACY: '1' });
  expect(code, output).toBe(0);
  expect(read()).toEqual(whole);
});

test('an optimizer finds a gain that shows only in a later turn', async () => {
  const server = await serve(converse(({ system }) => system.includes(ADVICE)));
  const reflector = await serve(reflecting);
  const run = project(FILES, using(server, { REFLECTION_MODEL_BASE_URL: reflector.url }));
  const job = await run.startProctor([
    'optimize',
    'talk/a.eval.ts',
    '--method',
    'gepa',
    '--budget',
    '60',
    '--out',
    'job',
  ]).done;
  expect(job.code, job.output).toBe(0);
  expect(JSON.parse(job.stdout)).toMatchObject({ status: 'completed', deployed_mean: 1, delta_pp: 100 });
  expect(reflector.requests.some(({ text }) => text.includes('Go ahead.'))).toBe(true);
});

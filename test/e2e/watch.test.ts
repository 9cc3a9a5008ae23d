import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { snapshotFiles } from '../support/fixtures.ts';
import { evalFile, quizProject, repository } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { killable } from '../support/scenarios.ts';

/** What watch mode prints as it opens. It must send no request, and change nothing in `folder`. */
async function look(run, folder, { args = [], env = {} } = {}) {
  const state = () => [run.server.requests.length, snapshotFiles(run.path(folder))];
  const before = state();
  const watching = run.startVitest(['watch', 'evals/gpqa', ...args], env);
  await expect.poll(() => watching.output, { timeout: 60_000 }).toContain('for file changes');
  watching.child.kill('SIGKILL');
  await watching.done;
  expect(state()).toEqual(before);
  return watching.output;
}

test('a finished run is shown whole, with the verdict that it got, or filtered', async () => {
  const run = await quizProject(6);
  await run.run({ EVAL_MIN_ACCURACY: '0.5' });
  expect(await look(run, 'results')).toMatch(/6 of 6[\s\S]*nothing paid now[\s\S]*PASS {2}/);
  expect(await look(run, 'results', { args: ['-t', 'Physics'] })).toMatch(/6 of 6[\s\S]*PASS {2}/);
});

test.for([
  [{ EVAL_SAMPLE_SIZE: '2' }, [], /2 of 6[\s\S]*The questions or their expected answers have changed/],
  [{}, ['-t', 'q1'], /1 of 6/],
  [{ MODEL_ID: 'one,two' }, [], /has another set-up/],
])('opening pays nothing after a run with other settings: %o %j', async ([env, args, shown]) => {
  const run = await quizProject(6);
  await run.run(env, args);
  expect(await look(run, 'results')).toMatch(shown);
});

test('a run that stopped early is shown as it stopped', async () => {
  const run = await quizProject(80, answering(), { env: { EVAL_MIN_ACCURACY: '0.3' } });
  await run.run({ EVAL_EARLY_STOP: '1' });
  const { n, stopped_early } = run.summary();
  expect(stopped_early).toBe(true);
  expect(await look(run, 'results')).toContain(`${n}/${n}, 95% interval`);
});

test('a run that was killed is left for a rerun', async () => {
  const run = await killable(6);
  await run.killAt(3);
  expect(await look(run, 'results')).toContain('has no results to show');
});

test('a run is found after a filtered one has moved it aside, and where out has its predictions', async () => {
  const run = await quizProject(4, answering(), { env: { EVAL_OUT_DIR: 'out' } });
  await run.run();
  await run.run({}, ['-t', 'q1']);
  expect(await look(run, 'out')).toMatch(/4\/4, 95% interval[\s\S]*out\/previous/);

  const env = { EVAL_OUT_DIR: 'other', EVAL_OUT: 'other/mine.jsonl' };
  await run.run(env);
  expect(await look(run, 'other', { env })).toContain('4/4, 95% interval');
});

test("an agent's own code is not run, since it may pay through a client of its own", async () => {
  const agent = `{ async agent(input) {
    const body = JSON.stringify({ messages: [{ role: 'user', content: input }] });
    const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
    return (await reply.json()).choices[0].message.content;
  } }`;
  const run = await quizProject(2, answering(), { files: { 'evals/gpqa.eval.ts': evalFile(agent) } });
  await run.run();
  expect(await look(run, 'results')).toContain('2/2, 95% interval');
});

test('a run that release 669b381 wrote is shown', async () => {
  const env = { EVAL_TOPOLOGY: 'single,decentralized', EVAL_TEAM_SIZE: '2', EVAL_OUT_DIR: 'finished' };
  const run = await quizProject(2, answering(), { env });
  cpSync(join(repository, 'test/fixtures/released/finished'), run.path('finished'), { recursive: true });
  expect(await look(run, 'finished')).toMatch(/decentralized +\d+\.\d%/);
});

test.for([{}, { EVAL_OUT_DIR: 'results/out' }])(
  "an eval is shown its own run, and not its twin's: %o",
  async (env) => {
    const files = {
      'evals/gpqa.eval.ts': evalFile('{ minAccuracy: 0.3 }'),
      'evals/strict.eval.ts': evalFile('{ minAccuracy: 0.9 }'),
    };
    const run = await quizProject(
      2,
      answering((n) => n === 0),
      { files, env },
    );
    await run.vitest(['run', 'evals']);
    if (!env.EVAL_OUT_DIR) await run.vitest(['run', 'evals/strict']);
    expect(await look(run, 'results')).toContain('meets minAccuracy 30%');
  },
);

test('a run whose expected answers were edited since has no verdict', async () => {
  const withAnswer = (expected) =>
    `import { defineTask, describeEval, includes } from 'vitest-proctor';
    const data = [{ id: 'a', input: 'Which?', expected: '${expected}' }];
    await describeEval(defineTask({ name: 'own', data, scorers: { correct: includes() } }), { minAccuracy: 1 });`;
  const run = await quizProject(0, () => 'This.', {
    files: { 'evals/gpqa.eval.ts': withAnswer('this') },
    env: { EVAL_DATA: '' },
  });
  await run.run();
  expect(await look(run, 'results')).toMatch(/PASS +Accuracy/);
  run.write({ 'evals/gpqa.eval.ts': withAnswer('that') });
  expect(await look(run, 'results')).toMatch(
    /INCONCLUSIVE +The questions or their expected answers have changed/,
  );
});

test("an eval is not paid for at opening when only another eval's run has its set-up", async () => {
  const run = await quizProject(2, answering(), { files: { 'evals/other.eval.ts': evalFile() } });
  await run.vitest(['run', 'evals/other']);
  expect(await look(run, 'results')).toContain('is of another eval');
});

test('a run whose baseline was replaced since has no verdict', async () => {
  let known = 6;
  const run = await quizProject(
    12,
    answering((n) => n < known),
  );
  async function acceptNewRun() {
    await run.run({ EVAL_OUT_DIR: 'main' });
    await run.proctor(['accept', 'main', '--to', 'baseline.json']);
  }
  await acceptNewRun();
  await run.run({ EVAL_BASELINE: 'baseline.json' });
  expect(await look(run, 'results')).toMatch(/PASS +No significant/);
  known = 12;
  await acceptNewRun();
  expect(await look(run, 'results')).toMatch(/INCONCLUSIVE +The gates or their baseline have changed/);
});

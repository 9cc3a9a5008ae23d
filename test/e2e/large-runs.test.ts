import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readJson } from '../support/fixtures.ts';
import { evalFile, project, quizProject } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { madeUp, writeRun } from '../support/results.ts';

const shard = (run, which) =>
  run.run({}, [`--shard=${which}`, '--reporter=blob', `--outputFile=blobs/${which[0]}.json`]);

test('large shards carry rows only, the merge says so, and a report shortens its transcripts', async () => {
  const long = (request) => `${request.body.seed} ${'Pondering. '.repeat(30_000)}\n${answering()(request)}`;
  const run = await quizProject(8, long, { env: { EVAL_TOPOLOGY: 'decentralized' } });
  for (const which of ['1/2', '2/2']) expect((await shard(run, which)).code).toBe(0);
  expect(statSync(run.path('blobs/1.json')).size).toBeLessThan(2e6);
  expect(run.traces()).toHaveLength(4);

  expect((await run.proctor(['report', 'results/latest', '--out', 'page.html'])).stdout).toContain(
    'are shortened',
  );
  expect(statSync(run.path('page.html')).size).toBeLessThan(26e6);

  const { code, output } = await run.vitest(['run', '--merge-reports=blobs'], { EVAL_MIN_ACCURACY: '1' });
  expect(code, output).toBe(0);
  const [, folder] = output.match(
    /Shard 1\/2 .* rows only\. Its traces stay in that shard's folder, (\S+)\./,
  );
  expect(readdirSync(run.path('results', folder))).toContain('traces.jsonl');
  expect(run.predictions().map(({ id, raw }) => [id, raw.length > 300_000])).toEqual(
    Array.from({ length: 8 }, (_, n) => [`q${n}`, true]),
  );
  expect((await run.proctor(['show', 'results/latest', 'q1'])).stdout).toContain('has no traces');
});

test('a report shortens long questions too', async () => {
  const run = project();
  const ask = (n) =>
    madeUp(n, 'correct', { prediction: { question: `${n} ${'Passage. '.repeat(110_000)}` } });
  writeRun(
    run.path('run'),
    Array.from({ length: 50 }, (_, n) => ask(n)),
  );
  expect((await run.proctor(['report', 'run'])).stdout).toContain('are shortened');
  expect(statSync(run.path('run/report.html')).size).toBeLessThan(45e6);
});

test('a shard whose blob cannot be written exits 2, and is not paid for again', async () => {
  const run = await quizProject(4, answering(), { files: { blobs: 'a file in the way' } });
  expect(await shard(run, '1/1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Cannot write the blob'),
  });
  expect(readJson(run.path('results/latest/run.json')).finished).toBe(false);
  rmSync(run.path('blobs'));
  expect((await shard(run, '1/1')).code).toBe(0);
  expect(run.server.requests).toHaveLength(4);
  expect(readJson(run.path('results/latest/run.json')).finished).toBe(true);
});

test('a crash exits 2, names its cause, and resumes', async () => {
  const topology = `{ name: 'mine', roles: { a: 'Solve.' }, async run(question, team) {
    const turn = await team.agent('a').ask(question);
    for (const held = []; process.env.LEAK && question.includes('#2'); ) held.push(new Array(1e5).fill(held.length));
    return team.decide(turn);
  } }`;
  const run = await quizProject(3, answering(), {
    files: { 'evals/gpqa.eval.ts': evalFile(`{ topology: ${topology}, concurrency: 1, minAccuracy: 0.1 }`) },
  });
  const { code, stderr } = await run.run({ LEAK: '1', NODE_OPTIONS: '--max-old-space-size=200' });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/The run crashed: .*memory/)]);
  expect(existsSync(run.path('results/latest/summary.json'))).toBe(false);
  expect((await run.run()).code).toBe(0);
  expect(run.server.requests).toHaveLength(3);
});

test('Ctrl-C in proctor run --batch says how to resume', async () => {
  let running;
  const run = await quizProject(3, (request) =>
    request.index === 1 ? void running.child.kill('SIGINT') : answering()(request),
  );
  running = run.startProctor(['run', '--batch', '--concurrency', '1']);
  expect(await running.done).toMatchObject({
    code: 130,
    stderr: expect.stringContaining('same command to resume'),
  });
  expect(readFileSync(run.path('results/latest/journal.jsonl'), 'utf8').trim().split('\n')).toHaveLength(1);
});

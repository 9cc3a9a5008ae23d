import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from 'vitest/package.json' with { type: 'json' };
import { OPTIONS } from '../src/options/schema.ts';
import { readJson, readJsonLines } from './support/fixtures.ts';
import { small } from './support/planted.ts';
import { quizProject, repository } from './support/project.ts';
import { answering } from './support/quiz.ts';
import { asVariables, bytesOf, PINNED_SETUPS, pinnedModel } from './support/released.ts';
import { timeless } from './support/scenarios.ts';

const RELEASED = join(repository, 'test/fixtures/released');
const TEAMS = { EVAL_TOPOLOGY: 'single,decentralized', EVAL_TEAM_SIZE: '2' };

function restore(run, ...names) {
  for (const name of names) cpSync(join(RELEASED, name), run.path(name), { recursive: true });
  return run;
}

function expectReleasedRows(run, folder) {
  for (const topology of ['single', 'decentralized']) {
    const released = (name) => readJsonLines(RELEASED, 'finished', topology, name);
    expect(
      timeless(run.predictions(`${folder}/${topology}`)).map(
        ({ usage_by_role: _, notes: __, ...row }) => row,
      ),
    ).toEqual(
      timeless(released('predictions.jsonl')).map((row) => ({
        ...row,
        scores: { correct: Number(row.correct) },
        reasoning_tokens: 0,
        cached_tokens: 0,
        cost_usd: null,
        question_hash: expect.any(String),
      })),
    );
    expect(run.traces(`${folder}/${topology}`).map(({ replies: _, ...trace }) => trace)).toEqual(
      released('traces.jsonl'),
    );
  }
}

test.for(Object.entries(PINNED_SETUPS))(
  'all eight topologies send the released bytes, under the released keys: %s',
  async ([name, options]) => {
    const run = await quizProject(1, pinnedModel);
    await run.batch({ ...asVariables(options), EVAL_TOPOLOGY: 'all', EVAL_OUT_DIR: 'out' });
    const keys = readJsonLines(run.path('out/journal.jsonl')).map(({ key }) => key.slice(0, 12));
    expect({
      identity: readJson(run.path('out/run.json')).identity,
      bytes: bytesOf(run.server.requests),
      keys: keys.sort().join(' '),
    }).toEqual(readJson(RELEASED, 'requests.json')[name]);
  },
);

test('a finished run opens in every command', async () => {
  const run = restore(await quizProject(2), 'finished');
  const output = async (line) => {
    const { code, output } = await run.proctor(line.split(' '));
    expect(code, output).toBe(0);
    return output;
  };
  expect(await output('show finished q1')).toMatch(/riddle #1[\s\S]*debater 1, round 1/);
  expect(await output('compare finished')).toContain('Overlap: 2 of 2 questions');
  expect(await output('report finished')).toContain('2 runs, 2 questions');
  await output('rescore finished --extraction standard --out-dir again');
  expectReleasedRows(run, 'again');
});

test('an unfinished run resumes, and asks only what it lacks', async () => {
  const run = restore(await quizProject(2, pinnedModel, { env: TEAMS }), 'unfinished');
  expect((await run.batch({ EVAL_OUT_DIR: 'unfinished' })).code).toBe(0);
  expect(run.server.requests).toHaveLength(16 - 9);
  expectReleasedRows(run, 'unfinished');
});

test('a cache replays without a request', async () => {
  const run = restore(await quizProject(2, pinnedModel, { env: TEAMS }), 'cache');
  expect((await run.batch({ EVAL_CACHE: 'cache', EVAL_OUT_DIR: 'out' })).code).toBe(0);
  expect(run.server.requests).toEqual([]);
  expectReleasedRows(run, 'out');
});

test('a baseline still gates', async () => {
  const isRight = (n, { body }) => n < Number(body.model);
  const run = restore(await quizProject(8, answering(isRight)), 'baseline.json');
  const gate = (right) => run.batch({ EVAL_BASELINE: 'baseline.json', MODEL_ID: right });
  expect(await gate('6')).toMatchObject({
    code: 0,
    output: expect.stringMatching(/Set-up changes: .*extractor_version 1 → 3[\s\S]*holds no question hashes/),
  });
  expect((await gate('1')).code).toBe(1);
});

test('a run that passed with an error is over, and resume asks only that error', async () => {
  const env = { EVAL_OUT_DIR: 'passed-with-error', EVAL_MIN_ACCURACY: '0.5' };
  for (const [more, requests] of [
    [{}, 3],
    [{ EVAL_RESUME: '1' }, 1],
  ]) {
    const run = restore(await quizProject(3, answering(), { env }), 'passed-with-error');
    expect((await run.batch(more)).code).toBe(0);
    expect(run.server.requests).toHaveLength(requests);
  }
});

// Vitest itself merges only blobs of its own version.
test.runIf(version.startsWith('4.'))('blobs merge, under the gate that they carry', async () => {
  const run = await quizProject(0);
  for (const name of readdirSync(join(RELEASED, 'blobs'))) {
    const blob = readFileSync(join(RELEASED, 'blobs', name), 'utf8')
      .replaceAll('<root>', run.root)
      .replaceAll('<package>/', repository)
      .replace('"4.1.12"', `"${version}"`);
    run.write({ [`blobs/${name}`]: blob });
  }
  const { code, output } = await run.vitest(['run', '--merge-reports=blobs']);
  expect(code, output).toBe(0);
  expect(run.summary()).toMatchObject({ verdict: 'pass', n: 4, n_correct: 3 });
  expect(run.traces().map(({ id, turns }) => `${id} ${turns.length}`)).toEqual([
    'q3 1',
    'q4 1',
    'q5 1',
    'q6 1',
  ]);
});

test.for([
  ['finished', []],
  ['killed before its test', ['test.json', 'result.json']],
  [
    'killed in its search',
    ['optimization.json', 'selection.json', 'test.json', 'result.json', 'evaluations'],
  ],
])('an optimizer job that was %s gives its result without a request', async ([, lost]) => {
  const shop = restore(await small(undefined, { questions: 12 }), 'job');
  for (const name of lost) rmSync(shop.path('job', name), { recursive: true });
  const { code, output } = await shop.optimize('--method gepa --budget 18');
  expect(code, output).toBe(0);
  expect([...shop.task.requests, ...shop.reflector.requests]).toEqual([]);
  const { sha256: _, ...released } = readJson(RELEASED, 'job/result.json');
  expect(shop.read('result.json')).toMatchObject(released);
  expect((await shop.proctor(['aggregate', 'job', '--include-nonconformant'])).stdout).toContain('33.33');
});

// test/package/ checks its types, against the packed package.
test('a program that uses every export still runs', async () => {
  const program = readFileSync(join(RELEASED, 'program.ts'), 'utf8');
  const run = await quizProject(2, pinnedModel, { files: { 'evals/gpqa.eval.ts': program } });
  const { code, output } = await run.run();
  expect(code, output).toBe(0);
  expect(run.summary('out/mine')).toMatchObject({ n: 2, n_tool_calls: 4 });

  const options = [...program.split('everyOption')[1].matchAll(/^ {2}(\w+):/gm)].map(([, name]) => name);
  expect(OPTIONS.map(({ name }) => name)).toEqual(expect.arrayContaining(options));
});

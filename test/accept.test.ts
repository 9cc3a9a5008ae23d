import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readJson } from './support/fixtures.ts';
import { quizProject } from './support/project.ts';
import { answering, numberOf } from './support/quiz.ts';
import { changeable } from './support/scenarios.ts';

const env = { EVAL_BASELINE: 'evals/baseline.json' };

test('a missing baseline is refused in CI. Elsewhere the run names accept, which makes the gate work', async () => {
  const run = await changeable(10, { env });
  expect([(await run.batch({ CI: 'true' })).code, run.asked()]).toEqual([2, 0]);
  const { code, output } = await run.batch({ CI: 'false', EVAL_MAX_DROP: '0' });
  expect([code, run.asked()]).toEqual([2, 10]);
  const accepted = await run.proctor(output.match(/npx proctor (accept \S+)/)[1].split(' '));
  expect([accepted.code, accepted.stdout, run.asked()]).toEqual([
    0,
    expect.stringContaining('100.0% (10/10)'),
    0,
  ]);
  expect((await run.batch({ CI: 'true' })).code).toBe(0);

  run.model.right = false;
  expect((await run.batch()).code).toBe(1);
  expect((await run.proctor(['accept'])).stdout).toContain('although it failed its gate');
  expect(readJson(run.path('evals/baseline.json'))[1].outcomes).toEqual(['wrong']);
});

test('several topologies become a folder of baselines, which a later run replaces whole', async () => {
  const run = await changeable(6, { env: { EVAL_BASELINE: 'base' } });
  const listed = () =>
    readdirSync(run.path('base'), { recursive: true })
      .filter((name) => name.endsWith('.json'))
      .sort();
  await run.batch();
  await run.proctor(['accept']);
  expect(listed()).toEqual(['baseline.json']);
  await run.batch({ EVAL_TOPOLOGY: 'single,independent' });
  expect((await run.proctor(['accept', '--to', 'one.json'])).stderr).toContain('holds 2 runs');
  await run.proctor(['accept']);
  expect(listed()).toEqual(['independent/baseline.json', 'single/baseline.json']);
  const other = readFileSync(run.path('base/single/baseline.json'), 'utf8').replace(
    '"task":"gpqa"',
    '"task":"math"',
  );
  run.write({ 'base/math/baseline.json': other });
  expect([(await run.proctor(['accept'])).stderr, listed().length]).toEqual([
    expect.stringContaining('another task'),
    3,
  ]);
});

test('a run with errors, or with no baseline named, is refused, and no run is overwritten', async () => {
  const run = await changeable(6);
  const refusal = async (...args) => {
    const { code, stderr } = await run.proctor(['accept', ...args]);
    return code === 2 && stderr;
  };
  await run.batch({ EVAL_OUT_DIR: 'main' });
  const before = readFileSync(run.path('main/summary.json'), 'utf8');
  await run.batch();
  expect(await refusal()).toContain('names no baseline');
  for (const to of ['main', 'main/summary.json', 'results/latest'])
    expect(await refusal('--to', to)).toContain('belongs to a run');
  run.model.fails = (n) => n === 2;
  await run.batch();
  expect(await refusal('--to', 'base.json')).toContain('has 1 error');
  expect([readFileSync(run.path('main/summary.json'), 'utf8'), existsSync(run.path('base.json'))]).toEqual([
    before,
    false,
  ]);
});

test('a comparison says what the lost questions became, and how the tokens changed', async () => {
  const healthy = answering((n, { body }) => body.model === 'old' || n > 0);
  const run = await quizProject(10, (request) =>
    request.body.model === 'new' && numberOf(request) > 6 ? 'Hard to say.' : healthy(request),
  );
  await run.batch({ MODEL_ID: 'old', EVAL_OUT_DIR: 'main' });
  const { output } = await run.batch({
    MODEL_ID: 'new',
    EVAL_BASELINE: 'main',
    GITHUB_STEP_SUMMARY: 'step.md',
  });
  for (const text of [output, readFileSync(run.path('step.md'), 'utf8')])
    expect(text).toMatch(
      /Of those lost: 1 wrong, 3 with no answer that could be read\..*Tokens an answer: 15 → 15\./s,
    );
});

test('a torn last trace does not stop show or report, and a torn middle one does', async () => {
  const run = await quizProject(2, answering(), { env: { EVAL_OUT_DIR: 'out' } });
  await run.batch();
  const whole = readFileSync(run.path('out/traces.jsonl'), 'utf8');
  run.write({ 'out/traces.jsonl': whole.slice(0, -50) });
  expect((await run.proctor(['show', 'out', 'q1'])).stdout).toContain('Weighed each one');
  expect((await run.proctor(['report', 'out'])).code).toBe(0);
  run.write({ 'out/traces.jsonl': `{"id":\n${whole}` });
  expect((await run.proctor(['report', 'out'])).stderr).toContain('Line 1 of');
});

import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { serve } from './support/fixtures.ts';
import { serveHub } from './support/hub.ts';
import { project, quizProject, using } from './support/project.ts';
import { answering, numberOf, rightLetter } from './support/quiz.ts';
import { calling } from './support/server.ts';

describe('119 right, 69 wrong and 10 letterless', () => {
  const script = (request) => (numberOf(request) >= 188 ? 'No idea.' : answering((n) => n < 119)(request));

  test('passes a gate of 0.55 on one screen, and writes the three files', async () => {
    const run = await quizProject(198, script, { env: { OPENAI_API_KEY: 'sk-very-secret' }, latency: 5 });
    const { code, output } = await run.run({ EVAL_MIN_ACCURACY: '0.55' });
    expect(code, output).toBe(0);
    expect(output).toMatch(/accuracy +0\.601 +119\/198, 95% interval 53\.2% to 66\.7%/);
    expect(output).toMatch(/extracted_acc +0\.633/);
    expect(output).toMatch(/PASS .*198 of 198/);
    expect(output.split('\n').length).toBeLessThan(30);
    expect(output).not.toMatch(/riddle|decoy|❯/);

    expect(run.summary()).toMatchObject({
      format_version: 1,
      n: 198,
      n_correct: 119,
      n_extracted: 188,
      n_errors: 0,
      verdict: 'pass',
      total_tokens: 198 * 15,
    });
    const rows = run.predictions();
    expect(rows.map(({ id }) => id)).toEqual(Array.from({ length: 198 }, (_, n) => `q${n}`));
    expect(rows.every((row) => row.choices['ABCD'.indexOf(row.correct_letter)].startsWith('sound'))).toBe(
      true,
    );
    expect([0, 119, 188].map((n) => rows[n].status)).toEqual(['correct', 'wrong', 'unextracted']);
    expect(run.traces()[0].turns[0].messages.map(({ role }) => role)).toEqual([
      'system',
      'user',
      'assistant',
    ]);

    expect(run.server.requests).toHaveLength(198);
    expect(run.server.load.peak).toBeLessThanOrEqual(16);
    expect(readFileSync(run.path('results/latest/summary.json'), 'utf8')).not.toMatch(
      /riddle|decoy|127\.0\.0\.1/,
    );
    for (const file of readdirSync(run.path('results/latest'))) {
      expect(readFileSync(run.path('results/latest', file), 'utf8')).not.toContain('sk-very-secret');
    }
  });

  test('fails a gate of 61%', async () => {
    const run = await quizProject(198, script);
    const { code, output } = await run.run({ EVAL_MIN_ACCURACY: '61%' });
    expect(code).toBe(1);
    expect(output).toMatch(/FAIL .*below minAccuracy 61%/);
  });
});

describe("Vitest's own flags", () => {
  test('-t that matches nothing is no verdict', async () => {
    const { code, output } = await (await quizProject(3)).run({}, ['-t', 'nomatch']);
    expect(code).toBe(2);
    expect(output).toContain('No question was selected');
  });
});

describe('the set-up', () => {
  test.for([
    [{ EVAL_MIN_ACURACY: '0.5' }, /EVAL_MIN_ACURACY is not a variable.*EVAL_MIN_ACCURACY/],
    [{ EVAL_MIN_ACCURACY: '55' }, /EVAL_MIN_ACCURACY must be a rate.*not "55"/],
    [{ MODEL_ID: '' }, /OPENAI_BASE_URL is set, but no model is\. Set MODEL_ID/],
    [{ OPENAI_BASE_URL: '' }, /MODEL_ID is set, but no endpoint is/],
    [{ OPENAI_BASE_URL: '', MODEL_ID: '', EVAL_MIN_ACCURACY: '0' }, /a gate never judges the demo/],
    [{ EVAL_DATA: '' }, /HF_TOKEN[\s\S]*EVAL_DATA=sample/],
    [{ EVAL_BASELINE: 'quiz.jsonl' }, /Unusable baseline/],
    [{ EVAL_BASELINE: 'none.json', CI: 'true' }, /baseline none.json does not exist/],
  ])('%j is refused before any request', async ([env, message]) => {
    const run = await quizProject(3);
    const { code, output } = await run.batch(env);
    expect(code).toBe(2);
    expect(output).toMatch(message);
    expect(output).not.toContain('❯');
    expect(run.server.requests).toEqual([]);
  });

  test('GPQA comes from the hub once, and is then read offline', async () => {
    const [hub, server] = [await serveHub(), await serve(answering())];
    const run = project({}, using(server));
    expect((await run.batch(hub.env)).code).toBe(0);
    await hub.close();
    expect((await run.batch()).code).toBe(0);
    expect(run.predictions().map(({ id }) => id)).toEqual(
      Array(6).fill(expect.stringMatching(/^gpqa_[0-9a-f]{10}$/)),
    );
    expect(run.summary().accuracy).toBe(1);
  });
});

test('the calculator runs from the built package, and the trace keeps the call', async () => {
  const run = await quizProject(1, (request) =>
    request.body.messages.length === 2
      ? calling([['calculator', { expression: '2**100' }]])
      : `Answer: ${rightLetter(request)}`,
  );
  await run.batch();
  expect(run.server.requests[1].body.messages.at(-1)).toMatchObject({
    role: 'tool',
    content: '1267650600228229401496703205376',
  });
  expect(run.predictions()).toMatchObject([
    { correct: true, n_llm_calls: 2, n_tool_calls: 1, total_tokens: 30 },
  ]);
  expect(run.traces()[0].turns[0].messages[2].tool_calls).toMatchObject([{ name: 'calculator' }]);
});

test('repeats expose a model that always says A', async () => {
  const run = await quizProject(12, () => 'Answer: A');
  await run.batch();
  const plain = run.predictions();
  const { output } = await run.batch({ EVAL_REPEATS: '4' });
  expect(
    run
      .predictions()
      .filter(({ repeat }) => repeat === 0)
      .map(({ choices }) => choices),
  ).toEqual(plain.map(({ choices }) => choices));
  expect(new Set(run.server.requests.map(({ body }) => body.seed)).size).toBe(48);
  expect(run.summary()).toMatchObject({
    n: 48,
    n_questions: 12,
    by_gold_position: { A: { accuracy: 1 }, B: { accuracy: 0 } },
  });
  expect(output).toMatch(/gold position +A 100\.0%.*\n.*the outcome changes on/);
});

import { expect, test } from 'vitest';
import { serve } from '../support/fixtures.ts';
import { quizProject } from '../support/project.ts';
import { answering, numberOf } from '../support/quiz.ts';
import { completion, refusal } from '../support/server.ts';

const right = answering();

test('passing faults of every kind lose no question', async () => {
  const faults = [
    () => refusal(408, 'Timed out'),
    () => refusal(429, 'Slow down', { code: 'rate_limit_exceeded' }, { 'retry-after': '1' }),
    () => refusal(500, 'Oops'),
    () => refusal(503, 'Busy'),
    (response) => void response.destroy(),
    () => refusal(200, 'Provider returned error', { code: 502 }),
    () => ({ body: completion({}, { finish: 'error' }) }),
  ];
  const pending = new Map(faults.entries());
  const run = await quizProject(20, (request, response) => {
    const fault = pending.get(numberOf(request) - 5);
    pending.delete(numberOf(request) - 5);
    return fault ? fault(response) : right(request);
  });
  const { code, output } = await run.run();
  expect(code, output).toBe(0);
  expect(run.summary()).toMatchObject({ n_correct: 20, n_llm_calls: 20 });
  expect(pending.size).toBe(0);
});

test('questions that keep failing are error rows, which a gate weighs both ways and a rerun retries', async () => {
  let broken = true;
  const script = (request) => {
    if (!request.text.includes('riddle')) return 'OK';
    return broken && numberOf(request) >= 8 ? refusal(500, 'Oops') : answering((n) => n >= 3)(request);
  };
  // Five are right, three wrong and two fail, so the truth is between 0.5 and 0.7.
  const run = await quizProject(10, script);
  const gates = { '': 2, 0.5: 0, 0.6: 2, 0.8: 1 };
  const results = await Promise.all(
    Object.keys(gates).map((gate) => run.run({ EVAL_MIN_ACCURACY: gate, EVAL_OUT_DIR: `gate${gate}` })),
  );
  expect(results.map(({ code }) => code)).toEqual(Object.values(gates));
  expect(run.predictions('gate')[9]).toMatchObject({
    status: 'error',
    predicted_letter: null,
    error: expect.stringContaining('500'),
  });

  broken = false;
  run.server.requests.length = 0;
  expect((await run.run({ EVAL_MIN_ACCURACY: '0.6', EVAL_OUT_DIR: 'gate0.6' })).code).toBe(0);
  expect(run.server.requests.map(numberOf).sort()).toEqual([8, 9]);
});

test('a server that goes away is waited for', async () => {
  const run = await quizProject(12, (request) =>
    request.index < 4 ? right(request) : void run.server.close(),
  );
  const running = run.startVitest(['run', 'evals/gpqa'], { EVAL_CONCURRENCY: '2' });
  await expect.poll(() => running.stderr, { timeout: 60_000 }).toMatch(/wait/i);
  await serve(right, { port: run.server.port });
  expect((await running.done).code).toBe(0);
  expect(run.summary().n_correct).toBe(12);
});

test('a server that stays away ends the run, which then resumes', async () => {
  const run = await quizProject(12, (request) =>
    request.index < 4 ? right(request) : void run.server.close(),
  );
  const { code } = await run.run({ EVAL_CONCURRENCY: '1' });
  expect(code).toBe(2);
  expect(run.summary()).toMatchObject({ n_correct: 4, n_errors: 8 });

  const elsewhere = await serve(right);
  expect((await run.run({ OPENAI_BASE_URL: elsewhere.url })).code).toBe(0);
  expect(elsewhere.requests).toHaveLength(8);
}, 180_000);

test('time spent queued never counts against the timeout', async () => {
  const run = await quizProject(12, right, { latency: 300 });
  expect((await run.run({ EVAL_TIMEOUT: '3', EVAL_CONCURRENCY: '1' }, ['--testTimeout=100'])).code).toBe(0);
  expect(run.server.requests).toHaveLength(12);
});

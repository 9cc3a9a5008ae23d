import { describe, expect, test } from 'vitest';
import { serve } from './support/fixtures.ts';
import { quizProject } from './support/project.ts';
import { answering, numberOf } from './support/quiz.ts';
import { completion, refusal } from './support/server.ts';

const right = answering();
const lines = (text) => text.split('\n').filter((line) => line.trim());

describe('an unusable endpoint is exit 2 and one line', () => {
  test.for([
    [
      'a bad key',
      refusal(401, 'Incorrect API key provided: sk-very-secret', { code: 'invalid_api_key' }),
      /OPENAI_API_KEY/,
    ],
    [
      'a spent quota',
      refusal(429, 'You exceeded your current quota', { type: 'insufficient_quota' }),
      /quota|credit/i,
    ],
    [
      'an unknown model',
      refusal(404, 'The model `scripted` does not exist', { code: 'model_not_found' }),
      /MODEL_ID/,
    ],
    ['no tool calling', refusal(400, '"auto" tool choice requires --enable-auto-tool-choice'), /tools: text/],
  ])('%s', async ([, answer, cure]) => {
    const run = await quizProject(50, () => answer, { latency: 50 });
    const { code, stderr } = await run.batch({
      OPENAI_API_KEY: 'sk-very-secret',
      EVAL_CONCURRENCY: '4',
      EVAL_MIN_ACCURACY: '0',
    });
    expect(code).toBe(2);
    expect(lines(stderr)).toEqual([expect.stringMatching(cure)]);
    expect(stderr + JSON.stringify(run.predictions())).not.toContain('sk-very-secret');
    expect(run.server.requests.length).toBeLessThanOrEqual(4);
    expect(run.summary()).toMatchObject({ verdict: 'inconclusive', n_errors: 50, by_status: { wrong: 0 } });
  });

  test('a server that is down', async () => {
    const run = await quizProject(50);
    await run.server.close();
    const { code, stderr } = await run.batch();
    expect(code).toBe(2);
    expect(lines(stderr)).toEqual([expect.stringContaining(`127.0.0.1:${run.server.port}`)]);
  });
});

test('replicas share the load, and a dead one is left out', async () => {
  const run = await quizProject(40, right, { latency: 10 });
  const [second, dead] = [await serve(right, { latency: 10 }), await serve(right)];
  await dead.close();
  const { code, output } = await run.batch({
    OPENAI_BASE_URL: [run.server.url, dead.url, second.url].join(','),
  });
  expect(code, output).toBe(0);
  expect(run.server.requests.length + second.requests.length).toBe(40);
  expect(Math.min(run.server.requests.length, second.requests.length)).toBeGreaterThan(5);
});

test('truncation is counted apart with a hint, and reasoning is traced but not scored', async () => {
  const cut = {
    body: completion(
      { content: null, reasoning_content: 'So far, Answer: A' },
      { finish: 'length', usage: undefined },
    ),
  };
  const run = await quizProject(4, (request) => (numberOf(request) === 0 ? cut : right(request)));
  const { code, output } = await run.batch();
  expect(code).toBe(0);
  expect(output).toMatch(/1 truncated[\s\S]*Raise maxTokens[\s\S]*without token counts/);
  expect(run.predictions()[0]).toMatchObject({ status: 'truncated', predicted_letter: null });
  expect(run.traces()[0].turns[0].messages.at(-1).reasoning).toBe('So far, Answer: A');
});

test('a refused default is adapted and recorded, and a refused choice of the user is not', async () => {
  const refused = refusal(400, 'Only the default (1) value is supported', {
    code: 'unsupported_value',
    param: 'temperature',
  });
  const run = await quizProject(6, (request) => ('temperature' in request.body ? refused : right(request)));
  const { code, output } = await run.batch();
  expect(code, output).toBe(0);
  expect(run.summary().adaptations).toEqual([expect.stringContaining('temperature')]);

  run.server.requests.length = 0;
  expect(await run.batch({ EVAL_TEMPERATURE: '0.2' })).toMatchObject({
    code: 2,
    output: expect.stringContaining('Only the default (1) value is supported'),
  });
  expect(new Set(run.server.requests.map(({ body }) => body.temperature))).toEqual(new Set([0.2]));
});

test('malformed tool calls are counted, and a resumed run finds them again with streaming off', async () => {
  const malformed = refusal(400, 'Failed to call a function.', { code: 'tool_use_failed' });
  const run = await quizProject(2, (request) =>
    request.text.includes('ERROR') ? right(request) : malformed,
  );
  for (const env of [{}, { EVAL_RESUME: '1', EVAL_STREAM: 'off' }]) {
    const { code, output } = await run.batch(env);
    expect(code, output).toBe(0);
    expect(output).toContain('2 replies held a tool call');
    expect(run.summary()).toMatchObject({ n_correct: 2, n_malformed_calls: 2, n_llm_calls: 4 });
    expect(run.server.requests).toHaveLength(4);
  }
});

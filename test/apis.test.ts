import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { defineTask, judge, numeric } from '../src/index.ts';
import { serve } from './support/fixtures.ts';
import { inOwnApi } from './support/other-apis.ts';
import { completion, refusal } from './support/server.ts';
import { askingAgent, doubles, isJudging, taskProject } from './support/tasks.ts';
import { inKind } from './support/wire.ts';

/** Each of these replies then costs a cent, and an embedding half of one. */
const price = { input: 500, output: 1000 };
const task = (count = 1, scorers = {}) =>
  defineTask({ name: 'doubles', data: doubles(count), scorers: { correct: numeric(), ...scorers } });
const post = (fetch, url, body, headers = {}) =>
  fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
const originOf = ({ url }) => new URL(url).origin;
const chatOf = (content) => ({ model: 'llama', messages: [{ role: 'user', content }] });

describe.for([
  ["the context's fetch", (context) => context.fetch],
  ['the global fetch', () => fetch],
])('/api/chat, through %s,', ([, choose]) => {
  /** The server is one of the run's, so that its replies are stored from either fetch. */
  async function chatting(script) {
    const run = await taskProject(script);
    const heard = [];
    async function agent(input, context) {
      const response = await post(choose(context), `${originOf(run.server)}/api/chat`, chatOf(input));
      heard.push([response.status, response.headers.get('x-shop'), await response.text()]);
      return '0';
    }
    return { run, heard, agent };
  }

  test.for([
    [200, 'application/json', '{"message":{"content":"0"},"done":true}'],
    [200, 'application/x-ndjson', '{"token":"0"}\n{"done":true}\n'],
    [200, 'text/event-stream', 'data: 0\n\n'],
    [401, 'application/json', '{"error":"Invalid API key."}'],
    [404, 'application/json', '{"error":"model llama not found"}'],
    [503, 'text/plain', 'Down.'],
  ])("gives an app's %i in %s to the agent as it is, and once", async ([status, type, body]) => {
    const { run, heard, agent } = await chatting(() => ({
      status,
      headers: { 'content-type': type, 'x-shop': 'open' },
      body,
    }));
    for (const cacheMode of [undefined, 'replay']) {
      const { summary } = await run.evaluate(task(), { agent, cache: 'cache', cacheMode });
      expect(summary).toMatchObject({
        n_errors: Number(status === 503),
        n_llm_calls: 0,
        n_uncounted_requests: 0,
      });
      expect([heard.splice(0), run.asked()]).toEqual([[[status, 'open', body]], 1]);
    }
  });

  test("passes on an app's compressed reply, and takes a broken one for an outage", async () => {
    const { run, heard, agent } = await chatting(({ index }, response) => {
      const headers = { 'content-type': 'application/json', 'content-encoding': 'gzip' };
      if (index === 0) return { headers, body: gzipSync('{"reply":"0"}') };
      response.writeHead(200, { 'content-type': 'application/json' }).write('{"re', () => response.destroy());
    });
    await run.evaluate(task(2), { agent: (...given) => agent(...given).catch(() => '2'), concurrency: 1 });
    expect(heard).toEqual([[200, null, '{"reply":"0"}']]);
    expect(run.predictions().map(({ status }) => status)).toEqual(['correct', 'error']);
  });

  test("does not hold back an app's stream", async () => {
    const run = await taskProject((_, response) => {
      response.writeHead(200, { 'content-type': 'application/x-ndjson' }).write('{"token":"0"}\n');
    });
    async function agent(input, context) {
      const { body } = await post(choose(context), `${originOf(run.server)}/api/chat`, chatOf(input));
      return JSON.parse(Buffer.from((await body.getReader().read()).value)).token;
    }
    expect((await run.evaluate(task(), { agent })).summary.accuracy).toBe(1);
  });

  test("is known for Ollama's by its reply, and then retried and replayed", async () => {
    const { run, heard, agent } = await chatting((request) =>
      request.index === 1 ? refusal(503, 'Busy.', {}, { 'retry-after-ms': '1' }) : inOwnApi(request, '0'),
    );
    const options = { agent, cache: 'cache', concurrency: 1, models: { llama: { price } } };
    expect((await run.evaluate(task(2), options)).summary).toMatchObject({
      n_errors: 0,
      n_llm_calls: 2,
      cost_usd: 0.02,
    });
    expect(run.asked()).toBe(3);
    // Of a server at another port, nothing is known but what is stored.
    const moved = await serve(() => 'Live.');
    const replaying = (input, context) =>
      post(choose(context), `${originOf(moved)}/api/chat`, chatOf(input)).then((response) => response.text());
    await run.evaluate(
      task(2),
      {
        ...options,
        agent: Object.defineProperty(replaying, 'name', { value: 'agent' }),
        cacheMode: 'replay',
      },
      { OPENAI_BASE_URL: moved.url },
    );
    expect([run.predictions().map(({ raw }) => raw), moved.requests]).toEqual([
      heard.map(([, , body]) => body.trim()),
      [],
    ]);
  });
});

test("a key holds the gateway's model, and no key from a query", async () => {
  const run = await taskProject((request) => inOwnApi(request, '0'));
  const origin = originOf(run.server);
  async function ask(model, key) {
    async function agent(_, { fetch }) {
      await post(fetch, `${origin}/v3/ai/language-model`, { prompt: [] }, { 'ai-language-model-id': model });
      await post(fetch, `${origin}/v1beta/models/gemini:generateContent?key=${key}`, { contents: [] });
      return '0';
    }
    await run.evaluate(task(), { agent, cache: 'cache' });
    return run.server.requests.splice(0).map(({ path }) => path.split('/')[1]);
  }
  expect([await ask('a/one', 'first'), await ask('a/one', 'second'), await ask('a/two', 'second')]).toEqual([
    ['v3', 'v1beta'],
    [],
    ['v3'],
  ]);
});

describe('an embedding', () => {
  const embed = ({ fetch, baseURL }) => post(fetch, `${baseURL}/embeddings`, { model: 'small', input: 'Hi' });
  const answering = (answer) => (request) =>
    request.path.endsWith('embeddings') ? inOwnApi(request) : answer;

  test('is counted under a role of its own, and is no turn', async () => {
    const run = await taskProject(answering('0'));
    const agent = (input, context) => embed(context).then(() => askingAgent()(input, context));
    const options = { agent, models: { scripted: { price }, small: { price }, other: { price } } };
    const { summary } = await run.evaluate(task(), options);
    expect(summary).toMatchObject({
      cost_usd: 0.015,
      usage_by_role: { embeddings: { prompt_tokens: 10, cost_usd: 0.005 } },
    });
    expect(run.traces()[0].turns.map(({ messages }) => messages.map(({ role }) => role))).toEqual([
      ['user', 'assistant'],
    ]);
    const { estimate } = await run.evaluate(task(2), { ...options, dryRun: true }, { MODEL_ID: 'other' });
    expect(estimate).toMatchObject([{ cost_usd: 0.03 }]);
  });

  test.for([
    [
      'hide that the answer was cut',
      { body: completion({ content: '0' }, { finish: 'length' }) },
      (said) => said,
      'truncated',
    ],
    ["make the agent's crash the model's miss", 'No JSON.', JSON.parse, 'error'],
  ])('after the last reply does not %s', async ([, answer, read, status]) => {
    const run = await taskProject(answering(answer));
    const agent = (input, context) =>
      askingAgent()(input, context).then((said) => embed(context).then(() => read(said)));
    await run.evaluate(task(), { agent });
    expect(run.predictions()[0].status).toBe(status);
  });

  test('that is too long is no full context window', async () => {
    const run = await taskProject(() => refusal(400, "This model's maximum context length is 8 tokens."));
    await run.evaluate(task(), {
      agent: async (_, context) => (await (await embed(context)).json()).data[0],
    });
    expect(run.predictions()[0].status).toBe('error');
  });
});

test('a stored prompt is priced by the model that answers, and one without a version is remarked on', async () => {
  const run = await taskProject((request) => inKind(request, '0'));
  const agent = (question, { fetch, baseURL }) =>
    post(fetch, `${baseURL}/responses`, { prompt: { id: 'pmpt_1', variables: { question } } }).then(
      () => '0',
    );
  const { summary } = await run.evaluate(task(), { agent, models: { scripted: { price } }, maxCost: 1 });
  expect(summary).toMatchObject({
    cost_usd: 0.01,
    adaptations: [expect.stringContaining('without its version')],
  });
  expect(run.traces()[0].turns[0].messages.map(({ content }) => content)).toEqual([
    '[stored prompt pmpt_1]',
    'question: Double #0.',
    '0',
  ]);
});

test('a background reply is refused before it is asked for', async () => {
  const run = await taskProject(() => '0');
  const agent = (input, { fetch, baseURL, model }) =>
    post(fetch, `${baseURL}/responses`, { model, input, background: true });
  expect([(await run.evaluate(task(), { agent })).output, run.asked()]).toEqual([
    expect.stringContaining('Leave background out'),
    0,
  ]);
});

test.for([
  ['/model/titan/invoke', { inputText: 'Hi' }, null],
  ['/publishers/anthropic/models/claude:rawPredict', { messages: [] }, null],
  ['/api/generate', { model: 'llama', prompt: 'Hi' }, null],
  ['/v1/images/generations', { model: 'painter' }, null],
  ['/v1/messages/count_tokens', chatOf('Hi'), 0.03],
  ['/cars', { model: 'hatchback' }, 0.03],
])('after a request to %s with %j, the cost is %s', async ([path, body, cost]) => {
  const run = await taskProject((request) => (request.path === path ? { body: {} } : '0'));
  const agent = (input, context) =>
    post(context.fetch, originOf(run.server) + path, body).then(() => askingAgent()(input, context));
  const options = { agent, models: { scripted: { price } } };
  const first = await run.evaluate(task(3), options);
  expect(first.output.includes('3 requests went to a model by')).toBe(cost === null);
  expect(first.summary).toMatchObject({
    cost_usd: cost,
    paid_usd: cost,
    n_uncounted_requests: cost ? 0 : 3,
  });
  expect(run.predictions()[0].cost_usd).toBe(cost && 0.01);
  const { output } = await run.evaluate(task(3), { ...options, maxCost: 1, fresh: true });
  expect(output.includes('maxCost cannot be kept')).toBe(cost === null);
});

test('a refused key at a model API that we cannot read is no wrong answer', async () => {
  const run = await taskProject(() => refusal(401, 'Bad key.'));
  const agent = (prompt, { baseURL, model }) =>
    post(fetch, `${baseURL}/completions`, { model, prompt }).then(() => 'Sorry.');
  await run.evaluate(task(), { agent });
  expect(run.predictions()[0].error).toContain('ended in HTTP 401');
});

test('a judge that two scorers share counts each request once', async () => {
  const run = await taskProject((request) => (isJudging(request) ? 'It holds.\nVerdict: pass' : '0'));
  const kind = judge({ rubric: 'Is kind.' });
  const later = async (given) => (await kind(given)) && kind(given);
  const { summary } = await run.evaluate(task(3, { kind, later }), { models: { scripted: { price } } });
  expect(summary).toMatchObject({ judge_usage: { n_llm_calls: 3 }, cost_usd: 0.06, n_resumed: 0 });
  expect(run.asked()).toBe(6);
});

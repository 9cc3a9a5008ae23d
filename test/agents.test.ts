import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { defineTask, evalFetch, judge, multipleChoice, numeric } from '../src/index.ts';
import { serve } from './support/fixtures.ts';
import { completion, refusal } from './support/server.ts';
import { doubled, doubles, taskProject, unseenFetch } from './support/tasks.ts';
import { inKind } from './support/wire.ts';

const KEY = 'sk-real-0123456789abcdefghij';
const doubling = (count = 2, more = {}) =>
  defineTask({ name: 'doubling', data: doubles(count), scorers: { correct: numeric() }, ...more });
const right = (request) => String(doubled(request));
const post = (fetch, url, body, headers = {}) =>
  fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });

async function ask(input, { fetch, baseURL, apiKey, model }, more = {}) {
  const client = new OpenAI({ fetch, baseURL, apiKey, ...more });
  const { choices } = await client.chat.completions.create({
    model,
    messages: [{ role: 'user', content: input }],
  });
  return choices[0].message.content;
}

const readAll = (run, ...folders) =>
  folders
    .flatMap((folder) =>
      readdirSync(run.path(folder), { recursive: true }).map((name) => run.path(folder, name)),
    )
    .filter((path) => /\.jsonl?$/.test(path))
    .map((path) => readFileSync(path, 'utf8'))
    .join();

describe.for([
  [
    'chat/completions',
    {
      messages: [
        { role: 'assistant', tool_calls: [] },
        { role: 'tool', tool_call_id: 'call_0', content: 'eight' },
      ],
    },
  ],
  [
    'responses',
    {
      input: [
        { type: 'function_call' },
        { type: 'function_call_output', call_id: 'call_0', output: 'eight' },
      ],
    },
  ],
  [
    'messages',
    {
      messages: [
        { role: 'assistant', content: [] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'toolu_0', content: 'eight' }] },
      ],
    },
  ],
])('through /%s', ([path, later]) => {
  test.for([false, true])(
    'an agent is metered, traced and replayed byte for byte (stream: %s)',
    async (stream) => {
      const run = await taskProject((request) =>
        inKind(request, request.index === 0 ? { name: 'look', args: { n: 4 } } : 'It is 8.'),
      );
      const [[field, rest]] = Object.entries(later);
      const [heard, calls] = [[], []];
      async function agent(input, { fetch, baseURL, model }) {
        const opening = [{ role: 'user', content: input }];
        for (const items of [opening, [...opening, ...rest]]) {
          const response = await post(fetch, `${baseURL}/${path}`, { model, stream, [field]: items });
          heard.push([response.status, response.headers.get('content-type'), await response.text()]);
        }
        return '8';
      }
      const scorers = { correct: numeric(), tools: ({ toolCalls }) => calls.push(toolCalls) > 0 };
      const task = doubling(0, { data: [{ id: 'q', input: 'Double 4.', expected: 8 }], scorers });
      const { summary } = await run.evaluate(task, { agent, cache: 'cache' });
      expect(summary).toMatchObject({
        accuracy: 1,
        prompt_tokens: 20,
        completion_tokens: 10,
        n_llm_calls: 2,
        n_tool_calls: 1,
        n_unmetered: 0,
      });
      expect(calls[0]).toEqual([{ name: 'look', args: { n: 4 }, result: 'eight', step: 0 }]);
      expect((await run.proctor(['show', 'results/latest', 'q'])).stdout).toMatch(
        /user ---\nDouble 4.\n\n--- assistant ---\nCalls look\n {2}n: 4\n\n--- look result ---\neight\n\n--- assistant ---\nIt is 8.\n\n--- returned ---\n8/,
      );

      await run.server.close();
      await run.evaluate(task, { agent, cache: 'cache', cacheMode: 'replay' }, { OPENAI_BASE_URL: '' });
      expect(heard.slice(2)).toEqual(heard.slice(0, 2));
      expect(heard[0][1]).toBe(stream ? 'text/event-stream' : 'application/json');
    },
  );
});

describe.for([
  [
    'responses',
    'input',
    { previous_response_id: 'resp_0' },
    { type: 'function_call_output', call_id: 'call_0', output: 'eight' },
    refusal(400, 'Not found.', { code: 'previous_response_not_found' }),
  ],
  [
    'messages',
    'messages',
    { thread: { type: 'continue', previous_message_id: 'msg_0' } },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'toolu_0', content: 'eight' }] },
    refusal(404, 'Not found.', { details: { error_code: 'thread_not_found' } }),
  ],
])('a conversation that the server of /%s holds', ([path, field, link, result, lost]) => {
  const scripted = (loses) =>
    taskProject((request) =>
      loses && request.index === 1
        ? lost
        : inKind(request, request.index === 0 ? { name: 'look', args: {} } : '0'),
    );
  const continuing = (resends) =>
    async function agent(input, { fetch, baseURL, model }) {
      const send = (more) => post(fetch, `${baseURL}/${path}`, { model, system: 'Help.', ...more });
      const question = { role: 'user', content: input };
      await send({ [field]: [question] });
      const { ok } = await send({ [field]: [result], ...link });
      if (!ok && resends) await send({ [field]: [question, { role: 'assistant', content: [] }, result] });
      return '0';
    };

  test.for([false, true])('is traced as one, and replayed (lost and sent again: %s)', async (loses) => {
    const run = await scripted(loses);
    for (const cacheMode of [undefined, 'replay']) {
      const { summary } = await run.evaluate(doubling(1), {
        agent: continuing(true),
        cache: 'cache',
        cacheMode,
      });
      expect(summary).toMatchObject({ accuracy: 1, n_llm_calls: 2, total_tokens: 30, n_without_usage: 0 });
      expect(run.traces()[0].turns.map(({ messages }) => messages.map(({ role }) => role))).toEqual([
        ['system', 'user', 'assistant', 'tool', 'assistant'],
      ]);
      expect(run.server.requests).toHaveLength(loses ? 3 : 2);
    }
  });

  test('gives an error row when it is lost and the agent answers anyway', async () => {
    const run = await scripted(true);
    await run.evaluate(doubling(1), { agent: continuing(false) });
    expect(run.predictions()[0].error).toMatch(/^EndpointError: The server cannot go on/);
  });
});

test('a request goes out as written, but for usage, and the key goes only to the server of the run', async () => {
  const other = await serve(() => 'Elsewhere.');
  const run = await taskProject(
    (request) => (request.path.endsWith('embeddings') ? { body: {} } : inKind(request, '0')),
    { env: { OPENAI_API_KEY: KEY } },
  );
  const body = { model: 'mine', stream: true, odd_field: 1.5, messages: [{ role: 'user', content: 'Hi' }] };
  async function agent(input, context) {
    const { fetch, baseURL, apiKey } = context;
    await post(fetch, `${baseURL}/chat/completions`, body, { 'x-api-key': apiKey, 'x-team': 'shop' });
    await post(fetch, `${baseURL}/embeddings`, { input }, { authorization: `Bearer ${apiKey}` });
    await ask(input, { ...context, baseURL: other.url });
    return apiKey === KEY ? 'leaked' : '0';
  }
  expect((await run.evaluate(doubling(1), { agent })).summary.accuracy).toBe(1);
  expect(run.server.requests[0].body).toEqual({ ...body, stream_options: { include_usage: true } });
  expect(
    run.server.requests.map(({ headers }) => [
      headers['x-api-key'],
      headers.authorization,
      headers['x-team'],
    ]),
  ).toEqual([
    [KEY, undefined, 'shop'],
    [undefined, `Bearer ${KEY}`, undefined],
  ]);
  expect(JSON.stringify(other.requests[0].headers)).not.toContain(KEY);
});

test('a key that a stream echoes in two pieces is not stored', async () => {
  const run = await taskProject(() => `Key ${KEY}.`, { env: { OPENAI_API_KEY: KEY } });
  async function agent(input, { fetch, baseURL, apiKey, model }) {
    const body = { model, stream: true, messages: [{ role: 'user', content: input }] };
    return (
      await post(fetch, `${baseURL}/chat/completions`, body, { authorization: `Bearer ${apiKey}` })
    ).text();
  }
  await run.evaluate(doubling(1), { agent, outDir: 'out' });
  expect(run.predictions('out')).toMatchObject([
    { status: 'error', error: expect.stringContaining('holds your key') },
  ]);
  expect(readAll(run, 'out')).not.toContain(KEY.slice(-10));
});

test('an agent with its own provider needs no settings, and none of its secrets is stored', async () => {
  const own = await serve((request) => ({
    headers: { 'set-cookie': 'secret-cookie' },
    body: completion({ content: right(request) }, { echo: request.headers.authorization }),
  }));
  const search = await serve(({ path }) => ({
    headers: { 'x-token': 'secret-header' },
    body: { asked: path },
  }));
  const run = await taskProject(right, { env: { MODEL_ID: '', OPENAI_BASE_URL: '' } });
  const client = {
    fetch: evalFetch,
    baseURL: own.url,
    apiKey: 'secret-key-0123456789abcdef',
    model: 'theirs',
  };
  async function agent(input) {
    await post(evalFetch, `${search.url}/search?api_key=secret-query`, {});
    return ask(input, client);
  }
  const { summary } = await run.evaluate(doubling(8), {
    agent,
    minAccuracy: 1,
    cache: 'cache',
    outDir: 'out',
  });
  expect(summary).toMatchObject({ verdict: 'pass', demo: false, total_tokens: 120 });
  expect(readAll(run, 'out', 'cache')).not.toContain('secret');
  expect(await ask('Outside #4.', client)).toBe('8');
});

test("an agent that asks the run's model when there is none is told so, and nothing is sent", async () => {
  const run = await taskProject(right, { env: { MODEL_ID: '' } });
  const { verdict, output } = await run.evaluate(doubling(), { agent: ask });
  expect([verdict, run.asked()]).toEqual(['inconclusive', 0]);
  expect(output).toContain("The agent asks the run's model, and the run has none. Set MODEL_ID.");
  const judged = doubling(1, { scorers: { correct: judge({ rubric: 'Right.' }) } });
  await expect(run.evaluate(judged, { agent: ask })).rejects.toThrow('The judge of doubling');
});

test('repeats, and identical requests in one case, each get a reply of their own', async () => {
  const run = await taskProject(({ index }) => `#${index}`);
  const agent = async (input, context) =>
    (await Promise.all([ask(input, context), ask(input, context)])).join();
  const replies = async (more) => {
    await run.evaluate(doubling(1), { agent, repeats: 2, cache: 'cache', ...more });
    return run.predictions().map(({ raw }) => raw);
  };
  const first = await replies();
  expect(first.join().split(',').sort()).toEqual(['#0', '#1', '#2', '#3']);
  expect([await replies({ resume: true }), await replies(), run.asked()]).toEqual([first, first, 4]);
});

test('concurrency holds over cases and within them', async () => {
  const run = await taskProject(right, { latency: 10 });
  const agent = async (input, context) => (await Promise.all([1, 2, 3].map(() => ask(input, context))))[0];
  await run.evaluate(doubling(8), { agent, concurrency: 4 });
  expect(run.server.load.peak).toBe(4);
});

describe('a failure', () => {
  const swallowing = (input, context) => ask(input, context, { maxRetries: 5 }).catch(() => '0');

  test('is retried by us alone, and is an error row even when the agent answers', async () => {
    const run = await taskProject(() => refusal(500, 'Down.', {}, { 'retry-after-ms': '1' }));
    expect((await run.evaluate(doubling(1), { agent: swallowing })).summary.n_errors).toBe(1);
    expect(run.server.requests.filter(({ text }) => text !== 'Say OK.')).toHaveLength(8);
    expect(run.predictions()[0].error).toMatch(/^EndpointError: .*failed the request 8 times/);
  });

  test.for([
    [
      'a stream that breaks off',
      {
        headers: { 'content-type': 'text/event-stream' },
        body: 'data: {"choices":[{"delta":{"content":"9"}}]}\n\n',
      },
    ],
    ['a rate limit', refusal(429, 'Slow down.', {}, { 'retry-after-ms': '1' })],
  ])('such as %s is never seen by the agent', async ([, fault]) => {
    const run = await taskProject((request) => (request.index === 0 ? fault : right(request)));
    await run.evaluate(doubling(1), { agent: (input, context) => ask(input, context, { maxRetries: 0 }) });
    expect(run.predictions()[0]).toMatchObject({ status: 'correct', n_llm_calls: 1 });
  });

  test.for([
    ['truncated', refusal(400, "This model's maximum context length is 8 tokens.")],
    ['refused', refusal(400, 'No.', { code: 'content_filter' })],
    ['error', refusal(400, 'Odd.')],
  ])('that a topology would call %s is that for an agent too', async ([status, fault]) => {
    const run = await taskProject(() => fault);
    await run.evaluate(doubling(1), { agent: ask });
    expect([run.predictions()[0].status, run.asked()]).toEqual([status, 1]);
  });

  test('of a server that refuses stream_options is mended', async () => {
    const run = await taskProject((request) =>
      request.body.stream_options
        ? refusal(422, 'stream_options: Extra inputs are not permitted')
        : inKind(request, '0'),
    );
    const agent = (_, { fetch, baseURL }) =>
      post(fetch, `${baseURL}/chat/completions`, { stream: true, messages: [] }).then(() => 0);
    expect((await run.evaluate(doubling(1), { agent })).summary).toMatchObject({
      accuracy: 1,
      n_without_usage: 1,
    });
  });

  test.for([
    ['throws', () => undefined.length, /^TaskError: The agent threw TypeError: .*\n {4}at .*agents.test.ts/],
    ['hangs', () => new Promise(() => {}), /did not finish within timeout \(0.3 s\)/],
    ['returns nothing', () => {}, /returned nothing/],
    ["returns its framework's result", () => new Map(), /returned a Map/],
  ])('of an agent that %s is an error row that keeps its tokens', async ([, ending, cause]) => {
    const run = await taskProject(right);
    let signal;
    const agent = (input, context) => {
      signal = context.signal;
      return ask(input, context).then(ending);
    };
    await run.evaluate(doubling(1), { agent, timeout: 0.3 });
    expect(run.predictions()[0]).toMatchObject({
      status: 'error',
      error: expect.stringMatching(cause),
      total_tokens: 15,
    });
    expect(signal.aborted).toBe(true);
    expect([(await run.evaluate(doubling(1), { agent: ask })).summary.accuracy, run.asked()]).toEqual([1, 1]);
  });

  test('of an agent that loops for ever ends at a limit', async () => {
    const run = await taskProject(right);
    async function agent(_, { fetch, baseURL }) {
      for (;;)
        await post(fetch, `${baseURL}/chat/completions`, { messages: [{ role: 'user', content: '#1' }] });
    }
    await run.evaluate(doubling(1), { agent });
    expect([run.predictions()[0].error, run.asked()]).toEqual([
      expect.stringContaining('over 1,000 model requests'),
      1000,
    ]);
  });

  test("by the agent's own time-out costs one request, and is no wrong answer", async () => {
    const run = await taskProject((request) => sleep(150).then(() => right(request)));
    const impatient = (maxRetries) => (input, context) =>
      ask(input, context, { timeout: 50, maxRetries }).catch(() => 'Sorry.');
    expect([
      (await run.evaluate(doubling(1), { agent: impatient(2) })).summary.accuracy,
      run.asked(),
    ]).toEqual([1, 1]);
    expect((await run.evaluate(doubling(1), { agent: impatient(0) })).summary.n_errors).toBe(1);
    expect([
      (await run.evaluate(doubling(1), { agent: impatient(0) })).summary.accuracy,
      run.asked(),
    ]).toEqual([1, 1]);
  });
});

test('an agent that uses no fetch is scored, within concurrency, and the summary says what is unknown', async () => {
  const run = await taskProject(right, { latency: 10 });
  const { summary, output } = await run.evaluate(doubling(6), {
    agent: (input, context) => ask(input, { ...context, fetch: unseenFetch }),
    concurrency: 2,
  });
  expect([summary.accuracy, summary.n_unmetered, run.server.load.peak]).toEqual([1, 6, 2]);
  expect(output).toMatch(/tokens +unknown.*nothing of them can be resumed or replayed/s);
});

test('an image reaches an agent by its path', async () => {
  const run = await taskProject(right, {
    files: { 'set.csv': 'question,image_path,answer\nHow many?,a.png,3\n', 'a.png': '3' },
  });
  const map = (row) => ({ input: { question: row.question, image: row.image_path }, expected: row.answer });
  const agent = ({ image }) => readFileSync(image, 'utf8');
  expect((await run.evaluate(doubling(0, { data: 'set.csv', map }), { agent })).summary.accuracy).toBe(1);
});

test('an agent gets JSON as it is, options lettered, the contract, and the prompts of the run', async () => {
  const run = await taskProject(right, { files: { 'tuned/shop/doubling/system.txt': 'Tuned.' } });
  const seen = [];
  const agent = {
    name: 'shop',
    prompts: { system: 'Seed.', other: 'Kept.' },
    run: (input, { prompts, instructions }) => seen.push([input, prompts, instructions]) && { a: 1 },
  };
  await run.evaluate(
    doubling(0, { data: [{ input: { order: 7 }, expected: 1 }], instructions: 'Be brief.' }),
    { agent, prompts: 'tuned' },
  );
  expect(run.predictions()[0]).toMatchObject({ status: 'correct', predicted_answer: '{"a":1}' });
  await run.evaluate(
    multipleChoice({ name: 'pick', data: [{ input: 'Which?', choices: ['x', 'y'], expected: 'y' }] }),
    { agent, shuffle: 'none' },
  );
  expect(seen).toEqual([
    [{ order: 7 }, { system: 'Tuned.', other: 'Kept.' }, expect.stringContaining('Be brief.')],
    ['Which?\n\nA) x\nB) y', agent.prompts, expect.stringContaining('A or B')],
  ]);
});

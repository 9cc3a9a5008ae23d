import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import pLimit from 'p-limit';
import { assert, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { z as oldZod } from 'zod-4.0';
import { defineTask, defineTool, evalFetch, numeric } from '../../src/index.ts';
import { readRuns } from '../../src/results/read.ts';
import { summarize } from '../../src/results/summary.ts';
import { serve } from '../support/fixtures.ts';
import { calling, completion, refusal } from '../support/server.ts';
import { askingAgent, doubled, doubles, taskProject } from '../support/tasks.ts';
import { inKind } from '../support/wire.ts';

const doubling = (count = 2, more = {}) =>
  defineTask({ name: 'doubling', data: doubles(count), scorers: { correct: numeric() }, ...more });
const right = (request) => String(doubled(request));
const post = (fetch, url, body) => fetch(url, { method: 'POST', body: JSON.stringify(body) });
const ask = askingAgent();
const chat = async ({ fetch, baseURL, model }, messages, more = {}) =>
  (await (await post(fetch, `${baseURL}/chat/completions`, { model, messages, ...more })).json()).choices[0]
    .message;
const listFiles = (run, folder) =>
  readdirSync(run.path(folder), { recursive: true })
    .filter((name) => /\.jsonl?$/.test(name))
    .map((name) => run.path(folder, name));
const readAll = (run, ...folders) =>
  folders.flatMap((folder) => listFiles(run, folder).map((path) => readFileSync(path, 'utf8'))).join();

describe('a request that is not for a model', () => {
  test('is made again by a resumed run, reaches the agent untouched, and is stored nowhere', async () => {
    const service = await serve(({ index }) => ({
      headers: { link: `<${index}>` },
      body: 'Shakespeare token-7',
    }));
    const run = await taskProject(right, { env: { EVAL_CACHE: 'cache' } });
    const heard = [];
    async function agent(input, context) {
      const response = await post(context.fetch, `${service.url}?author=Shakespeare`, {});
      heard.push(`${response.headers.get('link')} ${await response.text()}`);
      return ask(input, context);
    }
    await run.evaluate(doubling(1), { agent });
    await run.evaluate(doubling(1), { agent, resume: true });
    expect([heard, run.asked()]).toEqual([['<0> Shakespeare token-7', '<1> Shakespeare token-7'], 1]);
    expect(readAll(run, 'results', 'cache')).not.toContain('token-7');
  });

  const searching =
    (url, tries = 1) =>
    async (input, context) => {
      for (let n = 0; n < tries; n++) await post(context.fetch, url, {}).catch(() => {});
      return ask(input, context);
    };

  test.for([429, 503, 'closed'])(
    'that ends in %s voids a right answer, unless its host may fail',
    async (status) => {
      const service = await serve(() => ({ status, body: '' }));
      if (status === 'closed') await service.close();
      const run = await taskProject(right);
      const agent = searching(service.url);
      const { verdict } = await run.evaluate(doubling(1), { agent, redact: true, minAccuracy: 1 });
      expect(verdict).toBe('inconclusive');
      expect(run.predictions()[0].error).toContain(`add 127.0.0.1:${service.port} to mayFail`);
      for (const mayFail of ['*', '127.0.0.1', service.url])
        expect((await run.evaluate(doubling(1), { agent, mayFail })).summary.accuracy).toBe(1);
    },
  );

  test.for([
    [503, 200],
    [404, 404],
  ])('that gets %i and then %i is no outage', async (statuses) => {
    const service = await serve(({ index }) => ({ status: statuses[index], body: '' }));
    const run = await taskProject(right);
    expect((await run.evaluate(doubling(1), { agent: searching(service.url, 2) })).summary.accuracy).toBe(1);
  });

  test("to Gemini's own API is a model's, which * does not cover", async () => {
    const gemini = await serve(() => refusal(503, 'Busy'));
    const run = await taskProject(right);
    const agent = searching(`${gemini.url}/models/flash:generateContent`);
    expect((await run.evaluate(doubling(1), { agent, mayFail: '*' })).summary.n_errors).toBe(1);
  });
});

describe("the agent's own fault", () => {
  test.for([
    ['unextracted', 'stop', JSON.parse],
    ['unextracted', 'stop', (text) => z.number().parse(text)],
    ['truncated', 'length', JSON.parse],
  ])('a reply that it cannot parse is %s (%#)', async ([status, finish, parse]) => {
    const run = await taskProject(() => ({ body: completion({ content: '{"n":' }, { finish }) }));
    await run.evaluate(doubling(1), { agent: async (input, context) => parse(await ask(input, context)) });
    expect(run.predictions()[0]).toMatchObject({ status, error: null });
    expect((await run.proctor(['show', 'results/latest', 'q0'])).stdout).toMatch(/SyntaxError|ZodError/);
  });

  test.for(['our', 'the global'])("a service's garbage through %s fetch is an error", async (which) => {
    const service = await serve(() => ({ body: '<html>' }));
    const run = await taskProject(right);
    async function agent(input, context) {
      await ask(input, context);
      return (await post(which === 'our' ? context.fetch : fetch, service.url, {})).json();
    }
    expect((await run.evaluate(doubling(1), { agent })).summary.n_errors).toBe(1);
  });

  test.for([() => expect(1).toBe(2), () => assert.equal(1, 2)])(
    'a failed assertion scores 0 (%#)',
    async (check) => {
      const run = await taskProject(right);
      await run.evaluate(doubling(1, { scorers: { correct: check } }));
      expect(run.predictions()[0]).toMatchObject({ status: 'wrong', scores: { correct: 0 } });
      expect(run.traces()[0].explanations.correct).toContain('expected 1');
    },
  );

  test('a guardrail call of one token leaves the answer whole', async () => {
    const run = await taskProject((request) =>
      request.body.max_tokens ? { body: completion({ content: 'Y' }, { finish: 'length' }) } : right(request),
    );
    async function agent(input, context) {
      const answer = await ask(input, context);
      await chat(context, [{ role: 'user', content: `Safe? ${answer}` }], { max_tokens: 1 });
      return answer;
    }
    expect((await run.evaluate(doubling(), { agent })).summary.accuracy).toBe(1);
  });

  test('a reply with an unknown reason is one error, whose tokens count, and is asked for by the rerun', async () => {
    const run = await taskProject((request) =>
      request.index === 0 ? { body: completion({ content: '0' }, { finish: 'novel' }) } : '0',
    );
    const { summary } = await run.evaluate(doubling(1));
    expect([summary.n_errors, summary.total_tokens, run.server.requests.length]).toEqual([1, 15, 1]);
    expect((await run.evaluate(doubling(1))).summary.accuracy).toBe(1);
  });
});

describe('requests that are shared between cases', () => {
  const complete = async (client, input) =>
    (
      await client.chat.completions.create({
        model: 'scripted',
        messages: [{ role: 'user', content: input }],
      })
    ).choices[0].message.content;

  test("through a client that was built on the first case's fetch are right", async () => {
    const run = await taskProject(right, { latency: 2 });
    let client;
    function agent(input, { fetch, baseURL, apiKey }) {
      client ??= new OpenAI({ fetch, baseURL, apiKey });
      return complete(client, input);
    }
    await run.evaluate(doubling(12), { agent, concurrency: 3 });
    expect(run.predictions().map(({ status, n_llm_calls }) => [status, n_llm_calls])).toEqual(
      Array(12).fill(['correct', 1]),
    );
  });

  test.for(['p-limit', 'a worker loop'])('through %s are right', async (kind) => {
    const run = await taskProject(right, { latency: 2 });
    const client = new OpenAI({ fetch: evalFetch, baseURL: run.server.url, apiKey: 'x' });
    const jobs = [];
    async function work() {
      for (; jobs.length > 0; jobs.shift()) await jobs[0]();
    }
    const enqueue = (job) => new Promise((resolve) => jobs.push(() => job().then(resolve)) === 1 && work());
    const queue = kind === 'p-limit' ? pLimit(1) : enqueue;
    await run.evaluate(doubling(12), {
      agent: (input) => queue(() => complete(client, input).catch(() => 'Sorry.')),
      concurrency: 4,
    });
    expect(run.summary()).toMatchObject({ accuracy: 1, n_llm_calls: 12 });
  });
});

test('a rejection that is awaited late is the error of its case, and of nothing else', async () => {
  const script = `import { defineTask, exact, runEval } from 'vitest-proctor';
    async function agent(input, { fetch, baseURL, model }) {
      const ask = async (content) => {
        const body = JSON.stringify({ model, messages: [{ role: 'user', content }] });
        const response = await fetch(baseURL + '/chat/completions', { method: 'POST', body });
        if (!response.ok) throw new Error('Failed on ' + input);
        return 'a';
      };
      const [slow, failing] = [ask('slow'), ask('failing')];
      return (await slow) + (await failing);
    }
    const task = defineTask({ name: 't', data: [{ id: 'q', input: 'A secret riddle', expected: 'aa' }], scorers: { correct: exact() } });
    console.log((await runEval(task, { agent, redact: true })).verdict);`;
  const run = await taskProject(({ text }) => (text === 'slow' ? sleep(100, 'a') : refusal(400, 'No.')), {
    files: { 'main.mjs': script },
  });
  const { code, stdout, output } = await run.node(['main.mjs']);
  expect([code, stdout, output.includes('secret riddle')]).toEqual([0, 'inconclusive\n', false]);
});

test("toolCalls are in time order, each with its own result, although a sub-agent's ids are the same", async () => {
  const run = await taskProject(({ system, body: { messages } }) => {
    const name = (system === 'main' ? ['lookup', 'verify'] : ['refund'])[(messages.length - 2) / 2];
    return name ? calling([[name, {}]]) : 'Done.';
  });
  async function converse(system, input, context) {
    const messages = [
      { role: 'system', content: system },
      { role: 'user', content: input },
    ];
    for (;;) {
      const message = await chat(context, messages);
      const [call] = message.tool_calls ?? [];
      if (!call) return message.content;
      if (call.function.name === 'lookup') await converse('sub', input, context);
      messages.push(message, {
        role: 'tool',
        tool_call_id: call.id,
        content: `${call.function.name} result`,
      });
    }
  }
  const seen = [];
  const scorers = { correct: ({ toolCalls }) => seen.push(...toolCalls) > 0 };
  await run.evaluate(doubling(1, { scorers }), {
    agent: (input, context) => converse('main', input, context),
  });
  expect(seen).toEqual(
    ['lookup', 'refund', 'verify'].map((name, step) => ({ name, step, args: {}, result: `${name} result` })),
  );
});

test('an agent with a URL of its own cannot stand for two providers of one id', async () => {
  const [run, other] = [await taskProject(right), await serve(right)];
  const models = {
    one: { model: 'same', baseUrl: run.server.url },
    two: { model: 'same', baseUrl: other.url },
  };
  const options = { models, model: ['one', 'two'], agent: askingAgent('same', run.server.url) };
  await expect(run.evaluate(doubling(6), options, { MODEL_ID: '' })).rejects.toThrow(
    'given the model two, and asks another',
  );
});

describe('a tool', () => {
  const look = (run, parameters = z.object({})) =>
    defineTool({ name: 'look', description: 'Looks.', parameters, run });

  test('whose result holds a key leaves it in no file, although the model repeats it, and still replays', async () => {
    const key = 'shop/"key"+0123456789';
    const run = await taskProject(
      ({ body: { messages } }) =>
        messages.at(-1).role === 'tool' ? `${messages.at(-1).content}\n0` : calling([['look', {}]]),
      {
        env: { SHOP_API_KEY: key, EVAL_CACHE: 'cache' },
      },
    );
    const task = doubling(1, { tools: [look(() => `Bad key ${key}`)], extract: (reply) => reply.at(-1) });
    await run.evaluate(task);
    const { summary } = await run.evaluate(task, { cacheMode: 'replay' });
    expect([summary.accuracy, run.asked()]).toEqual([1, 2]);
    expect(readAll(run, 'results', 'cache')).toContain('Bad key [hidden]');
    expect(readAll(run, 'results', 'cache')).not.toContain('0123456789');
  });

  test('keeps the descriptions of a schema from an older zod', () => {
    const parameters = oldZod.object({ city: oldZod.string().describe('Where.') });
    expect(look(() => '', parameters).parameters.properties.city.description).toBe('Where.');
  });
});

describe('the cache', () => {
  const varied = ({ index }) => `View ${index}: 0`;
  const team = { topology: 'sequential', teamSize: 2, cache: 'cache' };
  const replays = async (run) =>
    (await run.evaluate(doubling(8), { ...team, cacheMode: 'replay' })).summary.n_errors === 0;

  test('replays after two commands have recorded into it at once', async () => {
    const script = `import { defineTask, numeric, runEval } from 'vitest-proctor';
      const task = defineTask({ name: 'doubling', data: ${JSON.stringify(doubles(8))}, scorers: { correct: numeric() } });
      await runEval(task, { ...${JSON.stringify(team)}, outDir: process.argv[2] });`;
    const run = await taskProject(
      async (request) => {
        // Both commands' first requests are held until all are in flight.
        await expect.poll(() => run.server.requests.length, { timeout: 30_000 }).toBeGreaterThanOrEqual(16);
        await sleep((request.index * 7) % 20);
        return varied(request);
      },
      { files: { 'main.mjs': script } },
    );
    await Promise.all(['a', 'b'].map((folder) => run.node(['main.mjs', folder])));
    expect(await replays(run)).toBe(true);
    expect(run.predictions().length).toBe(8);
  });

  test('gains the replies of a run that resumes into it', async () => {
    const run = await taskProject((request) => (request.index === 9 ? refusal(400, 'No.') : varied(request)));
    await run.evaluate(doubling(8), { ...team, cache: undefined });
    await run.evaluate(doubling(8), team);
    expect([await replays(run), run.asked()]).toEqual([true, 17]);
  });

  test('is passed over where a reply names an item that has expired', async () => {
    const held = new Set();
    const run = await taskProject(
      (request) => {
        const { previous_response_id: id } = request.body;
        if (id && !held.has(id))
          return refusal(400, `Previous response with id '${id}' not found.`, {
            code: 'previous_response_not_found',
          });
        held.add(`resp_${request.index}`);
        return inKind(request, '0');
      },
      { env: { EVAL_CACHE: 'cache' } },
    );
    const agent =
      (followUp) =>
      async (input, { fetch, baseURL, apiKey, model }) => {
        const { responses } = new OpenAI({ fetch, baseURL, apiKey });
        const { id } = await responses.create({ model, input });
        return (await responses.create({ model, input: followUp, previous_response_id: id })).output_text;
      };
    await run.evaluate(doubling(1), { agent: agent('Sure?') });
    held.clear();
    expect((await run.evaluate(doubling(1), { agent: agent('Really?') })).summary.accuracy).toBe(1);
    expect(
      (await run.evaluate(doubling(1), { agent: agent('Really?'), cacheMode: 'replay' })).summary.accuracy,
    ).toBe(1);
  });

  test('is passed over where an Anthropic stream lacks its last event', async () => {
    const run = await taskProject((request) => inKind(request, '0'), { env: { EVAL_CACHE: 'cache' } });
    async function agent(input, { fetch, baseURL, model }) {
      const response = await post(fetch, `${baseURL}/messages`, {
        model,
        stream: true,
        messages: [{ role: 'user', content: input }],
      });
      return (await response.text()).includes('message_stop') ? '0' : undefined;
    }
    await run.evaluate(doubling(1), { agent });
    for (const path of listFiles(run, 'cache'))
      writeFileSync(path, readFileSync(path, 'utf8').replaceAll('message_stop', 'ping'));
    expect([(await run.evaluate(doubling(1), { agent })).summary.accuracy, run.asked()]).toEqual([1, 2]);
  });
});

test('a clock in the prompt is named as the reason for paying twice, and redact hides the text', async () => {
  const run = await taskProject(right);
  let clock = 0;
  const agent = (input, context) => ask(`${input}\nIt is minute ${clock}.`, context);
  await run.evaluate(doubling(3), { agent });
  clock++;
  const { output } = await run.evaluate(doubling(3), { agent, resume: true });
  expect(output).toMatch(/3 replies were paid for twice.*q0, in message 1 \(user\), at "It is minute 1\."/);
  clock++;
  expect((await run.evaluate(doubling(3), { agent, resume: true, redact: true })).output).toMatch(
    /twice.*q0, in message 1 \(user\)\. /,
  );
});

test('a run that resumes on another server names both', async () => {
  const [run, other] = [
    await taskProject((request) => (request.index ? '0' : refusal(400, 'No.'))),
    await serve(right),
  ];
  await run.evaluate(doubling());
  const { output } = await run.evaluate(doubling(), {}, { OPENAI_BASE_URL: other.url });
  expect(output).toMatch(
    new RegExp(`came from \\S+:${run.server.port}, and the rest will come from \\S+:${other.port}`),
  );
});

test.for([false, true])(
  'a summary follows from its stored rows and its gates (redact: %s)',
  async (redact) => {
    const run = await taskProject((request) => {
      const finish = request.index % 5 === 0 ? 'length' : 'stop';
      return { body: completion({ content: right(request) }, { finish, model: `v${request.index % 2}` }) };
    });
    const { summary } = await run.evaluate(doubling(6), { topology: 'sequential', minAccuracy: 0.5, redact });
    const [{ rows }] = await readRuns(run.path('results/latest'));
    const facts = {
      setup: summary.setup,
      rows,
      selected: 6,
      available: 6,
      skipped: 0,
      seconds: summary.total_s,
    };
    const { created_at: _, ...rebuilt } = summarize(facts, { minAccuracy: 0.5 });
    expect(summary).toMatchObject(rebuilt);
    expect([rebuilt.n_cut_replies, rebuilt.served_models, Object.keys(rebuilt.usage_by_role).length]).toEqual(
      [5, ['v0', 'v1'], 4],
    );
  },
);

test('a service that breaks off its body is an outage, and a JSON-RPC call that is retried under a new id is none', async () => {
  const service = await serve(({ body }, response) => {
    if (body.jsonrpc) return { status: body.id === 1 ? 503 : 200, body: '' };
    response.writeHead(200, { 'content-length': 99 }).write('{', () => response.destroy());
  });
  const run = await taskProject(right);
  const after = (bodies) => async (input, context) => {
    for (const body of bodies) await (await post(context.fetch, service.url, body)).text().catch(() => {});
    return ask(input, context);
  };
  await run.evaluate(doubling(1), { agent: after([{}]) });
  expect(run.predictions()[0].error).toContain('ended in a broken connection');
  const calls = [1, 2].map((id) => ({ jsonrpc: '2.0', id, method: 'look' }));
  expect((await run.evaluate(doubling(1), { agent: after(calls) })).summary.accuracy).toBe(1);
});

test("a throw in an agent's timer is its case's error, without a database's password", async () => {
  const script = `import { defineTask, exact, runEval } from 'vitest-proctor';
    const agent = () => new Promise(() => setTimeout(() => { throw new Error('No ' + process.env.DATABASE_URL); }));
    await runEval(defineTask({ name: 't', data: [{ input: 'Hm?', expected: 'a' }], scorers: { correct: exact() } }), { agent });`;
  const run = await taskProject(right, {
    files: { 'main.mjs': script },
    env: { DATABASE_URL: 'postgres://u:hunter2@db/x' },
  });
  const { code, output } = await run.node(['main.mjs']);
  expect([code, run.predictions()[0].error]).toEqual([
    0,
    expect.stringContaining('threw Error: No postgres://u[hidden]db/x'),
  ]);
  expect(output).not.toContain('hunter2');
});

test("a trace holds only what is new in a system prompt that counts the agent's steps", async () => {
  const run = await taskProject(() => '0');
  async function agent(input, context) {
    const messages = [{ role: 'user', content: input }];
    for (let step = 0; step < 20; step++) {
      const content = `${'Be kind. '.repeat(500)}Step ${step}.${' Be brief.'.repeat(500)}`;
      messages.push(await chat(context, [{ role: 'system', content }, ...messages]), {
        role: 'user',
        content: `Go on, ${step}.`,
      });
    }
    return '0';
  }
  await run.evaluate(doubling(1), { agent });
  const trace = JSON.stringify(run.traces());
  expect([trace.length < 2 * 9500, trace.includes('Step 19.')]).toEqual([true, true]);
});

import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { Factuality } from 'autoevals';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { calledTools, defineTask, defineTool, evalFetch, numeric } from '../src/index.ts';
import { serve } from './support/fixtures.ts';
import { calling, refusal } from './support/server.ts';
import { doubled, doubles, taskProject, unseenFetch } from './support/tasks.ts';

const KEY = 'sk-real-0123456789abcdefghij';
/** A cent a request. */
const models = { scripted: { price: { input: 1000, output: 0 } } };
const doubling = (count = 2, more = {}) =>
  defineTask({ name: 'doubling', data: doubles(count), scorers: { correct: numeric() }, ...more });
const right = (request) => String(doubled(request));
const failing = refusal(400, 'Not now.');

/** A client that is built before any case, and is handed nothing. */
function connect({ url }, more = {}) {
  const client = new OpenAI({ baseURL: url, apiKey: KEY, ...more });
  return async (content) =>
    (await client.chat.completions.create({ model: 'scripted', messages: [{ role: 'user', content }] }))
      .choices[0].message.content;
}

describe('a model request on the global fetch', () => {
  test('is metered and traced, and has the key that it has on ours', async () => {
    const run = await taskProject(right);
    const { summary } = await run.evaluate(doubling(4), {
      agent: connect(run.server),
      cache: 'cache',
      models,
    });
    expect(summary).toMatchObject({ accuracy: 1, n_llm_calls: 4, cost_usd: 0.04, n_unmetered: 0 });
    expect(run.traces()[1].turns[0].messages.map(({ content }) => content)).toEqual(['Double #1.', '2']);
    expect(run.asked()).toBe(4);
    for (const more of [{}, { fetch: evalFetch }]) {
      const options = { agent: connect(run.server, more), cache: 'cache', cacheMode: 'replay' };
      expect([(await run.evaluate(doubling(4), options)).summary.n_cached, run.asked()]).toEqual([4, 0]);
    }
  });

  test.for([undefined, { include_usage: true }])(
    'gets the stream that it asked for (stream_options: %j)',
    async (stream_options) => {
      const run = await taskProject(right);
      const client = new OpenAI({ baseURL: run.server.url, apiKey: KEY });
      async function agent(content) {
        const asked = {
          model: 'scripted',
          messages: [{ role: 'user', content }],
          stream: true,
          stream_options,
        };
        const counts = [];
        for await (const { choices } of await client.chat.completions.create(asked))
          counts.push(choices.length);
        return counts;
      }
      const outside = await agent('Twice #0.');
      expect(outside.includes(0)).toBe(Boolean(stream_options));
      const { summary } = await run.evaluate(doubling(1), { agent });
      expect([JSON.parse(run.predictions()[0].raw), summary.total_tokens]).toEqual([outside, 15]);
    },
  );

  test('that fails is an error row, although the agent answers', async () => {
    const run = await taskProject((request) => (doubled(request) === 2 ? failing : right(request)));
    const ask = connect(run.server);
    await run.evaluate(doubling(3), { agent: (input) => ask(input).catch(() => 'Sorry.') });
    expect(run.predictions().map(({ status }) => status)).toEqual(['correct', 'error', 'correct']);
  });

  test('that the agent gives up on costs once, and is no wrong answer', async () => {
    const run = await taskProject((request) => sleep(150).then(() => right(request)));
    const ask = connect(run.server, { timeout: 50, maxRetries: 0 });
    const evaluate = () => run.evaluate(doubling(1), { agent: (input) => ask(input).catch(() => 'Sorry.') });
    expect((await evaluate()).summary.n_errors).toBe(1);
    expect([(await evaluate()).summary.accuracy, run.asked()]).toEqual([1, 1]);
  });

  test('to a server that the run does not name is metered, and asked again every time', async () => {
    let reply = right;
    const [run, own] = [await taskProject(right), await serve((request) => reply(request))];
    const options = { agent: connect(own), cache: 'cache', resume: true };
    const { summary, output } = await run.evaluate(doubling(), options);
    expect([summary.accuracy, summary.total_tokens]).toEqual([1, 30]);
    expect(output).toContain(`Replies from ${new URL(own.url).origin} are not stored`);
    reply = () => '-1';
    for (const cacheMode of ['record', 'replay'])
      expect((await run.evaluate(doubling(), { ...options, cacheMode })).summary.accuracy).toBe(0);

    own.requests.length = 0;
    const named = { ...options, models: { own: { baseUrl: own.url } } };
    await run.evaluate(doubling(), named);
    await run.evaluate(doubling(), named);
    expect(own.requests).toHaveLength(2);
  });

  const usingTool = (request) =>
    request.body.tools && request.body.messages.at(-1).role !== 'tool'
      ? calling([['look', {}]])
      : right(request);
  const look = (run) => defineTool({ name: 'look', description: 'Looks.', parameters: z.object({}), run });
  const senders = {
    'a sub-agent': (ask) => [{}, { agent: async (input) => (await ask('Think about #1.')) && ask(input) }],
    'a tool': (ask) => [{ tools: [look(() => ask('Look up #1.'))] }, {}],
    'a scorer': (ask) => [{ scorers: { correct: async () => Boolean(await ask('Grade #1.')) } }, {}],
    setup: (ask) => [{ setup: () => ask('Invent #1.') }, {}],
  };

  describe.for(Object.keys(senders))('from %s', (sender) => {
    test.for([undefined, evalFetch])('keeps to maxCost, and is paid for once (fetch: %o)', async (fetch) => {
      const run = await taskProject(usingTool);
      const [definition, options] = senders[sender](connect(run.server, { fetch }));
      const evaluate = (more) =>
        run.evaluate(doubling(8, definition), { ...options, models, concurrency: 1, ...more });
      const { summary } = await evaluate({ maxCost: 0.07 });
      expect([summary.paid_usd, run.asked()]).toEqual([0.07, 7]);
      const whole = (await evaluate({})).summary;
      expect([whole.accuracy, whole.cost_usd]).toEqual([1, (7 + run.asked()) / 100]);
      expect(whole.judge_usage?.n_llm_calls ?? 0).toBe(sender === 'a scorer' ? 8 : 0);
    });

    test.for([failing, refusal(400, 'No.', { code: 'content_filter' })])(
      'is never a wrong answer when it fails',
      async (fault) => {
        const run = await taskProject((request) =>
          request.text.startsWith('Double') ? usingTool(request) : fault,
        );
        const ask = connect(run.server);
        const [definition, options] = senders[sender]((text) => ask(text).catch(() => 'Sorry.'));
        await run.evaluate(doubling(1, definition), options);
        expect(run.predictions()[0].status).toBe(
          sender === 'a sub-agent' && fault !== failing ? 'refused' : 'error',
        );
      },
    );
  });

  test('of setup does not pass for the whole cost of an agent that we cannot see', async () => {
    const run = await taskProject(right);
    const [definition] = senders.setup(connect(run.server));
    const { summary } = await run.evaluate(doubling(1, definition), { agent: () => '0', models });
    expect(summary).toMatchObject({ n_llm_calls: 1, n_unmetered: 1, cost_usd: null });
  });

  test("of an autoevals scorer counts with the judge's, and its tool call is not the case's", async () => {
    const run = await taskProject((request) =>
      request.body.tools ? calling([['select_choice', { choice: 'C', reasons: 'Same.' }]]) : right(request),
    );
    const client = new OpenAI({ baseURL: run.server.url, apiKey: KEY });
    const factual = ({ input, output, expected }) =>
      Factuality({ input, output, expected: String(expected), client, model: 'scripted' });
    const { summary } = await run.evaluate(doubling(3, { scorers: { factual } }));
    expect(summary).toMatchObject({
      accuracy: 1,
      n_llm_calls: 3,
      n_tool_calls: 0,
      judge_usage: { n_llm_calls: 3 },
    });
  });

  test("adds its recorded time to a tool's latency, and none of setup's", async () => {
    const run = await taskProject((request) =>
      sleep(request.text.startsWith('Double') ? 0 : 300, usingTool(request)),
    );
    const ask = connect(run.server);
    const latency = async (sender) => {
      await run.evaluate(doubling(1, senders[sender](ask)[0]), { cache: 'cache' });
      return run.predictions()[0].latency_s;
    };
    await latency('a tool');
    expect(await latency('a tool')).toBeGreaterThanOrEqual(0.29);
    expect(run.summary().n_cached).toBe(3);
    expect(await latency('setup')).toBeLessThan(await latency('a tool'));
  });
});

describe('any other request on the global fetch', () => {
  const post = (url, more = {}) => fetch(url, { method: 'POST', body: '{"q":1}', ...more });

  test('is neither changed nor stored', async () => {
    const run = await taskProject(right);
    const service = await serve(({ path }, response) => {
      if (path === '/v1') response.writeHead(307, { location: '/moved' }).end();
      else response.writeHead(200, { 'content-encoding': 'gzip', 'set-cookie': 'a=b' }).end(gzipSync('0'));
    });
    const read = async () => {
      const response = await post(service.url, { headers: { 'x-own': 'yes' } });
      return [response.url, response.redirected, response.headers.getSetCookie(), await response.text()];
    };
    const outside = await read();
    const sent = service.requests.splice(0).map(({ headers, body }) => [headers, body]);
    for (const _ of [1, 2]) {
      await run.evaluate(doubling(1), { agent: read, cache: 'cache' });
      expect(JSON.parse(run.predictions()[0].raw)).toEqual(outside);
      expect(service.requests.splice(0).map(({ headers, body }) => [headers, body])).toEqual(sent);
    }
  });

  test.for([
    ['HTTP 503', () => ({ status: 503, body: '' })],
    ['no connection', (_, response) => void response.destroy()],
    ['no response', () => undefined],
    [
      'a broken connection',
      (_, response) =>
        void response.writeHead(200, { 'content-length': 9 }).write('0', () => response.destroy()),
    ],
  ])('that ends in %s is an error row, unless its host may fail', async ([ending, script]) => {
    const [run, service] = [await taskProject(right), await serve(script)];
    const signal = () => (ending === 'no response' ? AbortSignal.timeout(50) : undefined);
    const agent = () =>
      post(service.url, { signal: signal() })
        .then((response) => response.text())
        .catch(() => '')
        .then(() => '0');
    await run.evaluate(doubling(1), { agent });
    expect(run.predictions()[0].error).toContain(`127.0.0.1:${service.port} ended in ${ending}`);
    expect((await run.evaluate(doubling(1), { agent, mayFail: ['127.0.0.1'] })).summary.accuracy).toBe(1);
  });

  test('that succeeds when it is retried is no outage', async () => {
    const run = await taskProject(right);
    const service = await serve(({ index }) => ({ status: index === 0 ? 503 : 200, body: '0' }));
    const agent = async () => (await post(service.url)) && (await post(service.url)).text();
    expect((await run.evaluate(doubling(1), { agent })).summary.accuracy).toBe(1);
  });

  test("gets the real key for the stand-in, at the run's server alone", async () => {
    const [run, other] = [
      await taskProject(() => '0', { env: { OPENAI_API_KEY: KEY } }),
      await serve(() => '0'),
    ];
    async function agent(_, { baseURL, apiKey }) {
      for (const url of [baseURL, other.url])
        await post(`${url}/files`, { headers: { authorization: `Bearer ${apiKey}` } });
      return '0';
    }
    await run.evaluate(doubling(1), { agent });
    expect(
      [run.server, other].map(({ requests }) => requests[0].headers.authorization.includes(KEY)),
    ).toEqual([true, false]);
  });
});

describe('a model request that goes past every fetch', () => {
  const mixing = (run, other = run.server) => {
    const [seen, unseen] = [connect(run.server), connect(other, { fetch: unseenFetch, maxRetries: 0 })];
    return async (input) => (await unseen('Think about #1.').catch(() => 'Sorry.')) && seen(input);
  };

  test('makes the cost unknown, and stops a run under maxCost', async () => {
    const run = await taskProject(right);
    const options = { agent: mixing(run), models, concurrency: 1 };
    const { summary } = await run.evaluate(doubling(3), options);
    expect(summary).toMatchObject({ accuracy: 1, cost_usd: null, n_uncounted_requests: 3 });
    run.asked();
    const { output } = await run.evaluate(doubling(3), { ...options, maxCost: 1 });
    expect([output, run.asked()]).toEqual([expect.stringContaining('maxCost cannot be kept'), 1]);
  });

  test.for(['HTTP 503', 'no connection'])('is an error row when it ends in %s', async (ending) => {
    const [run, other] = [await taskProject(right), await serve(() => refusal(503, 'Down.'))];
    if (ending === 'no connection') await other.close();
    await run.evaluate(doubling(1), { agent: mixing(run, other) });
    expect(run.predictions()[0].error).toContain(`ended in ${ending}`);
  });
});

describe('outside a case', () => {
  test("the host's requests pass untouched and spoil no right answer, during a run and after it", async () => {
    const run = await taskProject((request) =>
      request.text === 'Mine.' ? refusal(503, 'Down.') : right(request),
    );
    const [before, ask] = [globalThis.fetch, connect(run.server, { maxRetries: 0 })];
    const askOwn = () => ask('Mine.').catch(({ status }) => status);
    let start;
    const own = new Promise((resolve) => {
      start = resolve;
    }).then(askOwn);
    async function agent(input) {
      start();
      await own;
      return ask(input);
    }
    const { summary } = await run.evaluate(doubling(1), { agent });
    expect([summary.accuracy, summary.n_llm_calls, await own, await askOwn(), run.asked()]).toEqual([
      1, 1, 503, 503, 3,
    ]);
    expect(globalThis.fetch).toBe(before);
  });

  test('a mock of fetch still answers, and evalFetch can take its place', async () => {
    const run = await taskProject(right);
    onTestFinished(() => vi.unstubAllGlobals());
    const agent = (input) => connect(run.server)(input);
    vi.stubGlobal('fetch', async () => Response.json({ choices: [{ message: { content: '0' } }] }));
    expect([(await run.evaluate(doubling(1), { agent })).summary.accuracy, run.asked()]).toEqual([1, 0]);
    vi.stubGlobal('fetch', evalFetch);
    expect([(await run.evaluate(doubling(1), { agent })).summary.n_llm_calls, await agent('#2')]).toEqual([
      1,
      '4',
    ]);
  });
});

describe.for(['before the run', 'by the first case', 'whenever it is empty'])(
  'a queue that is started %s',
  (started) => {
    function createQueue() {
      const jobs = [];
      let wake;
      async function work() {
        do {
          if (jobs.length === 0)
            await new Promise((resolve) => {
              wake = resolve;
            });
          for (; jobs.length > 0; jobs.shift()) await jobs[0]();
        } while (started !== 'whenever it is empty');
      }
      let working = started === 'before the run' && work();
      return (job) =>
        new Promise((resolve) => {
          const isFirst = jobs.push(() => job().then(resolve)) === 1;
          if (!working || (isFirst && started === 'whenever it is empty')) working = work();
          wake?.();
        });
    }

    const queued = (ask, rewrite = (input) => input) => {
      const queue = createQueue();
      return (input) => queue(() => ask(rewrite(input)).catch(() => 'Sorry.'));
    };

    test('is served, counted and replayed, and its cases are said to be unknown', async () => {
      const run = await taskProject(right, { latency: 2 });
      const evaluate = () =>
        run.evaluate(doubling(12), {
          agent: queued(connect(run.server)),
          concurrency: 4,
          cache: 'cache',
          models,
        });
      const { summary, output } = await evaluate();
      expect([summary.accuracy, summary.n_llm_calls, summary.cost_usd, run.asked()]).toEqual([
        1, 12, 0.12, 12,
      ]);
      expect(output).toContain('The case of some model requests is unknown');
      expect([(await evaluate()).summary.accuracy, run.asked()]).toEqual([1, 0]);
    });

    test.for([
      ['maxCost is spent', { maxCost: 0.03 }, 3],
      ['a replay lacks a reply', { cache: '.', cacheMode: 'replay' }, 0],
    ])('sends none of its backlog once %s', async ([, options, paid]) => {
      const run = await taskProject(right, { latency: 2 });
      const [ask, answers] = [queued(connect(run.server)), []];
      const agent = (input) => answers[answers.push(ask(input)) - 1];
      await run.evaluate(doubling(12), { agent, concurrency: 6, models, ...options });
      await Promise.all(answers);
      expect(run.asked()).toBe(paid);
    });

    test("leaves no case wrong when a service's request fails", async () => {
      const [run, service] = [await taskProject(right), await serve(() => ({ status: 503, body: '' }))];
      const search = (body) =>
        fetch(service.url, { method: 'POST', body: JSON.stringify({ body }) }).then(() => 'Sorry.');
      await run.evaluate(doubling(6), { agent: queued(search), concurrency: 3 });
      expect(run.predictions().map(({ status }) => status)).toEqual(Array(6).fill('error'));
    });

    test('that hides the question gives the whole cost or none', async () => {
      const run = await taskProject(right, { latency: 2 });
      const [ask, grade] = [connect(run.server), queued(connect(run.server))];
      const scorers = { correct: async () => Boolean(await grade('Grade #1.')) };
      const { summary } = await run.evaluate(doubling(4, { scorers }), { agent: ask, models });
      expect(summary.cost_usd).toBe(started === 'before the run' ? null : 0.08);
    });

    test.for([false, true])(
      'leaves no case wrong when a request fails (question hidden: %s)',
      async (hides) => {
        for (const bad of [0, 1, 6, 11]) {
          const run = await taskProject(
            (request) => (doubled(request) === 2 * bad ? failing : right(request)),
            { latency: 2 },
          );
          const agent = queued(connect(run.server), (input) =>
            hides ? input.replace('Double', 'Twice') : input,
          );
          await run.evaluate(doubling(12), { agent, concurrency: 4 });
          const statuses = run.predictions().map(({ status }) => status);
          expect(statuses[bad]).toBe('error');
          expect(statuses.filter((status) => status !== 'correct' && status !== 'error')).toEqual([]);
        }
      },
    );

    test('gives a scorer no tool calls that may be incomplete', async () => {
      const run = await taskProject(() => calling([['look', {}]], 'Done.'), { latency: 2 });
      const scorers = { called: calledTools({ calls: () => [{ name: 'look' }] }) };
      await run.evaluate(doubling(6, { scorers }), { agent: queued(connect(run.server)), concurrency: 3 });
      expect(
        run.predictions().filter(({ status }) => status === 'wrong' || status === 'unextracted'),
      ).toEqual([]);
      expect(run.predictions().at(-1).error).toContain('A scorer reads toolCalls');
    });
  },
);

import { Socket } from 'node:net';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CALCULATOR, endpointAt, KEY, provider, serving } from '../../../test/support/providers.ts';
import { completion, refusal } from '../../../test/support/server.ts';
import { asStream, inKind, stream } from '../../../test/support/wire.ts';

const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
const OK = { message: { content: 'ok' }, finish: 'stop' };
const delta = (fields) => ({ choices: [{ index: 0, delta: fields }] });
const ending = (finish_reason = 'stop') => ({ choices: [{ index: 0, delta: {}, finish_reason }] });
const counts = { choices: [], usage: USAGE };
const sse = (...events) => stream(events).body;
const WHOLE = sse(delta({ content: 'ok' }), ending(), counts, '[DONE]');
const stored = ({ seconds, ...reply }) => JSON.stringify(reply);
const streamFlags = ({ requests }) => requests.map(({ body }) => body.stream ?? false);
const call = (id, args, rest = {}) => ({
  id,
  type: 'function',
  function: { name: 'calculator', arguments: args },
  ...rest,
});

describe('a streamed reply is stored as the same reply unstreamed', () => {
  const signature = { extra_content: { google: { thought_signature: 's' } } };
  const calls = (...pieces) => pieces.map((piece) => delta({ tool_calls: [piece] }));
  const thinking = (text) => ({ type: 'thinking', thinking: [{ type: 'text', text }] });
  const detail = (text, rest = {}) => ({ type: 'reasoning.text', text, ...rest });
  const encrypted = { type: 'reasoning.encrypted', data: 'x' };
  const block = (thinking, signature) => ({ type: 'thinking', thinking, signature });

  test.each([
    [
      "Azure's filter chunks",
      [{ model: '', choices: [] }, delta({ content: 'a' }), { model: '', choices: [{ index: 0 }] }],
      { content: 'a' },
    ],
    [
      'null fields',
      [
        delta({ content: null, reasoning_content: 'hm' }),
        delta({ content: 'a', reasoning_content: null, tool_calls: null }),
      ],
      { content: 'a', reasoning_content: 'hm' },
    ],
    [
      "Mistral's parts",
      [
        delta({ content: [thinking('h')] }),
        delta({ content: [thinking('m'), { type: 'text', text: 'a' }] }),
        delta({ content: 'b' }),
      ],
      { content: [thinking('hm'), { type: 'text', text: 'ab' }] },
    ],
    [
      "OpenRouter's details",
      [detail('h'), detail('m', { signature: 's' }), detail('', { signature: '' }), encrypted]
        .map((one) => delta({ reasoning_details: [one] }))
        .concat(delta({ content: 'a' })),
      { content: 'a', reasoning_details: [detail('hm', { signature: 's' }), encrypted] },
    ],
    [
      "LiteLLM's thinking blocks",
      [block('h', ''), block('m', ''), block('', 's'), block('so', 't')].map((one) =>
        delta({ thinking_blocks: [one] }),
      ),
      { thinking_blocks: [block('hm', 's'), block('so', 't')] },
    ],
    [
      'interleaved calls',
      calls(
        call('a', '{', { index: 0 }),
        call('b', '[', { index: 1 }),
        { index: 0, function: { arguments: '}' } },
        { index: 1, id: 'other', function: { arguments: ']' } },
      ),
      { tool_calls: [call('a', '{}'), call('b', '[]')] },
    ],
    [
      "Gemini's calls, without an index",
      calls(call('a', '{'), { function: { arguments: '}' } }, signature, call('b', '{}')),
      { tool_calls: [call('a', '{}', signature), call('b', '{}')] },
    ],
    [
      'calls without an index or an id',
      calls(call('', '{}'), call('', '[]')),
      { tool_calls: [call('', '{}'), call('', '[]')] },
    ],
    [
      'calls under one index',
      calls(call('a', '{}', { index: 0 }), call('b', '[]', { index: 0 })),
      { tool_calls: [call('a', '{}'), call('b', '[]')] },
    ],
    ['a message in place of deltas', [{ choices: [{ message: { content: 'a' } }] }], { content: 'a' }],
    [
      'a key split between events',
      [KEY.slice(0, 9), KEY.slice(9)].map((content) => delta({ content })),
      { content: '***' },
    ],
    [
      'running counts',
      [{ ...delta({ content: 'a' }), usage: { ...USAGE, completion_tokens: 1 } }],
      { content: 'a' },
    ],
  ])('%s', async (_, events, message) => {
    const { ask } = await provider(
      ({ index }) =>
        index ? { body: completion(message) } : stream([...events, ending(), counts, '[DONE]']),
      { streams: false },
    );
    expect(stored(await ask())).toBe(stored(await ask()));
  });

  test('wherever its bytes are split', async () => {
    const text = fc.string({
      unit: fc.constantFrom('a', 'é', '😀', '\n', '"', '\u2028', '\ndata: [DONE]\n'),
    });
    const message = fc.record({
      content: text,
      reasoning: text,
      tool_calls: fc.array(text).map((all) => all.slice(0, 3).map((args, n) => call(`c${n}`, args))),
    });
    let next;
    const { url } = await serving(async ({ body }, response) => {
      const whole = { body: completion(next.message, { model: 'served' }) };
      if (!body.stream) return whole;
      const events = asStream(whole, body).body.replaceAll('\n\n', '\n\n: keep-alive\n\n');
      const bytes = Buffer.from(events.replaceAll('\n', next.lineEnd));
      const cuts = [0, ...next.cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b)];
      for (const [index, from] of cuts.entries()) {
        await new Promise((written) => response.write(bytes.subarray(from, cuts[index + 1]), written));
        await setImmediate();
      }
      response.end();
    });
    const [on, off] = ['on', 'off'].map((stream) => endpointAt([url], { stream }));
    const cases = fc.record({
      message,
      cuts: fc.array(fc.nat(), { minLength: 8, maxLength: 30 }),
      lineEnd: fc.constantFrom('\n', '\r\n'),
    });
    const agrees = async (drawn) => {
      next = drawn;
      expect(stored(await on.ask())).toBe(stored(await off.ask()));
    };
    await fc.assert(fc.asyncProperty(cases, agrees), { seed: 1, numRuns: 40 });
  });

  test("with Groq's own place for the counts", async () => {
    const { ask } = await provider(() =>
      stream([delta({ content: 'ok' }), { ...ending(), x_groq: { usage: USAGE } }]),
    );
    expect(await ask()).toMatchObject({ ...OK, usage: USAGE });
  });

  test('on the Responses API, even if the last event lacks the items', async () => {
    const item = { type: 'message', content: [{ type: 'output_text', text: 'ok' }] };
    const { ask } = await provider(
      () =>
        stream([
          { type: 'response.output_text.delta', delta: 'ok' },
          { type: 'response.output_item.done', item },
          { type: 'response.completed', response: { status: 'completed', output: [] } },
        ]),
      { api: 'responses' },
    );
    expect(await ask()).toMatchObject(OK);
  });
});

describe('a stream that fails after its 200', () => {
  const begun = sse(delta({ content: 'Answer: A' }));
  test.each([
    ['vLLM', sse({ error: { message: 'died', code: 500 } }, ending(), '[DONE]')],
    ['older vLLM', sse({ object: 'error', message: 'died' }, ending())],
    ['Groq', sse({ ...ending(), x_groq: { error: 'died' } })],
    ['older llama.cpp', `error: {"message":"died"}\n\n${sse(ending())}`],
    ['a named event', `event: error\ndata: died\n\n${sse(ending())}`],
    ['a torn event', `data: {"cho\n\n${sse(ending())}`],
    ['[DONE] alone', sse('[DONE]')],
    ['nothing more', ''],
  ])('is no answer: %s', async (_, rest) => {
    const { ask } = await provider(({ index }) => (index ? 'ok' : { body: begun + rest }));
    expect(await ask()).toMatchObject(OK);
  });

  test('is no answer when its connection drops', async () => {
    const { ask, server } = await provider(({ index }, response) =>
      index ? 'ok' : void response.write(begun, () => response.destroy()),
    );
    expect(await ask()).toMatchObject(OK);
    expect(streamFlags(server)).toEqual([true, true]);
  });

  test('without a status is asked for unstreamed, once', async () => {
    const { ask, server } = await provider(({ index }) => (index < 3 ? { body: begun } : 'ok'));
    expect(await ask()).toMatchObject(OK);
    expect(streamFlags(server)).toEqual([true, false, true, true]);
  });

  test("is an overflow if its code says so, as OpenAI's Responses streams do", async () => {
    const error = {
      type: 'error',
      code: 'context_length_exceeded',
      message: 'Your input exceeds the context window.',
    };
    const { ask } = await provider(() => stream([error]), { api: 'responses', stream: 'on' });
    expect(await ask()).toMatchObject({ finish: 'context' });
  });

  test('late is a timeout, since each attempt may be billed', async () => {
    const { ask, server } = await provider(
      (_, response) => void response.write(begun, () => response.destroy()),
      { timeScale: 0.0001, timeout: 86_400, latency: 20 },
    );
    await expect(ask()).rejects.toThrow('gateway');
    expect(server.requests).toHaveLength(2);
  });
});

describe('a finished reply is kept', () => {
  test.each([
    [
      'dropped in its counts',
      (response) => response.write(WHOLE.slice(0, -30), () => response.destroy()),
      null,
    ],
    ['left open', (response) => response.write(WHOLE), USAGE],
  ])('when its stream is %s', async (_, write, usage) => {
    const { ask, server } = await provider((_, response) => void write(response));
    expect(await ask()).toMatchObject({ ...OK, usage });
    expect(server.requests).toHaveLength(1);
  });
});

describe('the idle limit', () => {
  /** A limit of 60 ms. */
  const QUICK = { timeScale: 0.0002 };

  test('ends a stream that has stalled, whatever comments it sends', async () => {
    const { ask, server } = await provider((_, response) => {
      response.write(sse(delta({ content: 'So' })));
      const comments = setInterval(() => response.write(': keep-alive\n\n'), 5);
      response.on('close', () => clearInterval(comments));
    }, QUICK);
    await expect(ask()).rejects.toThrow(/silent.*EVAL_TIMEOUT/);
    expect(server.requests).toHaveLength(2);
  });

  test('spares a model that thinks before its first token, and one that keeps writing', async () => {
    const { ask, server } = await provider(
      async (_, response) => {
        response.write(sse(delta({ role: 'assistant', content: '' })));
        await sleep(400);
        for (let n = 0; n < 80; n++) await sleep(5, response.write(sse(delta({ content: 'a' }))));
        response.end(sse(ending()));
      },
      { timeScale: 0.001 },
    );
    expect((await ask()).message.content).toHaveLength(80);
    expect(server.requests).toHaveLength(1);
  });
});

describe('a server', () => {
  const UNVERIFIED = refusal(400, 'Your organization must be verified to stream this model', {
    param: 'stream',
  });
  const STREAM_ONLY = refusal(400, 'This model only supports streaming.', { code: 'streaming_required' });

  test.each([
    UNVERIFIED,
    refusal(400, 'Tools are not supported with streaming; streaming is not supported here'),
    refusal(500, 'Cannot use tools with stream'),
  ])('that refuses to stream is asked for whole replies (%#)', async (answer) => {
    const { askMany, notices, server } = await provider(({ body }) =>
      body.stream || body.stream_options ? answer : 'ok',
    );
    for (const reply of await askMany(8, { tools: [CALCULATOR] }))
      expect([reply.message.content, reply.adaptations]).toEqual(['ok', undefined]);
    expect(server.requests).toHaveLength(12);
    expect(notices).toEqual([expect.stringContaining('refused to stream')]);
  });

  test('whose upstream fails is still asked to stream', async () => {
    const { ask, server } = await provider(({ index }) =>
      index ? 'ok' : refusal(500, 'upstream: stream disabled'),
    );
    await ask();
    expect(streamFlags(server)).toEqual([true, true]);
  });

  test('that refuses stream_options streams without them, and the lack of counts is told', async () => {
    const { askMany, notices, server } = await provider(({ body }) =>
      body.stream_options ? refusal(422, 'body.stream_options: Extra inputs are not permitted') : 'ok',
    );
    expect(await askMany(8)).toMatchObject(Array(8).fill(OK));
    expect(streamFlags(server)).toEqual(Array(12).fill(true));
    expect(notices).toEqual([expect.stringContaining('without token counts')]);
  });

  test.each([
    ['on', () => UNVERIFIED, 'EVAL_STREAM'],
    ['off', () => STREAM_ONLY, 'EVAL_STREAM'],
    ['auto', ({ body }) => (body.stream ? UNVERIFIED : STREAM_ONLY), 'refused to stream too'],
  ])('that cannot do with stream: %s ends the run', async (stream, script, cure) => {
    const { ask } = await provider(script, { stream });
    await expect(ask()).rejects.toMatchObject({ fatal: true, message: expect.stringContaining(cure) });
  });

  test('gets no stream_options when extraBody turns streaming off', async () => {
    const { ask, server } = await provider(() => 'ok');
    await ask('q', { extraBody: { stream: false } });
    expect([server.requests[0].body.stream, server.requests[0].body.stream_options]).toEqual([
      false,
      undefined,
    ]);
  });

  const encoded = (name, body) => ({ headers: { 'content-encoding': name }, body });
  test.each([
    ['ignores stream', 'on', { body: JSON.stringify(completion({ content: 'ok' })) }],
    ['always streams', 'off', { body: WHOLE }],
    ['gzips a stream', 'on', encoded('gzip', gzipSync(WHOLE))],
    ['gzips a whole reply', 'off', encoded('gzip', gzipSync(JSON.stringify(completion({ content: 'ok' }))))],
    ['uses Brotli', 'on', encoded('br', brotliCompressSync(WHOLE))],
    ['streams over 32 MB', 'on', { body: `: ${'x'.repeat(33e6)}\n\n${WHOLE}` }],
  ])('that %s just works', async (_, stream, { headers, body }) => {
    const { ask, server } = await provider((_, response) => void response.writeHead(200, headers).end(body), {
      stream,
    });
    expect(await ask()).toMatchObject({ ...OK, usage: USAGE });
    expect(streamFlags(server)).toEqual([stream === 'on']);
  });
});

test('a socket gets TCP keep-alive, new or reused', async () => {
  const set = vi.spyOn(Socket.prototype, 'setKeepAlive');
  onTestFinished(() => set.mockRestore());
  const during = [];
  const { ask } = await provider((request) => {
    during.push(set.mock.calls.at(-1));
    return inKind(request, 'ok');
  });
  await ask();
  await ask();
  expect(during).toEqual(Array(2).fill([true, 60_000]));
});

import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CALCULATOR, endpointAt, KEY, provider, serving } from '../../../test/support/providers.ts';
import { calling, completion, refusal } from '../../../test/support/server.ts';
import { chatApi } from './chat-api.ts';
import { responsesApi } from './responses-api.ts';
import { maskSecrets } from './secrets.ts';
import { parseServerError } from './server-error.ts';

const QUESTION = { role: 'user', content: 'q' };

/** The reply to `answer`, and the request that sends that reply back. */
async function roundTrip(answer, { edit = {}, ...options } = {}) {
  const { ask, server } = await provider(() => answer, options);
  const reply = await ask('q', { tools: [CALCULATOR] });
  const results = (reply.message.tool_calls ?? []).map(({ id }) => ({
    role: 'tool',
    tool_call_id: id,
    content: '2',
  }));
  await ask('q', { messages: [QUESTION, { ...reply.message, ...edit }, ...results] });
  return { reply, first: server.requests[0], sent: server.requests[1].body };
}

describe('the chat API', () => {
  test('a plain exchange', async () => {
    const { reply, first } = await roundTrip('Answer: A');
    expect(first).toMatchObject({
      path: '/v1/chat/completions',
      headers: { authorization: `Bearer ${KEY}` },
    });
    expect(first.body).toEqual({
      model: 'm',
      messages: [QUESTION],
      temperature: 0.2,
      top_p: 0.9,
      seed: 7,
      max_tokens: 32768,
      stream: true,
      stream_options: { include_usage: true },
      tools: [{ type: 'function', function: CALCULATOR }],
    });
    expect(reply).toEqual({
      message: { role: 'assistant', content: 'Answer: A' },
      finish: 'stop',
      usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
      seconds: expect.any(Number),
    });
  });

  test('the client takes no key, URL or log level from the environment', async () => {
    const [named, other] = [await serving(() => 'ok'), await serving(() => 'ok')];
    vi.stubEnv('OPENAI_API_KEY', 'from-the-environment');
    vi.stubEnv('OPENAI_BASE_URL', other.url);
    vi.stubEnv('OPENAI_LOG', 'debug');
    const debug = vi.spyOn(console, 'debug');
    onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
    await endpointAt([named.url], { apiKey: undefined }).ask();
    expect(named.requests[0].headers).not.toHaveProperty('authorization');
    expect(debug).not.toHaveBeenCalled();
  });

  test("a URL's login and query are sent", async () => {
    const { url, requests } = await serving(() => 'ok');
    await endpointAt([`${url.replace('//', '//me:p%40ss@')}/?api-version=1`]).ask();
    expect(requests[0]).toMatchObject({
      path: '/v1/chat/completions?api-version=1',
      headers: { authorization: `Basic ${btoa('me:p@ss')}` },
    });
  });

  test.each([
    [
      'null content at the cap',
      completion({ reasoning: 'Answer: B' }, { finish: 'length' }),
      { message: { content: '' }, finish: 'length' },
    ],
    ['missing usage', completion({ content: 'a' }, { usage: undefined }), { usage: null }],
    ['a refusal', completion({ refusal: 'I cannot.' }), { message: { content: 'I cannot.' } }],
    [
      'blank lines first',
      `\n\n${JSON.stringify(completion({ content: 'a' }))}`,
      { message: { content: 'a' } },
    ],
    [
      'content in parts',
      completion({
        content: [
          { type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] },
          { type: 'text', text: 'a' },
          { type: 'text', text: 'b' },
        ],
      }),
      { message: { content: 'ab', reasoning: 'hm' } },
    ],
  ])('%s', async (_, body, expected) => {
    expect((await roundTrip({ body })).reply).toMatchObject(expected);
  });

  test.each([
    ['DeepSeek and llama.cpp', { reasoning_content: 'hm' }],
    ['vLLM and Ollama', { reasoning: 'hm' }],
    ['OpenRouter', { reasoning: 'hm', reasoning_details: [{ type: 'reasoning.encrypted', data: 'xyz' }] }],
  ])('reasoning from %s goes back as it came', async (_, fields) => {
    const call = {
      id: 'c',
      type: 'function',
      function: { name: 'calculator', arguments: '{}' },
      extra_content: { signature: 's' },
    };
    const { reply, sent } = await roundTrip({ body: completion({ ...fields, tool_calls: [call] }) });
    expect(reply.message).toMatchObject({ content: '', reasoning: 'hm' });
    expect(sent.messages[1]).toEqual({ role: 'assistant', content: null, ...fields, tool_calls: [call] });
  });

  test.each(['{"expression": "1+', '', '[1]'])(
    'the arguments %j stay as written, and go back valid',
    async (written) => {
      const { reply, sent } = await roundTrip(calling([['calculator', written]]));
      expect(reply.message.tool_calls[0].arguments).toBe(written);
      expect(sent.messages[1].tool_calls[0].function.arguments).toBe('{}');
    },
  );

  test('calls without ids get distinct ones, and arguments that came as an object become text', async () => {
    const call = { function: { name: 'calculator', arguments: { expression: '1' } } };
    const { reply } = await roundTrip({ body: completion({ tool_calls: [call, { ...call, id: '' }] }) });
    expect(reply.message.tool_calls).toEqual(
      ['call00100', 'call00101'].map((id) => ({ id, name: 'calculator', arguments: '{"expression":"1"}' })),
    );
  });
});

describe('the responses API', () => {
  const api = 'responses';
  const thought = {
    type: 'reasoning',
    id: 'rs_1',
    summary: [{ type: 'summary_text', text: 'hm' }],
    encrypted_content: 'xyz',
  };
  const said = (text) => ({
    type: 'message',
    id: 'msg_1',
    role: 'assistant',
    content: [{ type: 'output_text', text, annotations: [] }],
  });
  const call = { type: 'function_call', id: 'fc_1', call_id: 'c', name: 'calculator', arguments: '{"expr' };
  const response = (output, rest = {}) => ({
    body: {
      status: 'completed',
      error: null,
      output,
      usage: { input_tokens: 3, output_tokens: 4, total_tokens: 7 },
      ...rest,
    },
  });

  test('tools and reasoning items go round with nothing stored', async () => {
    const { reply, first, sent } = await roundTrip(response([thought, said('so'), call]), { api });
    expect(first.path).toBe('/v1/responses');
    expect(first.body).toEqual({
      model: 'm',
      input: [QUESTION],
      temperature: 0.2,
      top_p: 0.9,
      max_output_tokens: 32768,
      store: false,
      stream: true,
      include: ['reasoning.encrypted_content'],
      tools: [{ type: 'function', ...CALCULATOR, strict: false }],
    });
    expect(reply).toMatchObject({
      message: { content: 'so', reasoning: 'hm', tool_calls: [{ id: 'c', arguments: '{"expr' }] },
      usage: { prompt_tokens: 3, completion_tokens: 4, total_tokens: 7 },
    });
    expect(sent.input).toEqual([
      QUESTION,
      thought,
      said('so'),
      { ...call, arguments: '{}' },
      { type: 'function_call_output', call_id: 'c', output: '2' },
    ]);
  });

  test('a reply that was edited goes back edited', async () => {
    const { sent } = await roundTrip(response([thought, said('a b')]), { api, edit: { content: 'a' } });
    expect(sent.input).toEqual([QUESTION, thought, said('a')]);
  });

  test('an incomplete reply hit the cap, and its dangling reasoning is not sent back', async () => {
    const cut = response([thought], {
      status: 'incomplete',
      incomplete_details: { reason: 'max_output_tokens' },
    });
    const { reply, sent } = await roundTrip(cut, { api, edit: { content: '(no reply)' } });
    expect(reply).toMatchObject({ finish: 'length', message: { content: '' } });
    expect(sent.input).toEqual([QUESTION, { type: 'message', role: 'assistant', content: '(no reply)' }]);
  });

  test('a failed reply is retried, and a refused `include` is left out', async () => {
    const { ask } = await provider(
      ({ index, body }) => {
        if (index === 0)
          return response([], { status: 'failed', error: { code: 'server_error', message: 'oops' } });
        return body.include
          ? refusal(400, 'Encrypted content is not supported with this model.', { param: 'include' })
          : response([said('a')]);
      },
      { api },
    );
    expect(await ask()).toMatchObject({
      message: { content: 'a' },
      adaptations: [expect.stringContaining('include')],
    });
  });
});

describe('whatever a server sends', () => {
  const run = { seed: 1, numRuns: 200 };

  test('a reply is read as text, or given a reason', () => {
    const fields = ['content', 'tool_calls', 'reasoning', 'reasoning_details', 'summary', 'arguments'];
    const anything = fc.dictionary(fc.constantFrom(...fields), fc.jsonValue());
    const reads = (message, type) => {
      const body = {
        choices: [{ message, finish_reason: 'stop' }],
        status: 'completed',
        output: [{ ...message, type }],
      };
      for (const wire of [chatApi, responsesApi]) {
        expect(wire.read(body, { messages: [] }).message.content).toBeTypeOf('string');
      }
    };
    fc.assert(fc.property(anything, fc.constantFrom('message', 'reasoning', 'function_call'), reads), run);
  });

  test('an error shows nothing of a question that it quotes', () => {
    const question = fc.stringMatching(/^[α-ω]{16}[α-ω \n"\\]{0,80}$/u);
    const hides = (content, escaped) => {
      const message = `Bad: ${escaped ? JSON.stringify(content) : content} is no good`;
      const { shown } = parseServerError(
        JSON.stringify({ error: { message } }),
        [{ role: 'user', content }],
        maskSecrets([]),
      );
      expect(shown).toMatch(/^Bad: "?…$/);
    };
    fc.assert(fc.property(question, fc.boolean(), hides), run);
  });
});

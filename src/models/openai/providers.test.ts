import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ask as rollOut } from '../../../test/support/ask.ts';
import { CALCULATOR, endpointAt, provider } from '../../../test/support/providers.ts';
import { calling, completion, refusal } from '../../../test/support/server.ts';
import { stream } from '../../../test/support/wire.ts';

// What particular providers are documented or reported to do, imitated on loopback. Gemini's hidden reasoning is in
// bill.test.ts, and filters and vLLM's `repetition` are in usable-replies.test.ts.

const OK = { message: { content: 'ok' }, finish: 'stop' };
const TOOLS = { tools: [CALCULATOR] };
const gemini = (status, message) => ({ status, body: [{ error: { message, code: status } }] });
const caps = ({ requests }) => requests.map(({ body }) => body.max_tokens);
const FIREWORKS = refusal(400, 'Requests with max_tokens > 4096 must have stream=true', {
  param: 'max_tokens',
});

describe.each([
  [
    'Together',
    refusal(400, 'This model only supports streaming. Set "stream": true.', { code: 'streaming_required' }),
  ],
  ['DashScope', refusal(400, 'parameter.enable_thinking must be set to false for non-streaming calls')],
  ['Fireworks', FIREWORKS],
])('%s answers only as a stream', (_, answer) => {
  test('and gets one', async () => {
    const { ask, server } = await provider(({ body }) => (body.stream ? 'ok' : answer));
    expect(await ask()).toMatchObject(OK);
    expect(caps(server)).toEqual([32768]);
  });

  test('even after a broken one', async () => {
    const { ask, server, notices } = await provider(({ body, index }) =>
      body.stream ? (index ? 'ok' : stream(['[DONE]'])) : answer,
    );
    expect(await ask()).toMatchObject(OK);
    expect([caps(server), notices]).toEqual([[32768, 32768, 32768], []]);
  });
});

describe('the token cap is fitted and recorded', () => {
  const together = (cap) =>
    300 + cap > 32769 &&
    refusal(
      422,
      `Input validation error: \`inputs\` tokens + \`max_new_tokens\` must be <= 32769. Given: 300 \`inputs\` tokens and ${cap} \`max_new_tokens\``,
    );
  const flat = (message) => ({
    status: 400,
    body: { object: 'error', message, type: 'BadRequestError', code: 400 },
  });
  const sglang = (cap) =>
    cap > 8192
      ? flat(`max_completion_tokens is too large: ${cap}.This model supports at most 8192 completion tokens.`)
      : 300 + cap > 8192 &&
        flat(
          `Requested token count exceeds the model's maximum context length of 8192 tokens. You requested a total of ${300 + cap} tokens: 300 tokens from the input messages and ${cap} tokens for the completion.`,
        );

  test.each([
    ['Fireworks, unstreamed', (cap) => cap > 4096 && FIREWORKS, [32768, 4096], /4096/],
    ['Together', together, [32768, 32469], /32769.*less the prompt/],
    ['SGLang', sglang, [32768, 8192, 7892], /8192.*less the prompt/],
  ])('%s', async (_, refuse, sent, note) => {
    const { ask, server } = await provider(({ body }) => refuse(body.max_tokens) || 'ok', { stream: 'off' });
    const reply = await ask();
    expect(caps(server)).toEqual(sent);
    expect(reply).toMatchObject({ ...OK, capSent: sent.at(-1) });
    expect(reply.adaptations.at(-1)).toMatch(note);
  });

  test("but not for LM Studio's overlong prompt", async () => {
    const error =
      'Trying to keep the first 9120 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens, which is not enough.';
    const { ask, server, notices } = await provider(({ text }) =>
      text === 'long' ? { status: 400, body: { error } } : 'ok',
    );
    expect(await ask('long')).toMatchObject({ finish: 'context' });
    await ask();
    expect([caps(server), notices]).toEqual([[32768, 32768], []]);
  });

  test("and OpenAI's refusal of a spent cap is a cut reply", async () => {
    const { ask, server } = await provider(() =>
      refusal(
        400,
        'Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.',
      ),
    );
    expect(await ask('q', { maxTokens: 16 })).toMatchObject({ finish: 'length', message: { content: '' } });
    expect(caps(server)).toEqual([16]);
  });
});

describe.each([504, 524])("a gateway's %i", (status) => {
  const cut = { status, body: `<html><title>${status}: A timeout occurred</title></html>` };

  test('after a long wait is a timeout, with a hint', async () => {
    const { ask, server } = await provider(() => cut, { latency: 20, timeScale: 0.0004 });
    await expect(ask()).rejects.toThrow(/2 times.*gateway gave up/);
    expect(server.requests).toHaveLength(2);
  });

  test('at once is an ordinary fault', async () => {
    const { ask } = await provider(({ index }) => (index < 3 ? cut : 'ok'));
    expect(await ask()).toMatchObject(OK);
  });
});

describe("a model's malformed tool call", () => {
  const GROQ = {
    message: 'Failed to call a function. Please adjust your prompt.',
    type: 'invalid_request_error',
    code: 'tool_use_failed',
  };
  const LLAMA = { message: 'Failed to parse input at pos 395: <tool_call>', code: 500, type: 'server_error' };
  const OLLAMA = refusal(500, "error parsing tool call: raw='{1', err=invalid character '1'", {
    type: 'api_error',
  });

  test.each([
    ['Gemini', { body: completion({}, { finish: 'function_call_filter: MALFORMED_FUNCTION_CALL' }) }],
    ['Groq', { status: 400, body: { error: GROQ } }],
    ['Groq, in a stream', stream([{ error: GROQ }])],
    ['llama.cpp', { status: 500, body: { error: LLAMA } }],
    ['llama.cpp, in a stream', stream([{ error: LLAMA }])],
    [
      'newer llama.cpp',
      refusal(500, 'The model produced output that does not match the expected peg-native format'),
    ],
    ['Ollama', OLLAMA],
  ])('on %s uses up a request, and the model is told', async (_, answer) => {
    const { result, requests, tally } = await rollOut({}, ({ index }) => (index ? 'Answer: B' : answer));
    expect(requests).toHaveLength(2);
    expect(requests[1].body.messages.slice(2)).toEqual([
      { role: 'assistant', content: '(malformed tool call)' },
      { role: 'user', content: expect.stringMatching(/^ERROR: .*malformed/) },
    ]);
    expect(result).toMatchObject({ status: 'correct', toolCalls: 1, usage: { solver: { n_llm_calls: 2 } } });
    expect(tally.adaptations).toEqual([expect.stringContaining('could not parse')]);
  });

  test('every time ends the turn at its limit, with no request sent twice', async () => {
    const { result, requests } = await rollOut({}, () => OLLAMA);
    expect(result.status).toBe('truncated');
    expect(new Set(requests.map(({ text }) => text)).size).toBe(requests.length);
  });

  test("is found out although Ollama's stream loses the error", async () => {
    const { ask, server } = await provider(({ body }) =>
      body.stream ? stream([{ choices: [{ delta: {} }] }]) : OLLAMA,
    );
    expect(await ask('q', TOOLS)).toMatchObject({ malformedCall: true });
    expect(server.requests.map(({ body }) => body.seed)).toEqual([7, 7]);
  });

  test.each([
    ['under another status', refusal(503, LLAMA.message), TOOLS],
    ['without tools', refusal(500, LLAMA.message), {}],
    ['in other words', refusal(500, 'Failed to parse the tool call'), TOOLS],
  ])('is not made of an outage %s', async (_, answer, fields) => {
    const { ask } = await provider(({ index }) => (index ? 'ok' : answer));
    expect(await ask('q', fields)).toMatchObject(OK);
  });

  test("reaches an agent under a status that its framework won't retry", async () => {
    const { endpoint, server } = await provider(() => OLLAMA);
    const request = {
      api: 'chat',
      path: '/chat/completions',
      headers: {},
      json: TOOLS,
      body: '{}',
      messages: [],
    };
    expect(await endpoint.relay(request, new AbortController().signal)).toMatchObject({
      malformedCall: true,
      response: { status: 400, body: JSON.stringify(OLLAMA.body) },
    });
    expect(server.requests).toHaveLength(1);
  });
});

describe('a hint', () => {
  const MARKUP = '<tool_call>\n{"name":"calculator","arguments":{"expression":"1+1"}}\n</tool_call>';

  test.each([
    ['call markup that SGLang left unparsed', { content: MARKUP }, /--tool-call-parser.*EVAL_TOOLS=text/],
    ['an answer left in the reasoning', { reasoning_content: 'Answer: B' }, /reasoning parser/],
  ])('is given once for %s, and recorded', async (_, message, hint) => {
    const { askMany, notices } = await provider(() => ({ body: completion(message) }));
    for (const reply of await askMany(3, TOOLS)) expect(reply.adaptations).toEqual(notices);
    expect(notices).toEqual([expect.stringMatching(hint)]);
  });

  test.each([
    ['markup without tools', completion({ content: MARKUP }), {}],
    ['markup in thinking', completion({ content: `<think>${MARKUP}</think>B` }), TOOLS],
    ['reasoning that was cut', completion({ reasoning: 'hm' }, { finish: 'length' }), {}],
  ])('is not given for %s', async (_, body, fields) => {
    const { ask } = await provider(() => ({ body }));
    expect(await ask('q', fields)).not.toHaveProperty('adaptations');
  });

  test.each([
    [[3000, 3900, 3500], [expect.stringContaining('drop their start')]],
    [[3000, 3900, 4000], []],
  ])("tells whether Ollama's prompts of %j tokens lost their start", async (counts, hints) => {
    const { tally } = await rollOut({}, ({ index }) => {
      const { body } =
        index < 2
          ? calling([['calculator', { expression: '1' }]])
          : { body: completion({ content: 'Answer: B' }) };
      return { body: { ...body, usage: { prompt_tokens: counts[index], completion_tokens: 5 } } };
    });
    expect(tally.adaptations).toEqual(hints);
  });
});

describe("a seed that derives from the user's", () => {
  const mistral = (field) => ({
    status: 422,
    body: {
      object: 'error',
      type: 'invalid_request_error',
      message: {
        detail: [{ type: 'extra_forbidden', loc: ['body', field], msg: 'Extra inputs are not permitted' }],
      },
    },
  });
  const strict =
    (...fields) =>
    ({ body }) => {
      const extra = fields.find((field) => field in body);
      return extra ? mistral(extra) : 'ok';
    };

  test.each([
    [
      'left out for Gemini',
      ({ body }) =>
        'seed' in body
          ? gemini(400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.')
          : 'ok',
      undefined,
      'left out',
    ],
    ['renamed for Mistral', strict('seed'), 7, 'sent as random_seed'],
    ['left out if neither name will do', strict('seed', 'random_seed'), undefined, 'left out'],
  ])('is %s', async (_, script, random_seed, note) => {
    const { ask, server } = await provider(script, { userSet: ['seed'] });
    expect(await ask()).toMatchObject({ ...OK, adaptations: [expect.stringContaining(note)] });
    expect(server.requests.at(-1).body.random_seed).toBe(random_seed);
  });
});

describe('a lasting cause ends the run with its own cure', () => {
  const QUOTA = `You exceeded your current quota, please check your plan and billing details. ${'More. '.repeat(30)}* Quota exceeded for metric: generate_content_free_tier_requests, limit: `;

  test.each([
    ['Gemini', gemini(429, `${QUOTA}0, model: m\nPlease retry in 11.6s.`), /limit: 0.*billing/],
    ['Anthropic', refusal(400, 'Your credit balance is too low to access the Anthropic API.'), /Add credit/],
    [
      'OpenRouter',
      refusal(
        402,
        'This request requires more credits, or fewer max_tokens. You requested up to 32768 tokens, but can only afford 11782.',
      ),
      /EVAL_MAX_TOKENS/,
    ],
    [
      'Azure',
      refusal(404, 'The API deployment for this resource does not exist.', { code: 'DeploymentNotFound' }),
      /MODEL_ID to the deployment's name/,
    ],
    [
      'DashScope',
      refusal(429, 'Free allocated quota exceeded.', { code: 'insufficient_quota' }),
      /Add credit/,
    ],
  ])('%s', async (_, answer, cure) => {
    const { ask, server } = await provider(() => answer);
    await expect(ask()).rejects.toMatchObject({ fatal: true, message: expect.stringMatching(cure) });
    expect(server.requests).toHaveLength(1);
  });

  test('an untrusted certificate', async () => {
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test';
    const pem = execFileSync('openssl', request.split(' '), { stdio: 'pipe' });
    const server = createServer({ key: pem, cert: pem });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    await expect(endpointAt([`https://127.0.0.1:${server.address().port}/v1`]).ask()).rejects.toMatchObject({
      fatal: true,
      message: expect.stringContaining('NODE_EXTRA_CA_CERTS'),
    });
  });

  test("but DashScope's limit of tokens a minute passes", async () => {
    const limited = refusal(429, 'Allocated quota exceeded, please increase your quota limit.', {
      type: 'insufficient_quota',
      code: 'insufficient_quota',
    });
    const { ask } = await provider(({ index }) => (index ? 'ok' : limited));
    expect(await ask()).toMatchObject(OK);
  });

  test("and the wait in Gemini's body is read", async () => {
    const { ask } = await provider(() => gemini(429, `${QUOTA}10, model: m\nPlease retry in 1199.5s.`));
    await expect(ask()).rejects.toThrow('a wait of 20 minutes');
  });
});

test("a Responses message's phase goes back, even without reasoning", async () => {
  const output = [
    {
      type: 'message',
      role: 'assistant',
      phase: 'commentary',
      content: [{ type: 'output_text', text: 'I will calculate.' }],
    },
    { type: 'function_call', call_id: 'c1', name: 'calculator', arguments: '{}' },
  ];
  const { ask, server } = await provider(() => ({ body: { status: 'completed', output } }), {
    api: 'responses',
  });
  await ask('q', { messages: [(await ask()).message] });
  expect(server.requests[1].body.input).toEqual(output);
});

test.each([400, 500])(
  'a strictly alternating template gets user messages joined (HTTP %i)',
  async (status) => {
    const { result, requests, tally } = await rollOut(
      { topology: 'centralized_autogen' },
      ({ body, role, index }) => {
        const turns = body.messages.filter(({ role }) => role !== 'system');
        if (turns.some(({ role }, n) => role !== (n % 2 ? 'assistant' : 'user')))
          return refusal(status, 'Conversation roles must alternate user/assistant/user/assistant/...');
        if (role === 'selector') return 'solver_worker';
        return role === 'manager' && index > 0 ? 'Answer: B\nTERMINATE' : `${role} notes`;
      },
    );
    expect(result.status).toBe('correct');
    expect(tally.adaptations).toEqual([expect.stringContaining('joined')]);
    expect(requests.some(({ text }) => /Pick the answer.*\n\nmanager: manager notes/s.test(text))).toBe(true);
  },
);

describe("llama.cpp's Responses API calls every reply completed", () => {
  const completed = (output_tokens) => ({
    type: 'response.completed',
    response: {
      status: 'completed',
      output: [{ type: 'message', content: [{ type: 'output_text', text: 'Answer: A' }] }],
      usage: { input_tokens: 279, output_tokens, total_tokens: 279 + output_tokens },
    },
  });

  test.each([
    [16, 'length'],
    [15, 'stop'],
  ])('so %i tokens under a cap of 16 end as %s', async (tokens, finish) => {
    const { ask } = await provider(() => stream([completed(tokens)]), { api: 'responses' });
    expect(await ask('q', { maxTokens: 16 })).toMatchObject({ message: { content: 'Answer: A' }, finish });
  });
});

test("llama.cpp's Responses API needs a type on an assistant's message", async () => {
  const { ask } = await provider(
    ({ body }) =>
      body.input.some(({ role, type }) => role === 'assistant' && type !== 'message')
        ? refusal(400, "Cannot determine type of 'item'")
        : { body: { status: 'completed', output: [{ type: 'message', content: 'ok' }] } },
    { api: 'responses' },
  );
  const messages = ['user', 'assistant', 'user'].map((role) => ({ role, content: 'Hello.' }));
  expect(await ask('q', { messages })).toMatchObject(OK);
});

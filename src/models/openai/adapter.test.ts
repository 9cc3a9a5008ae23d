import { describe, expect, test } from 'vitest';
import { provider } from '../../../test/support/providers.ts';
import { refusal } from '../../../test/support/server.ts';

const unsupported = (param) =>
  refusal(400, `Unsupported parameter: '${param}' is not supported with this model.`, {
    param,
    code: 'unsupported_parameter',
  });
const RENAME = refusal(
  400,
  "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
  { param: 'max_tokens', code: 'unsupported_parameter' },
);
const TEMPERATURE = refusal(
  400,
  "Unsupported value: 'temperature' does not support 0.2 with this model. Only the default (1) value is supported.",
  { param: 'temperature', code: 'unsupported_value' },
);
const VLLM_EXTRAS = { repetition_penalty: 1.05, chat_template_kwargs: { enable_thinking: false } };
const HISTORY = [
  { role: 'user', content: 'q', name: 'critic' },
  { role: 'assistant', content: 'a', echo: { reasoning_content: 'hm' } },
  { role: 'user', content: 'more' },
];

/** Each takes the window, the prompt's tokens and the cap. */
const WINDOW_WORDINGS = [
  (w, p, c) =>
    `This model's maximum context length is ${w} tokens. However, you requested ${p + c} tokens (${p} in the messages, ${c} in the completion).`,
  (w, p, c) =>
    `'max_tokens' or 'max_completion_tokens' is too large: ${c}. This model's maximum context length is ${w} tokens and your request has ${p} input tokens (${c} > ${w} - ${p}).`,
  (w, p, c) =>
    `You passed ${p} input tokens and requested ${c} output tokens. However, the model's context length is only ${w} tokens.`,
  (w, p, c) =>
    `This endpoint's maximum context length is ${w} tokens. However, you requested about ${p + c} tokens (${p} of text input, ${c} in the output).`,
  (w, _, c) => `max_tokens=${c} cannot be greater than max_model_len=max_total_tokens=${w}.`,
];

/** A server that counts the cap against its window. A question's text is its length in tokens. */
function windowOf(window, wording = WINDOW_WORDINGS[0]) {
  return ({ body: { max_tokens = 0 }, text }) =>
    Number(text) + max_tokens > window ? refusal(400, wording(window, Number(text), max_tokens)) : 'ok';
}

describe('a refused default', () => {
  test.each([
    ['temperature', TEMPERATURE],
    ['top_p', refusal(400, "Unsupported parameter: 'top_p' is not supported with this model.")],
    ['top_p', refusal(400, '`temperature` and `top_p` cannot both be specified for this model.')],
    ['stop', unsupported('stop')],
    [
      'seed',
      {
        status: 400,
        body: [
          {
            error: {
              code: 400,
              message: 'Invalid JSON payload received. Unknown name "seed": Cannot find field.',
            },
          },
        ],
      },
    ],
    [
      'seed',
      {
        status: 422,
        body: {
          detail: [
            {
              type: 'extra_forbidden',
              loc: ['body', 'seed'],
              msg: 'Extra inputs are not permitted',
              input: 7,
            },
          ],
        },
      },
    ],
    ['chat_template_kwargs', refusal(400, 'Unrecognized request argument supplied: chat_template_kwargs')],
    ['repetition_penalty', refusal(400, "Unknown parameter: 'repetition_penalty'.")],
    ['reasoning_content', refusal(400, "'messages.1' : property 'reasoning_content' is unsupported")],
    ['name', refusal(400, "Unknown parameter: 'messages[0].name'.", { param: 'messages[0].name' })],
  ])('%s is left out, and said once, with many in flight (%#)', async (field, answer) => {
    const { askMany, notices, server } = await provider(({ body }) =>
      JSON.stringify(body).includes(`"${field}":`) ? answer : 'ok',
    );
    const replies = await askMany(12, { stop: ['x'], extraBody: VLLM_EXTRAS, messages: HISTORY });
    expect(notices).toEqual([expect.stringContaining(field)]);
    for (const reply of replies) expect(reply.adaptations).toEqual(notices);
    expect(server.requests).toHaveLength(16);
  });

  test('an OpenAI reasoning model gets the renamed cap, even one that the user set', async () => {
    const { askMany, notices, server } = await provider(
      ({ body }) => {
        if (body.max_tokens) return RENAME;
        if (body.temperature) return TEMPERATURE;
        return body.top_p ? unsupported('top_p') : 'ok';
      },
      { userSet: ['maxTokens'] },
    );
    for (const reply of await askMany(12)) expect(reply.adaptations).toHaveLength(3);
    expect(notices).toHaveLength(3);
    expect(server.requests.at(-1).body).toMatchObject({ max_completion_tokens: 32768, seed: 7 });
  });

  test('reasoning that the server demands is not dropped for being named', async () => {
    const { ask, notices } = await provider(() =>
      refusal(400, 'The `reasoning_content` in the thinking mode must be passed back to the API.'),
    );
    await expect(ask('q', { messages: HISTORY })).rejects.toMatchObject({ fatal: false });
    expect(notices).toEqual([]);
  });
});

describe('what the user set', () => {
  test.each([
    ['temperature', TEMPERATURE],
    ['topP', unsupported('top_p')],
    ['extraBody', refusal(400, 'Unrecognized request argument supplied: chat_template_kwargs')],
    [
      'maxTokens',
      refusal(400, 'max_tokens is too large: 32768. This model supports at most 16384 completion tokens.'),
    ],
    ...WINDOW_WORDINGS.map((wording) => ['maxTokens', refusal(400, wording(8192, 100, 32768))]),
  ])('a refused %s ends the run (%#)', async (option, answer) => {
    const { ask, server } = await provider(() => answer, { userSet: [option] });
    await expect(ask('q', { extraBody: VLLM_EXTRAS })).rejects.toMatchObject({
      fatal: true,
      message: expect.stringContaining(` ${option}.`),
    });
    expect(server.requests).toHaveLength(1);
  });

  test('extraBody wins over our fields, and the cap never goes out under two names', async () => {
    const { ask, server } = await provider(() => 'ok', { userSet: ['extraBody'] });
    const extraBody = { temperature: 1, max_completion_tokens: 9, top_k: null };
    await ask('q', { extraBody });
    expect(server.requests[0].body).toEqual({
      model: 'm',
      messages: [{ role: 'user', content: 'q' }],
      top_p: 0.9,
      seed: 7,
      stream: true,
      stream_options: { include_usage: true },
      ...extraBody,
    });
  });
});

describe('the default token cap', () => {
  test.each([
    [
      16384,
      400,
      'max_tokens is too large: 32768. This model supports at most 16384 completion tokens, whereas you provided 32768.',
    ],
    [8192, 400, 'Invalid max_tokens value, the valid range of max_tokens is [1, 8192]'],
    [
      8192,
      400,
      '`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model',
    ],
    [15000, 429, 'Request too large for m on tokens per min (TPM): Limit 30000, Requested 32900.'],
    [16384, 400, 'max_tokens is too large'],
    [undefined, 400, 'max_tokens is not allowed'],
  ])('becomes %s (%#)', async (cap, status, message) => {
    const { askMany, notices, server } = await provider(({ body }) =>
      body.max_tokens === 32768 ? refusal(status, message) : 'ok',
    );
    for (const reply of await askMany(8))
      expect(reply).toMatchObject({ finish: 'stop', capSent: cap ?? null });
    expect(server.requests.at(-1).body.max_tokens).toBe(cap);
    expect(notices).toHaveLength(1);
  });

  // Only vLLM is known to take the window for its default cap.
  test.each(
    [false, true, true, false, true].flatMap((isVllm, index) =>
      [8192, 32768].map((window) => [window, isVllm, WINDOW_WORDINGS[index]]),
    ),
  )('gives way to a window of %i (%#)', async (window, isVllm, wording) => {
    const { ask, notices, server } = await provider(windowOf(window, wording));
    expect(await ask('100')).toMatchObject({
      finish: 'stop',
      capSent: isVllm ? null : window - 100,
      adaptations: [expect.stringContaining('window')],
    });
    expect(await ask('8000')).toMatchObject({ finish: 'stop', capSent: isVllm ? null : window - 8000 });
    expect(await ask('40000')).toMatchObject({ finish: 'context' });
    expect(server.requests).toHaveLength(isVllm ? 4 : 5);
    expect(notices).toHaveLength(1);
  });

  test.each([
    [20960, WINDOW_WORDINGS[0]],
    [undefined, WINDOW_WORDINGS[1]],
  ])('in a wider window, it becomes %s for long prompts alone', async (cap, wording) => {
    const { ask, server } = await provider(windowOf(40960, wording));
    for (const tokens of ['20000', '100']) expect((await ask(tokens)).finish).toBe('stop');
    expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([32768, cap, 32768]);
  });

  test.each([
    [1, [32768, 8092, 8028]],
    [500, [32768, 8092, 8028, undefined]],
  ])('a server that counts %i tokens more than it says gets the caps %j', async (more, caps) => {
    const { ask, server } = await provider(({ body: { max_tokens = 0 } }) =>
      100 + more + max_tokens > 8192 ? refusal(400, WINDOW_WORDINGS[0](8192, 100, max_tokens)) : 'ok',
    );
    expect(await ask()).toMatchObject({ finish: 'stop', capSent: caps.at(-1) ?? null });
    expect(server.requests.map(({ body }) => body.max_tokens)).toEqual(caps);
  });
});

describe('a prompt that overflows the window', () => {
  test.each([
    refusal(
      400,
      "This model's maximum context length is 8192 tokens. However, your request has 9000 input tokens.",
    ),
    refusal(
      400,
      'request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it',
      { type: 'exceed_context_size_error' },
    ),
    refusal(
      400,
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens.",
    ),
    refusal(400, 'Your input exceeds the context window of this model.', { code: 'context_length_exceeded' }),
  ])('is an empty reply, and no adaptation (%#)', async (answer) => {
    const { ask } = await provider(() => answer);
    expect(await ask()).toEqual({
      message: { role: 'assistant', content: '' },
      finish: 'context',
      usage: null,
      seconds: expect.any(Number),
    });
  });

  test("beside the user's own cap, which stays", async () => {
    const { ask, server, notices } = await provider(windowOf(8192), { userSet: ['maxTokens'] });
    expect((await ask('5000', { maxTokens: 4096 })).finish).toBe('context');
    expect(server.requests).toHaveLength(1);
    expect(notices).toEqual([expect.stringContaining('lower maxTokens')]);
  });
});

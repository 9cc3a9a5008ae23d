import { describe, expect, test } from 'vitest';
import { provider } from '../../../test/support/providers.ts';
import { completion, refusal } from '../../../test/support/server.ts';

const ending = (finish, content = 'Answer: A') => ({ body: completion({ content }, { finish }) });
const responding = (rest, text = 'Answer: A') => ({
  body: { output: [{ type: 'message', content: [{ type: 'output_text', text }] }], ...rest },
});
const incomplete = (reason) => responding({ status: 'incomplete', incomplete_details: { reason } });

/** The reply or error for one question, from a server whose probes succeed. */
async function outcomeOf(answer, options = {}) {
  const api = answer.body?.output ? 'responses' : 'chat';
  const probed = api === 'chat' ? 'OK' : responding({ status: 'completed' });
  const isProbe = ({ body }) => JSON.stringify(body).includes('Say OK.');
  const { ask, server } = await provider((request) => (isProbe(request) ? probed : answer), {
    api,
    ...options,
  });
  return { outcome: await ask().catch((error) => error), requests: server.requests };
}

test.each([
  ...[
    'stop',
    'tool_calls',
    'function_call',
    'eos',
    'eos_token',
    'end_turn',
    'stop_sequence',
    'STOP',
    null,
  ].map((reason) => [reason, 'stop']),
  ...['length', 'model_length', 'max_tokens', 'repetition'].map((reason) => [reason, 'length']),
])('the finish reason %s is read as %s', async (reason, finish) => {
  expect((await outcomeOf(ending(reason), { streams: reason !== null })).outcome).toMatchObject({
    finish,
    message: { content: 'Answer: A' },
  });
});

test.each([
  ['HTTP 503', refusal(503, 'failed to allocate KV cache for context size 8192')],
  ['HTTP 500', refusal(500, 'Engine died; max_model_len=8192')],
  ['HTTP 408', refusal(408, 'Timed out while filling the context window')],
  ['HTTP 424', refusal(424, 'The worker with context length 8192 is gone')],
  ['HTTP 200', refusal(200, 'Out of memory at context length 8192')],
  ['HTTP 503', refusal(503, 'The filter is down', { code: 'content_filter' })],
  ...['timeout', 'cancelled', 'network_error'].map((name) => [`"${name}"`, ending(name)]),
  ['no text and no finish reason', ending(null, null), { stream: 'off' }],
  ['no text and no finish reason', ending('', ' \n'), { stream: 'off' }],
  ['without a finish reason', ending(null), { stream: 'on' }],
  ['no text and no finish reason', responding({}, '')],
  ['"cancelled"', responding({ status: 'cancelled' })],
  ['"timeout"', incomplete('timeout')],
])(
  'a reply that is not known to be whole is an error that names %s (%#)',
  async (cause, answer, options = {}) => {
    expect((await outcomeOf(answer, options)).outcome).toMatchObject({
      name: 'EndpointError',
      message: expect.stringContaining(cause),
    });
  },
);

test.each([
  ['"blocked"', ending('blocked')],
  ['"brand_new"', ending('brand_new')],
  ['"incomplete"', incomplete(undefined)],
])('a reply with the unknown reason %s is not sampled again, and cannot be scored', async (cause, answer) => {
  const { outcome, requests } = await outcomeOf(answer);
  expect(outcome).toMatchObject({ fault: expect.stringContaining(cause), message: { content: '' } });
  expect(requests).toHaveLength(1);
});

test.each([
  ending('content_filter'),
  ending('content_filter: RECITATION'),
  { body: { choices: [{ finish_reason: 'content_filter: PROHIBITED_CONTENT' }] } },
  incomplete('content_filter'),
  refusal(400, 'Invalid prompt: limited for safety reasons', { code: 'invalid_prompt' }),
  refusal(400, 'Filtered', { code: null, innererror: { code: 'ResponsibleAIPolicyViolation' } }),
  refusal(403, 'No', { type: 'content_policy_violation' }),
  refusal(200, 'No', { code: 'content_filter' }),
])("a provider's filter gives a refused reply, at the first attempt (%#)", async (answer) => {
  const { outcome, requests } = await outcomeOf(answer);
  expect(outcome).toMatchObject({ finish: 'refused', message: { content: '' } });
  expect(requests).toHaveLength(1);
});

test.each([
  [[1e308, 1, 1e308], null],
  [[-5, 1, 1], null],
  [[3, 4, 1e308], { prompt_tokens: 3, completion_tokens: 4, total_tokens: 7 }],
])('the token counts %j are taken as %j', async ([prompt_tokens, completion_tokens, total_tokens], usage) => {
  const body = completion({ content: 'a' }, { usage: { prompt_tokens, completion_tokens, total_tokens } });
  expect((await outcomeOf({ body })).outcome.usage).toEqual(usage);
});

test('an endless body is dropped at the limit, and not asked for again', async () => {
  const piece = Buffer.alloc(1e6, ' ');
  const { ask, server } = await provider((_, response) => {
    const more = (error) => error || response.write(piece, more);
    more();
  });
  await expect(ask()).rejects.toThrow('over the limit of 32 MB');
  expect(server.requests).toHaveLength(1);
});

describe.each([
  ['as it is', (key) => key],
  ['URL-encoded', encodeURIComponent],
  [
    'URL-encoded in small letters',
    (key) => encodeURIComponent(key).replace(/%../g, (code) => code.toLowerCase()),
  ],
  ['URL-encoded twice', (key) => encodeURIComponent(encodeURIComponent(key))],
  ['with escaped slashes', (key) => key.replaceAll('/', '\\/')],
  ['with JSON escapes', (key) => key.replaceAll('+', '\\u002B')],
  ['with HTML entities', (key) => key.replaceAll('/', '&#x2F;')],
])('a key that is echoed %s', (_, spell) => {
  const apiKey = 'Zm9v/YmFy+hunter2/c2VjcmV0==';
  const echo = `Bad credential ${spell(apiKey)} given`;
  test.each([
    ['an error', refusal(400, echo)],
    ['a plain-text error', { status: 400, body: echo }],
    ['a finish reason', ending(echo)],
    ['a reply', ending('stop', echo)],
  ])('is hidden in %s', async (_, answer) => {
    const { outcome } = await outcomeOf(answer, { apiKey });
    expect(outcome.fault ?? outcome.message.content ?? outcome.message).toContain('Bad credential *** given');
  });
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { frames, inOwnApi } from '../../../test/support/other-apis.ts';
import { KEY, provider } from '../../../test/support/providers.ts';
import { refusal } from '../../../test/support/server.ts';
import { stream } from '../../../test/support/wire.ts';
import { APIS } from './apis.ts';
import { assembleStream } from './stream.ts';

const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

/** The reply or error for one request, and how often the server was asked. */
async function relay(script, api, path = '/any', { headers = {}, ...fields } = {}) {
  const { endpoint, server } = await provider((request) =>
    typeof script === 'function' ? script(request) : script,
  );
  const json = { model: 'm', ...fields };
  const request = { api, path, headers, json, body: JSON.stringify(json), messages: [] };
  const reply = await endpoint.relay(request, new AbortController().signal).catch((error) => error);
  return [reply, server.requests.length];
}

describe.each([
  ['gemini', '/models/m:generateContent', {}],
  ['gemini', '/models/m:streamGenerateContent?alt=sse', {}],
  ['gemini', '/models/m:streamGenerateContent', {}],
  ['gateway', '/language-model', {}],
  ['gateway', '/language-model', { headers: { 'ai-language-model-streaming': 'true' } }],
  ['ollama', '/api/chat', { stream: false }],
  ['ollama', '/api/chat', {}],
  ['converse', '/model/m/converse', {}],
  ['converse', '/model/m/converse-stream', {}],
])('%s at %s, with %j,', (api, path, fields) => {
  const ask = (script) => relay(script, api, path, fields);

  test.each([
    ['Größe: 8', 'whole', { finish: 'stop', message: { content: 'Größe: 8' } }],
    ['It is', 'capped', { finish: 'length', message: { content: 'It is' } }],
    [
      { name: 'look', args: { n: 4 } },
      'whole',
      { finish: 'stop', message: { content: '', tool_calls: [{ name: 'look', arguments: '{"n":4}' }] } },
    ],
    ...(api === 'ollama' ? [] : [['It is', 'filtered', { finish: 'refused', message: { content: '' } }]]),
  ])('reads %j that is %s', async (said, ending, read) => {
    expect(await ask((request) => inOwnApi(request, said, ending))).toMatchObject([
      { ...read, usage: USAGE },
      1,
    ]);
  });

  test('asks again after a reply that ends early', async () => {
    const [reply, count] = await ask((request) => {
      const { headers, body } = inOwnApi(request, 'It is 8.');
      const sent = body.slice && !Array.isArray(body) ? body : JSON.stringify(body);
      return { headers, body: request.index === 0 ? sent.slice(0, sent.length / 2) : sent };
    });
    expect([reply.message.content, count]).toEqual(['It is 8.', 2]);
  });
});

const candidate = (finishReason) => ({ body: { candidates: [{ finishReason }] } });
const stopped = (stop_reason) => ({ body: { content: [], stop_reason } });
const unfinished = (reason) => ({ body: { status: 'incomplete', incomplete_details: { reason } } });
const failed = (code) => ({ body: { status: 'failed', error: { code, message: 'No.' } } });
const POLICIES = ['bio_policy', 'cyber_policy', 'misalignment_policy_violation'];

test.each([
  ...['schema_enforcement_failed', 'compaction', 'server_timeout', 'pause_turn'].map((reason) => [
    'messages',
    stopped(reason),
    { finish: 'stop' },
  ]),
  ...POLICIES.flatMap((code) => [failed(code), refusal(400, 'No.', { code })]).map((answer) => [
    'responses',
    answer,
    { finish: 'refused' },
  ]),
  ...['reasoning_deadline_exceeded', 'max_messages'].map((reason) => [
    'responses',
    unfinished(reason),
    { finish: 'length' },
  ]),
  ...['RECITATION', 'BLOCKLIST', 'PROHIBITED_CONTENT', 'SPII'].map((reason) => [
    'gemini',
    candidate(reason),
    { finish: 'refused' },
  ]),
  ['gemini', { body: { promptFeedback: { blockReason: 'OTHER' } } }, { finish: 'refused' }],
  ['gemini', stream([{ promptFeedback: { blockReason: 'SAFETY' } }]), { finish: 'refused' }],
  ['gemini', candidate('MALFORMED_FUNCTION_CALL'), { malformedCall: true }],
  ['gemini', candidate('OTHER'), { fault: expect.stringContaining('"OTHER"') }],
  [
    'gemini',
    refusal(400, 'The input token count (9) exceeds the maximum number of tokens allowed (8).'),
    { finish: 'context' },
  ],
  ['gateway', { body: { finishReason: { unified: 'other', raw: 'pause_turn' } } }, { finish: 'stop' }],
  [
    'gateway',
    { body: { finishReason: { unified: 'error', raw: 'MALFORMED_FUNCTION_CALL' } } },
    { malformedCall: true },
  ],
  [
    'gateway',
    { body: { finishReason: 'length', usage: { inputTokens: 10, outputTokens: 5 } } },
    { finish: 'length', usage: USAGE },
  ],
  ['ollama', { status: 500, body: { error: 'error parsing tool call: raw=' } }, { malformedCall: true }],
  ['converse', { body: { stopReason: 'content_filtered' } }, { finish: 'refused' }],
  ['converse', { body: { stopReason: 'malformed_tool_use' } }, { malformedCall: true }],
  [
    'converse',
    { status: 400, body: { message: 'Input is too long for requested model.' } },
    { finish: 'context' },
  ],
])('a final outcome of %s is not sampled again (%#)', async (api, answer, read) => {
  const [reply, count] = await relay(answer, api);
  expect(reply).toMatchObject(read);
  expect([count, Boolean(reply.fault)]).toEqual([1, 'fault' in read]);
});

test.each([
  [
    'gemini',
    '/models/m:streamGenerateContent?alt=sse',
    stream([{ error: { code: 503, message: 'Overloaded.' } }]),
  ],
  [
    'gateway',
    '/language-model',
    stream([
      { type: 'error', error: 'Overloaded.' },
      { type: 'finish', finishReason: 'stop' },
    ]),
  ],
  [
    'ollama',
    '/api/chat',
    { body: '{"message":{"content":"9"},"done":false}\n{"error":"The runner has stopped."}\n' },
  ],
  [
    'converse',
    '/model/m/converse-stream',
    frames([
      ['messageStop', { stopReason: 'end_turn' }],
      ['throttlingException', { message: 'Wait.' }],
    ]),
  ],
])('an error inside a stream of %s is retried', async (api, path, failure) => {
  const script = (request) => (request.index === 0 ? failure : inOwnApi(request, 'It is 8.'));
  expect(await relay(script, api, path)).toMatchObject([{ message: { content: 'It is 8.' } }, 2]);
});

test('a binary stream with any byte changed is no reply', () => {
  const { body } = inOwnApi({ path: '/model/m/converse-stream' }, 'It is 8.');
  const property = fc.property(fc.nat(body.length - 1), fc.integer({ min: 1, max: 255 }), (place, change) => {
    const damaged = Buffer.from(body);
    damaged[place] ^= change;
    expect(assembleStream(APIS.converse.format, damaged.toString('latin1'))?.stopReason).toBeUndefined();
  });
  fc.assert(property, { seed: 1 });
});

test.each([`Key ${KEY}.`, `${KEY} and as much text after it`])(
  'a binary stream that holds the key is refused: %s',
  async (said) => {
    const [error] = await relay((request) => inOwnApi(request, said), 'converse', '/model/m/converse-stream');
    expect(error.message).toContain('holds your key');
  },
);

test('an error that echoes a signature or a key in the query shows neither', async () => {
  const authorization =
    'AWS4-HMAC-SHA256 Credential=AKIDDUMMY0123/20260101/x, SignedHeaders=host, Signature=0a1b2c3d4e5f';
  const answer = refusal(400, 'Bad AKIDDUMMY0123, 0a1b2c3d4e5f or AIzaDummy0123');
  const [error] = await relay(answer, 'converse', '/any?key=AIzaDummy0123', { headers: { authorization } });
  expect(error.message).toContain('Bad ***, *** or ***');
  expect(error.message).not.toContain('AIza');
});

const [look, text] = [{ name: 'look' }, (text) => ({ text })];

test.each([
  [
    'gemini',
    {
      systemInstruction: { parts: [text('Help.')] },
      contents: [
        { parts: [text('Hi'), { inlineData: {} }] },
        { role: 'model', parts: [1, 2].map((n) => ({ functionCall: { ...look, args: { n } } })) },
        {
          role: 'user',
          parts: ['one', 'two'].map((content) => ({
            functionResponse: { ...look, response: { ...look, content } },
          })),
        },
      ],
    },
    'Hi\n[inlineData]',
  ],
  [
    'gateway',
    {
      prompt: [
        { role: 'system', content: 'Help.' },
        { role: 'user', content: [{ type: 'text', text: 'Hi' }, { type: 'file' }] },
        {
          role: 'assistant',
          content: [1, 2].map((n) => ({ type: 'tool-call', toolCallId: n, toolName: 'look', input: { n } })),
        },
        {
          role: 'tool',
          content: ['one', 'two']
            .map((value, n) => ({ type: 'tool-result', toolCallId: n + 1, output: { value } }))
            .reverse(),
        },
      ],
    },
    'Hi\n[file]',
  ],
  [
    'ollama',
    {
      messages: [
        { role: 'system', content: 'Help.' },
        { role: 'user', content: 'Hi' },
        { role: 'assistant', tool_calls: [1, 2].map((n) => ({ function: { ...look, arguments: { n } } })) },
        ...['one', 'two'].map((content) => ({ role: 'tool', content })),
      ],
    },
    'Hi',
  ],
  [
    'converse',
    {
      system: [text('Help.'), { cachePoint: {} }],
      messages: [
        { role: 'user', content: [text('Hi'), { image: {} }] },
        {
          role: 'assistant',
          content: [1, 2].map((n) => ({ toolUse: { ...look, toolUseId: n, input: { n } } })),
        },
        {
          role: 'user',
          content: ['one', 'two']
            .map((said, n) => ({ toolResult: { toolUseId: n + 1, content: [text(said)] } }))
            .reverse(),
        },
      ],
    },
    'Hi\n[image]',
  ],
])('a request of %s gives its conversation, with each result at its call', (api, json, asked) => {
  const [system, user, { tool_calls }, ...results] = APIS[api].readMessages(json);
  expect([system, user]).toEqual([
    { role: 'system', content: 'Help.' },
    { role: 'user', content: asked },
  ]);
  const findResult = ({ id }) => results.find(({ tool_call_id }) => tool_call_id === id).content;
  expect(tool_calls.map((call) => [call.arguments, findResult(call)])).toEqual([
    ['{"n":1}', 'one'],
    ['{"n":2}', 'two'],
  ]);
});

test('no JSON makes a reader throw', () => {
  const names =
    'candidates content parts contents functionCall functionResponse usage usageMetadata message messages prompt output type role text toolUse toolResult guardContent tool_calls finishReason stopReason iterations data contentBlockDelta delta'.split(
      ' ',
    );
  const { value, object } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 0, '', 'stop', 'tool', true),
      fc.array(tie('value'), { maxLength: 2 }),
      tie('object'),
    ),
    object: fc.dictionary(fc.constantFrom(...names), tie('value'), { maxKeys: 6 }),
  }));
  const property = fc.property(object, value, (json, inner) => {
    for (const { format, readMessages } of Object.values(APIS)) {
      expect(readMessages(json).every(({ content }) => typeof content === 'string')).toBe(true);
      format.read(json, { messages: [] });
      format.assemble([json, { inner }]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

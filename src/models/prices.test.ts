import { expect, test } from 'vitest';
import { stream } from '../../test/support/wire.ts';
import { readRelayed, toHttpResult } from './openai/relay.ts';
import { hasPrice, priceReply } from './prices.ts';

// Nothing is sent to these addresses. They only choose a provider in the table.
const ANTHROPIC = {
  api: 'messages',
  url: 'https://api.anthropic.com/v1/messages',
  model: 'claude-sonnet-4-5',
};
const HAIKU = { ...ANTHROPIC, model: 'claude-haiku-4-5' };
const OPENAI = { api: 'chat', url: 'https://api.openai.com/v1', model: 'gpt-5' };
const RESPONSES = { ...OPENAI, api: 'responses' };
const AZURE = { api: 'chat', url: 'https://shop.openai.azure.com/openai', model: 'gpt-3.5-turbo' };
const GEMINI = {
  api: 'gemini',
  url: 'https://generativelanguage.googleapis.com/v1beta',
  model: 'gemini-2.5-flash',
};
const BEDROCK = {
  api: 'converse',
  url: 'https://bedrock-runtime.us-east-1.amazonaws.com/model',
  model: 'global.anthropic.claude-haiku-4-5-20251001-v1:0',
};
const GATEWAY = { api: 'gateway', url: 'https://ai-gateway.vercel.sh/v3/ai', model: 'openai/gpt-5' };
const price = { input: 1, output: 2 };

const message = (usage) => ({
  stop_reason: 'end_turn',
  usage: { input_tokens: 0, output_tokens: 0, ...usage },
});
const chat = (more) => ({
  choices: [{ message: { content: 'a' }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 1e5, completion_tokens: 1e4 },
  ...more,
});
const response = (...output) => ({
  status: 'completed',
  output,
  usage: { input_tokens: 1e5, output_tokens: 1e4 },
});
const gemini = (usage, more) => ({
  modelVersion: 'gemini-2.5-flash',
  candidates: [{ finishReason: 'STOP', ...more }],
  usageMetadata: { promptTokenCount: 1e5, ...usage },
});
const gateway = (cost) => ({ finishReason: 'stop', providerMetadata: { gateway: cost } });

const HOUR = message({
  cache_creation_input_tokens: 1e5,
  cache_creation: { ephemeral_1h_input_tokens: 1e5 },
});
const SEARCHES = message({
  input_tokens: 1e4,
  output_tokens: 500,
  server_tool_use: { web_search_requests: 5 },
});
const last = { input_tokens: 1000, output_tokens: 100 };
const iterating = (type, input_tokens = 180_000) =>
  message({
    ...last,
    iterations: [
      { type, input_tokens, output_tokens: 3500 },
      { type: 'message', ...last },
    ],
  });

function read({ api }, body) {
  const answer = toHttpResult({
    type: '',
    text: typeof body === 'string' ? body : JSON.stringify(body),
    seconds: 0,
  });
  return readRelayed({ api, path: '', headers: {}, json: {}, messages: [] }, answer, {
    name: '',
    secrets: [],
  })[0];
}

test.each([
  ['one-hour cache writes', ANTHROPIC, HOUR, 0.6],
  [
    'the same in a stream',
    ANTHROPIC,
    stream([{ type: 'message_start', message: HOUR }, { type: 'message_stop' }]).body,
    0.6,
  ],
  ['five-minute cache writes', ANTHROPIC, message({ cache_creation_input_tokens: 1e5 }), 0.375],
  ['web searches', HAIKU, SEARCHES, 0.0625],
  ['a compaction', ANTHROPIC, iterating('compaction'), 0.597],
  [
    'a compaction that is just under the long-prompt rate',
    ANTHROPIC,
    iterating('compaction', 199_500),
    0.6555,
  ],
  ["another model's advice", ANTHROPIC, iterating('advisor_message'), null],
  ['fast mode', { ...ANTHROPIC, model: 'claude-opus-5' }, message({ ...last, speed: 'fast' }), 0.015],
  ['the standard tier', ANTHROPIC, message({ ...last, speed: 'standard', service_tier: 'standard' }), 0.0045],
  ['a tier that the table lacks', ANTHROPIC, message({ ...last, service_tier: 'priority' }), null],
  ['a region that the table lacks', ANTHROPIC, message({ ...last, inference_geo: 'us' }), null],
  ['a tier that the table has', OPENAI, chat({ service_tier: 'flex' }), 0.1125],
  ['the default tier', OPENAI, chat({ service_tier: 'default' }), 0.225],
  ['a new tier', OPENAI, chat({ service_tier: 'scale' }), null],
  ["OpenAI's tier on Azure", AZURE, chat({ model: 'gpt-5', service_tier: 'priority' }), null],
  ['a served model that the table lacks', AZURE, chat({ model: 'brand-new' }), null],
  ['a served model that it has', AZURE, chat({ model: 'gpt-5' }), 0.225],
  ['a new snapshot of the model that was asked', OPENAI, chat({ model: 'gpt-5-2099-01-01' }), 0.225],
  [
    "OpenAI's searches",
    RESPONSES,
    response({ type: 'web_search_call' }, { type: 'web_search_call', action: { type: 'open_page' } }),
    0.235,
  ],
  ['a hosted tool that the table lacks', RESPONSES, response({ type: 'code_interpreter_call' }), null],
  [
    "Gemini's thinking and cache",
    GEMINI,
    gemini({ thoughtsTokenCount: 9000, candidatesTokenCount: 1000, cachedContentTokenCount: 5e4 }),
    0.0415,
  ],
  ["Gemini's audio", GEMINI, gemini({ promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 1e5 }] }), 0.1],
  ["Gemini's searches", GEMINI, gemini({}, { groundingMetadata: { webSearchQueries: ['a', 'b'] } }), 0.065],
  [
    'counts that contradict each other',
    GEMINI,
    gemini({ promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 2e5 }] }),
    null,
  ],
  [
    "Bedrock's one-hour cache writes",
    BEDROCK,
    {
      stopReason: 'end_turn',
      usage: {
        inputTokens: 0,
        outputTokens: 1000,
        cacheWriteInputTokens: 1e5,
        cacheDetails: [{ ttl: '1h', inputTokens: 1e5 }],
      },
    },
    0.205,
  ],
  ["the gateway's own figure", GATEWAY, gateway({ cost: '0.25' }), 0.25],
  ["the same on the user's own key", GATEWAY, gateway({ cost: '0', marketCost: '0.25' }), 0.25],
  ['the gateway without one', GATEWAY, gateway({}), null],
  [
    'an embedding',
    { ...OPENAI, api: 'embeddings', model: 'text-embedding-3-small' },
    { data: [{ embedding: [1] }], usage: { prompt_tokens: 1e6 } },
    0.02,
  ],
  [
    'an embedding without counts',
    { ...GEMINI, api: 'embeddings', price },
    { embedding: { values: [1] } },
    null,
  ],
  ["cache writes at the user's price", { ...ANTHROPIC, price: { ...price, cacheWrite: 4 } }, HOUR, 0.4],
  ['the same without cacheWrite', { ...ANTHROPIC, price }, HOUR, null],
  ["searches at the user's price", { ...HAIKU, price }, SEARCHES, null],
  ["a compaction at the user's price", { ...ANTHROPIC, price }, iterating('compaction'), 0.1882],
])('the cost of %s', async (_, priced, body, cost) => {
  expect(await priceReply(priced, read(priced, body))).toEqual(cost && expect.closeTo(cost, 9));
});

test('a stored reply is priced by its bytes, whatever its bill left out', async () => {
  const stored = { ...read(ANTHROPIC, message({ ...last, speed: 'fast' })), bill: {}, source: 'cache' };
  expect(await priceReply(ANTHROPIC, stored)).toBeCloseTo(0.009, 9);
});

test('a request may be sent under a limit where only its reply can give its cost', async () => {
  const all = [GATEWAY, { ...RESPONSES, model: '' }, { ...RESPONSES, model: 'brand-new' }];
  expect(await Promise.all(all.map(hasPrice))).toEqual([true, true, false]);
});

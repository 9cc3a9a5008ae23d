import { expect, test } from 'vitest';
import { provider } from '../../../test/support/providers.ts';
import { completion } from '../../../test/support/server.ts';
import { inKind } from '../../../test/support/wire.ts';

const COUNTS = { prompt_tokens: 300, completion_tokens: 20, total_tokens: 320 };
const cached = (cached_tokens, cache_write_tokens) => ({
  prompt_tokens_details: { cached_tokens, cache_write_tokens },
});
const thought = (reasoning_tokens) => ({ completion_tokens_details: { reasoning_tokens } });

async function replyWith(usage, rest = {}, headers = {}) {
  const body = completion({ content: 'a' }, { usage: { ...COUNTS, ...usage }, ...rest });
  return (await provider(() => ({ body, headers }))).ask();
}

test.each([
  [
    'OpenAI',
    { ...cached(200, 50), ...thought(12) },
    { cached_tokens: 200, cache_write_tokens: 50, reasoning_tokens: 12 },
  ],
  ['DeepSeek', { prompt_cache_hit_tokens: 256 }, { cached_tokens: 256 }],
  ['SGLang', { reasoning_tokens: 7 }, { reasoning_tokens: 7 }],
  ['OpenRouter', { cost: 0.5, cost_details: { upstream_inference_cost: 0.5 } }, { cost_usd: 0.5 }],
  ['a free model', { cost: 0 }, { cost_usd: 0 }],
  [
    "OpenRouter with the user's own key",
    { cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } },
    { cost_usd: 5.25 },
  ],
  ['the same without the upstream cost', { cost: 0.25, is_byok: true }, undefined],
  ['xAI', { cost_in_usd_ticks: 25e8 }, { cost_usd: 0.25 }],
  ['parts larger than their whole', { ...cached(301, 301), ...thought(21) }, undefined],
  ['cache counts that overlap', cached(200, 200), { cached_tokens: 200 }],
  ...[-1, 1e9, '0.1', { total: 1 }].map((cost) => [`a cost of ${JSON.stringify(cost)}`, { cost }, undefined]),
])('the bill of %s', async (_, usage, bill) => {
  const reply = await replyWith(usage);
  expect([reply.usage, reply.bill]).toEqual([COUNTS, bill]);
});

test.each([
  ['Gemini', {}],
  ['xAI', thought(5000)],
])('reasoning that %s leaves out of the completion is counted', async (_, details) => {
  expect(await replyWith({ total_tokens: 5320, ...details })).toMatchObject({
    usage: { prompt_tokens: 300, completion_tokens: 5020, total_tokens: 5320 },
    bill: { reasoning_tokens: 5000 },
  });
});

test('the served model and tier are kept, if they can be shown', async () => {
  const named = { model: 'm-2026', service_tier: 'flex' };
  expect((await replyWith({}, named)).bill).toEqual(named);
  expect((await replyWith({}, { model: '\u001b[2J', service_tier: 3 })).bill).toBeUndefined();
});

test.each([
  ['1.5e-05', { cost_usd: 0.000015 }],
  ['0.0', undefined],
  ['None', undefined],
])("LiteLLM's cost header %s", async (cost, bill) => {
  expect((await replyWith({}, {}, { 'x-litellm-response-cost': cost })).bill).toEqual(bill);
});

test('the Responses API has other names for the same', async () => {
  const body = {
    status: 'completed',
    output: [{ type: 'message', content: [{ type: 'output_text', text: 'a' }] }],
    usage: {
      input_tokens: 30,
      output_tokens: 9,
      input_tokens_details: { cached_tokens: 20, cache_write_tokens: 4 },
      output_tokens_details: { reasoning_tokens: 8 },
    },
  };
  const { ask } = await provider(() => ({ body }), { api: 'responses' });
  expect((await ask()).bill).toEqual({ cached_tokens: 20, cache_write_tokens: 4, reasoning_tokens: 8 });
});

test.each(
  [
    ['chat', '/chat/completions', {}],
    ['responses', '/responses', {}],
    ['messages', '/messages', { cached_tokens: 6 }],
  ].flatMap((row) => [false, true].map((stream) => [stream, ...row])),
)("an agent's reply has a bill (stream: %s, %s)", async (stream, api, path, bill) => {
  const { endpoint } = await provider((request) => inKind(request, 'ok'));
  const json = { model: 'm', stream };
  const request = { api, path, headers: {}, json, body: JSON.stringify(json), messages: [] };
  const reply = await endpoint.relay(request, new AbortController().signal);
  expect([reply.usage.prompt_tokens, reply.bill]).toEqual([10, { model: 'scripted', ...bill }]);
});

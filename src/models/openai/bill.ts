import { type Bill, type Reply, toUsage } from '../../core/chat.ts';
import { asObject, type Json } from './wire.ts';

/** Far above the price of any one reply, so a larger figure is in some other unit. */
const MAX_COST_USD = 1000;
const XAI_TICKS_PER_USD = 1e10;
/** Names reach the terminal and the reports. */
const NAME = /^[ -~]{1,200}$/;

type Billed = Pick<Reply, 'usage' | 'bill'>;

/** A reply's counts under one set of names, as yet unchecked. `prompt` includes `cached` and `written`. */
interface Counts {
  prompt: unknown;
  completion: unknown;
  total?: unknown;
  reasoning?: unknown;
  cached?: unknown;
  written?: unknown;
  fees?: Record<string, unknown>;
}

function asAmount(value: unknown, most: number): number | undefined {
  return typeof value === 'number' && value >= 0 && value <= most ? value : undefined;
}

function asName(value: unknown): string | undefined {
  return typeof value === 'string' && NAME.test(value) ? value : undefined;
}

function readCost({ cost, cost_details, is_byok, cost_in_usd_ticks: ticks }: Json): number | undefined {
  if (typeof ticks === 'number') return asAmount(ticks / XAI_TICKS_PER_USD, MAX_COST_USD);
  const charged = asAmount(cost, MAX_COST_USD);
  if (!is_byok || charged === undefined) return charged;
  // With the user's own provider key, OpenRouter's `cost` is only its fee.
  const upstream = asAmount(asObject(cost_details).upstream_inference_cost, MAX_COST_USD);
  return upstream === undefined ? undefined : charged + upstream;
}

/** The AI SDK's gateway charges nothing for a request on the user's own provider key, which pays the market's price. */
export function readGatewayCost({ providerMetadata }: Json): number | undefined {
  const { cost, marketCost } = asObject(asObject(providerMetadata).gateway);
  return cost == null ? undefined : Math.max(Number(cost), Number(marketCost ?? 0));
}

/** The token counts and the bill in a reply's body. */
export function readBill(body: Json, counts: Counts): Billed {
  const given = asObject(body.usage);
  const usage = toUsage(counts.prompt, counts.completion, counts.total);
  const bill: Bill = { model: asName(body.model) };
  if (usage) {
    const hidden = usage.completion_tokens - Number(counts.completion);
    const reasoning = asAmount(counts.reasoning, usage.completion_tokens);
    bill.reasoning_tokens = hidden > 0 ? Math.max(hidden, reasoning ?? 0) : reasoning;
    bill.cached_tokens = asAmount(counts.cached, usage.prompt_tokens);
    bill.cache_write_tokens = asAmount(counts.written, usage.prompt_tokens - (bill.cached_tokens ?? 0));
  }
  const fees = Object.entries(counts.fees ?? {}).filter(([, count]) => Number(count) > 0);
  if (fees.length > 0) bill.fees = Object.fromEntries(fees.map(([unit, count]) => [unit, Number(count)]));
  bill.service_tier = asName(body.service_tier ?? given.service_tier);
  bill.cost_usd = readCost(given);
  const known = Object.entries(bill).filter(([, value]) => value !== undefined);
  return { usage, ...(known.length > 0 && { bill: Object.fromEntries(known) }) };
}

/** LiteLLM's header says 0 for a model that it has no price for, and for a stream that is yet to come. */
export function withHeaderCost<T extends Billed>(reply: T, headers: Headers): T {
  const cost_usd = asAmount(Number(headers.get('x-litellm-response-cost')), MAX_COST_USD);
  return cost_usd && reply.bill?.cost_usd === undefined
    ? { ...reply, bill: { ...reply.bill, cost_usd } }
    : reply;
}

import type { Usage as Counts } from '@pydantic/genai-prices';
import { type ApiName, type Bill, type Price, type Reply, sumCosts, type Usage } from '../core/chat.ts';
import { parseJson } from '../util/files.ts';
import { APIS } from './openai/apis.ts';
import { assembleStream } from './openai/stream.ts';
import { asObject } from './openai/wire.ts';

/** A model at a server, with the price that the user gave it, if any. */
export interface Priced {
  /** Empty where only the reply names it. */
  model: string;
  url: string;
  price: Price | undefined;
  /** Set for an agent's request. */
  api?: ApiName;
}

type Billed = Pick<Reply, 'usage' | 'bill' | 'response' | 'source'>;
type Table = typeof import('@pydantic/genai-prices');

const NOTHING: Billed = { usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 } };
/** What providers call the tier that has the table's plain prices. */
const STANDARD_TIER = /^(default|standard|auto|on_demand|.*unspecified)$/i;
/** What may follow a model's name in that of its snapshot. */
const SNAPSHOT = /^[-@]\d[\d-]{2,}$/;
/** Its replies hold their own cost. */
const GATEWAY = 'https://ai-gateway.vercel.sh/';

function toCounts(
  { prompt_tokens: input, completion_tokens: output }: Usage,
  bill: Bill,
): Record<`${'input' | 'output' | 'cache_read' | 'cache_write'}_tokens`, number> {
  const cached = Math.min(bill.cached_tokens ?? 0, input);
  return {
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens: cached,
    cache_write_tokens: Math.min(bill.cache_write_tokens ?? 0, input - cached),
  };
}

function applyPrice(
  { input, output, cachedInput = input, cacheWrite }: Price,
  usage: Usage,
  bill: Bill,
): number | null {
  const {
    input_tokens,
    output_tokens,
    cache_read_tokens: read,
    cache_write_tokens: written,
  } = toCounts(usage, bill);
  if (bill.fees || (written > 0 && cacheWrite === undefined)) return null;
  const fresh = input_tokens - read - written;
  return (fresh * input + read * cachedInput + written * (cacheWrite ?? 0) + output_tokens * output) / 1e6;
}

/** The table's price of one call of a model. Null where it lacks the model, the tier or something that was used. */
function lookUp({ calcPrice }: Table, { model, url }: Priced, counts: Counts, bill: Bill): number | null {
  const { model: served = model, service_tier: tier = 'default', fees = {} } = bill;
  const options = { providerApiUrl: url };
  // A request to Azure may name any model, so its name counts only for a snapshot of that model.
  const names =
    served.startsWith(model) && SNAPSHOT.test(served.slice(model.length)) ? [served, model] : [served];
  const name = names.find((each) => calcPrice({}, each, options));
  const listed = name && calcPrice({}, name, options)?.model_price;
  const needed = Object.keys(fees).map((unit) => `${unit}_kcount`);
  if (counts.cache_write_1h_tokens) needed.push('cache_write_1h_mtok');
  if (!listed || needed.some((key) => listed[key] === undefined)) return null;

  const found = calcPrice(counts, name, { ...options, priceContext: { service_tier: tier.toLowerCase() } });
  if (!found) return null;
  const { total_price, input_price, output_price, model_price, provider } = found;
  if (STANDARD_TIER.test(tier) || JSON.stringify(model_price) !== JSON.stringify(listed)) return total_price;
  // Anthropic's fast mode doubles the price of tokens.
  return tier === 'fast' && provider.id === 'anthropic' ? total_price + input_price + output_price : null;
}

/** The table's own reader finds the finer counts in the server's answer, such as audio and one-hour cache writes. */
function applyTable(
  table: Table,
  priced: Priced,
  usage: Usage,
  { bill = {}, response, source }: Billed,
): number | null {
  const { format, extractor } = priced.api ? APIS[priced.api] : {};
  const provider = extractor && table.findProvider({ providerId: extractor[0] });
  if (!format || !provider || !response)
    return lookUp(table, priced, { ...toCounts(usage, bill), ...bill.fees }, bill);

  const body = asObject(assembleStream(format, response.body) ?? parseJson(response.body));
  // A stored bill may lack what we read today.
  const whole: Bill = { ...bill, ...(source && Object(format.read(body, { messages: [] })).bill) };
  const [first, ...more] = (format.listBilled?.(body) ?? [body]).map(
    (part) => table.extractUsage(provider, part, extractor[1]).usage,
  );
  // Our own counts know of more servers' quirks, but are of all the calls together.
  const counts = { ...first, ...(more.length === 0 && toCounts(usage, whole)), ...whole.fees };
  return sumCosts([counts, ...more].map((each) => lookUp(table, priced, each, whole)));
}

/** Dollars, or null. The provider's own figure comes first, then the user's price, then the table's. */
export async function priceUsage(priced: Priced, billed: Billed): Promise<number | null> {
  const { usage, bill = {} } = billed;
  if (bill.cost_usd !== undefined) return bill.cost_usd;
  if (!usage) return null;
  if (priced.price) return applyPrice(priced.price, usage, bill);
  // The table takes a quarter of a second to load, and knows no server on plain HTTP.
  if (!priced.url.startsWith('https:')) return null;
  const table = await import('@pydantic/genai-prices');
  try {
    return applyTable(table, priced, usage, billed);
  } catch {
    // It throws on counts that contradict each other.
    return null;
  }
}

/** Whether a reply can be expected to have a cost. */
export async function hasPrice(priced: Priced): Promise<boolean> {
  if (priced.api && (!priced.model || priced.url.startsWith(GATEWAY))) return true;
  return (await priceUsage(priced, NOTHING)) !== null;
}

/** A request that was turned away has no token counts, and is not billed. */
export async function priceReply(priced: Priced, reply: Reply): Promise<number | null> {
  const { usage, bill, finish, response } = reply;
  const wasTurnedAway =
    !usage && (finish === 'context' || finish === 'refused' || (response?.status ?? 200) >= 400);
  if (!wasTurnedAway) return priceUsage(priced, reply);
  return bill?.cost_usd ?? ((await hasPrice(priced)) ? 0 : null);
}

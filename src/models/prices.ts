import type { Price, Reply } from '../core/chat.ts';

/** A model at a server, with the price that the user gave it, if any. */
export interface Priced {
  model: string;
  url: string;
  price: Price | undefined;
}

type Billed = Pick<Reply, 'usage' | 'bill'>;

const NOTHING: Billed = { usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 } };

/** Dollars, or null. The provider's own figure comes first, then the user's price, then the table's. */
export async function priceUsage(
  { model, url, price }: Priced,
  { usage, bill = {} }: Billed,
): Promise<number | null> {
  if (bill.cost_usd !== undefined) return bill.cost_usd;
  if (!usage) return null;
  const { prompt_tokens: input, completion_tokens: output } = usage;
  const cached = Math.min(bill.cached_tokens ?? 0, input);
  if (price)
    return (
      ((input - cached) * price.input + cached * (price.cachedInput ?? price.input) + output * price.output) /
      1e6
    );
  // The table takes a quarter of a second to load, and knows no server on plain HTTP.
  if (!url.startsWith('https:')) return null;
  const { calcPrice } = await import('@pydantic/genai-prices');
  const tokens = {
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens: cached,
    cache_write_tokens: Math.min(bill.cache_write_tokens ?? 0, input - cached),
  };
  const options = {
    providerApiUrl: url,
    ...(bill.service_tier && { priceContext: { service_tier: bill.service_tier } }),
  };
  const found = (bill.model && calcPrice(tokens, bill.model, options)) || calcPrice(tokens, model, options);
  return found?.total_price ?? null;
}

export async function hasPrice(priced: Priced): Promise<boolean> {
  return (await priceUsage(priced, NOTHING)) !== null;
}

/** A request that was turned away has no token counts, and is not billed. */
export function priceReply(priced: Priced, { usage, bill, finish, response }: Reply): Promise<number | null> {
  const wasTurnedAway =
    !usage && (finish === 'context' || finish === 'refused' || (response?.status ?? 200) >= 400);
  return priceUsage(priced, { usage: wasTurnedAway ? NOTHING.usage : usage, bill });
}

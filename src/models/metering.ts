import pLimit from 'p-limit';
import { type Endpoint, type RelayRequest, type Reply, UnusableReplyError } from '../core/chat.ts';
import { BudgetError } from '../util/errors.ts';
import { hasPrice, type Priced, priceReply } from './prices.ts';

/** What answers a request. An agent's names its own model, or else its reply does, and perhaps its own server. */
export type FindPriced = (request?: RelayRequest, reply?: Reply) => Priced;

/** What one command has paid, over all its models. */
export interface Ledger {
  spent: number;
  /** The `maxCost` option, and the name that it was set under. */
  limit?: { dollars: number; label: string };
  /** Why the spending can no longer be held to the limit. */
  blind?: string;
}

/** Sends both kinds of request through `around`. */
export function wrapRequests(
  inner: Endpoint,
  around: (send: () => Promise<Reply>, relayed?: RelayRequest) => Promise<Reply>,
): Endpoint {
  return {
    ...inner,
    chat: (...asked) => around(() => inner.chat(...asked)),
    relay: (...asked) => around(() => inner.relay(...asked), asked[0]),
  };
}

export function formatMissingPrice(label: string, model: string): string {
  return `${label} is set, but the price of ${model} is unknown. Give it a price in models.`;
}

function enter(ledger: Ledger, { model }: Priced, cost: number | null): void {
  if (cost === null) ledger.blind = `the cost of a reply of ${model} is unknown.`;
  ledger.spent += cost ?? 0;
}

/** Prices every reply, the stored ones too, and then rejects one that cannot be used. Without a limit, it also keeps the ledger. */
export function withCosts(inner: Endpoint, findPriced: FindPriced, ledger: Ledger): Endpoint {
  function noteUncounted(host: string): void {
    ledger.blind = `a request went to a model at ${host} by an API or a client that we cannot read.`;
  }
  return wrapRequests({ ...inner, noteUncounted }, async (send, relayed) => {
    const reply = await send();
    const priced = findPriced(relayed, reply);
    const cost = await priceReply(priced, reply);
    if (!ledger.limit && !reply.source) enter(ledger, priced, cost);
    const metered = { ...reply, metered: { model: priced.model, cost } };
    if (reply.fault) throw new UnusableReplyError(metered);
    return metered;
  });
}

/** Why the limit can no longer be kept, if that is so. */
export function formatBlindness({ limit, blind }: Ledger): string | undefined {
  return limit && blind && `${limit.label} cannot be kept: ${blind}`;
}

export function checkLimit(ledger: Ledger): void {
  const [{ limit, spent }, blindness] = [ledger, formatBlindness(ledger)];
  if (blindness) throw new BudgetError(blindness);
  if (!limit || spent < limit.dollars - 1e-12) return;
  throw new BudgetError(
    `${limit.label} ($${limit.dollars}) is spent. The same command goes on from here, and may spend as much again.`,
  );
}

/**
 * Sends nothing once the limit is reached. Requests wait here for their turn, since one that waited further on would be
 * sent although the limit was reached meanwhile.
 */
export function withLimit(
  inner: Endpoint,
  findPriced: FindPriced,
  ledger: Ledger,
  concurrency: number,
): Endpoint {
  const { limit } = ledger;
  if (!limit) return inner;
  const slots = pLimit(concurrency);
  const limited = wrapRequests(inner, (send, relayed) =>
    slots(async () => {
      const priced = findPriced(relayed);
      if (!(await hasPrice(priced))) throw new BudgetError(formatMissingPrice(limit.label, priced.model));
      checkLimit(ledger);
      const reply = await send();
      const served = findPriced(relayed, reply);
      enter(ledger, served, await priceReply(served, reply));
      return reply;
    }),
  );
  return { ...limited, vacancy: () => slots(() => {}).then(inner.vacancy) };
}

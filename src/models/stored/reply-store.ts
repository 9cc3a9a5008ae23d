import { setImmediate } from 'node:timers/promises';
import type { Endpoint, RelayRequest, Reply, StoreHints } from '../../core/chat.ts';
import { EndpointError } from '../../util/errors.ts';
import { toWriteError } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';
import type { Cache } from './cache.ts';
import { findFormerReply } from './former-replies.ts';
import type { Journal } from './journal.ts';

function isSame(a: Reply, b: Reply | undefined): boolean {
  return a.response?.body === b?.response?.body && JSON.stringify(a.message) === JSON.stringify(b?.message);
}

/**
 * A model that answers from the cache and the journal where it can. Every reply that it hands on is in both by then.
 * Where they differ the cache's counts, so that all who share a cache build their later requests on the same reply.
 *
 * The key is the request as we built it, so a server's address and quirks are no part of it. `name` keeps apart the
 * providers of one id.
 */
export function withReplyStore(
  { journal, cache }: { journal?: Journal; cache?: Cache },
  identity: { model: string; api: string; name?: string },
  inner: Endpoint,
): Endpoint {
  if (!journal && !cache) return inner;
  const inFlight = new Map<string, Promise<Reply>>();
  let replaying = false;
  let unwritable: EndpointError | undefined;

  function save<S extends { path: string }, T>(store: S | undefined, write: (store: S) => T): T | undefined {
    try {
      return store && write(store);
    } catch (error) {
      const { message } = toWriteError(store?.path ?? '', error);
      unwritable = new EndpointError(message, { fatal: true, cause: error });
      throw unwritable;
    }
  }

  function read(key: string, { label }: StoreHints): Reply | undefined {
    const journaled = journal?.read(key);
    const cached =
      cache?.read(key) ?? (journaled && save(cache, ({ add }) => add({ key, reply: journaled })));
    const reply = journaled && (!cached || isSame(cached, journaled)) ? journaled : cached;
    if (!reply) return undefined;
    if (reply !== journaled || journal?.lacks(key))
      save(journal, ({ write }) => write({ key, reply, label }));
    return { ...reply, source: reply === journaled ? 'journal' : 'cache' };
  }

  function keep(key: string, paid: Reply, { label, renew }: StoreHints): Reply {
    if (paid.fault) return paid;
    save(journal, ({ write }) => write({ key, reply: paid, label }));
    const rival = save(cache, ({ add }) => add({ key, reply: paid }, renew));
    if (!rival) return paid;
    const reply = { ...rival, usage: paid.usage, bill: paid.bill };
    save(journal, ({ write }) => write({ key, reply }));
    return reply;
  }

  async function askOnce(key: string, hints: StoreHints, ask: () => Promise<Reply>): Promise<Reply> {
    // Identical requests in flight share a reply, because a store keeps one reply for each key.
    const shared = inFlight.get(key);
    if (shared) return { ...(await shared), source: journal ? 'journal' : 'cache' };
    const known = hints.renew ? undefined : read(key, hints);
    replaying ||= known !== undefined;
    if (known) return known;
    // A reply that cannot be stored would be paid for and lost.
    if (unwritable) throw unwritable;
    const asking = ask().then((paid) => keep(key, paid, hints));
    inFlight.set(key, asking);
    return asking.finally(() => inFlight.delete(key));
  }

  function toKey({ server, key }: RelayRequest): string {
    return server ? key : hashJson([identity.model, identity.name, key]);
  }

  return {
    ...inner,
    listLabels: journal?.listLabels,
    async vacancy() {
      // A stored reply takes no request slot. Without this pause, every case of a resumed run would start at once.
      if (replaying) await setImmediate();
      replaying = false;
      return inner.vacancy();
    },
    chat: (request, signal, hints = {}) =>
      askOnce(hashJson({ ...identity, request }), hints, () => inner.chat(request, signal)),
    relay: (request, signal, hints = {}) =>
      request.unstored
        ? inner.relay(request, signal)
        : askOnce(
            toKey(request),
            hints,
            async () =>
              (!hints.renew && (await findFormerReply(journal, request))) || inner.relay(request, signal),
          ),
    isStored: async (request) =>
      !request.unstored &&
      Boolean(
        journal?.read(toKey(request)) ??
          cache?.read(toKey(request)) ??
          (await findFormerReply(journal, request)),
      ),
  };
}

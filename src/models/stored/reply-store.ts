import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { type Endpoint, type Reply, toUsage } from '../../core/chat.ts';
import { EndpointError } from '../../util/errors.ts';
import { parseJson, toWriteError } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';

/** The version of a stored reply, in journals and caches alike. */
const VERSION = 1;

const entrySchema = z.object({
  format_version: z.literal(VERSION),
  key: z.string(),
  reply: z.looseObject({ message: z.looseObject({ content: z.string() }), seconds: z.number() }).optional(),
});

/** A model's reply, or any other value that a resumed run must find again, such as a tool's result. */
export interface Stored {
  reply?: Reply;
  value?: unknown;
}

export interface ReplyStore {
  kind: 'journal' | 'cache';
  path: string;
  read(key: string): Stored | undefined;
  /** Returns once the operating system has the bytes, so that no signal can lose them. */
  write(key: string, stored: Stored): void;
}

export function serializeEntry(key: string, stored: Stored): string {
  return `${JSON.stringify({ format_version: VERSION, key, ...stored })}\n`;
}

/** Undefined for a torn or damaged entry, whose request is then simply made again. */
export function parseEntry(text: string, path: string): (Stored & { key: string }) | undefined {
  const entry = parseJson(text) as (Stored & { format_version?: number; key: string }) | undefined;
  if (Number(entry?.format_version) > VERSION) {
    throw new EndpointError(`${path} was written by a newer vitest-proctor. Upgrade to use it.`, {
      fatal: true,
    });
  }
  if (!entry || !entrySchema.safeParse(entry).success) return undefined;
  if (!entry.reply) return 'value' in entry ? entry : undefined;
  // The first release stored whatever counts a server gave.
  const { usage } = entry.reply;
  entry.reply.usage = toUsage(usage?.prompt_tokens, usage?.completion_tokens, usage?.total_tokens);
  return entry;
}

/**
 * A model that answers from `store` where it can, and stores every other reply before handing it on.
 * The key is the request as we built it, so a server's address and quirks are no part of it. `name` keeps
 * apart the providers of one id.
 */
export function withReplyStore(
  store: ReplyStore,
  identity: { model: string; api: string; name?: string },
  inner: Endpoint,
): Endpoint {
  const inFlight = new Map<string, Promise<Stored>>();
  let replaying = false;
  let unwritable: EndpointError | undefined;

  function save(key: string, stored: Stored): Stored {
    try {
      store.write(key, { ...stored, reply: stored.reply && { ...stored.reply, source: undefined } });
    } catch (error) {
      unwritable = new EndpointError(toWriteError(store.path, error).message, { fatal: true, cause: error });
      throw unwritable;
    }
    return stored;
  }

  async function readOrMake(key: string, make: () => Promise<Stored>): Promise<Stored & { known?: true }> {
    // Identical requests in flight share a reply, because the store keeps one reply for each key.
    const known = store.read(key) ?? (inFlight.has(key) ? await inFlight.get(key) : undefined);
    replaying ||= known !== undefined;
    if (known) return { ...known, known: true };
    // A reply that cannot be stored would be paid for and lost.
    if (unwritable) throw unwritable;
    const made = make().then((paid) => save(key, paid));
    inFlight.set(key, made);
    return made.finally(() => inFlight.delete(key));
  }

  async function askOnce(key: string, ask: () => Promise<Reply>): Promise<Reply> {
    const { reply, known } = await readOrMake(key, async () => ({ reply: await ask() }));
    return { ...(reply as Reply), ...(known && { source: store.kind }) };
  }

  async function remember<T>(key: unknown, work: () => Promise<T>): Promise<T> {
    return (await readOrMake(hashJson({ remembered: key }), async () => ({ value: await work() })))
      .value as T;
  }

  return {
    close: inner.close,
    authorize: inner.authorize,
    // The cache outlives a run, and so would a tool's stale result.
    remember: store.kind === 'journal' ? remember : undefined,
    async vacancy() {
      // A stored reply takes no request slot. Without this pause, every case of a resumed run would start at once.
      if (replaying) await setImmediate();
      replaying = false;
      return inner.vacancy();
    },
    chat: (request, signal) => askOnce(hashJson({ ...identity, request }), () => inner.chat(request, signal)),
    relay: (request, signal) =>
      askOnce(request.server ? request.key : hashJson([identity.model, identity.name, request.key]), () =>
        inner.relay(request, signal),
      ),
  };
}

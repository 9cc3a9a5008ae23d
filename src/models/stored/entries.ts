import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { type Label, type Reply, toUsage } from '../../core/chat.ts';
import { listSpellings } from '../../core/mask.ts';
import { EndpointError } from '../../util/errors.ts';
import { parseJson } from '../../util/files.ts';

/** The version of a stored reply, in journals and caches alike. */
const VERSION = 1;
const CIPHER = 'aes-256-gcm';

/** A line of a journal, or a file of a cache. */
export interface Entry {
  key: string;
  reply: Reply;
  label?: Label;
}

export interface EntryCodec {
  serialize(entry: Entry): string;
  /** Undefined for anything but a whole reply, whose request is then made again. */
  parse(text: string, path: string): Entry | undefined;
}

type Sealed = [iv: string, data: string, tag: string];

function seal(text: string, secret: string): Sealed {
  const iv = randomBytes(12);
  const cipher = createCipheriv(CIPHER, hash('sha256', secret, 'buffer'), iv);
  const data = Buffer.concat([cipher.update(text), cipher.final()]);
  return [iv, data, cipher.getAuthTag()].map((bytes) => bytes.toString('base64')) as Sealed;
}

/** Undefined for another secret's. */
function unseal([iv, data, tag]: Sealed, secret: string): unknown {
  try {
    const decipher = createDecipheriv(CIPHER, hash('sha256', secret, 'buffer'), Buffer.from(iv, 'base64'));
    decipher.setAuthTag(Buffer.from(tag, 'base64'));
    return JSON.parse(Buffer.concat([decipher.update(data, 'base64'), decipher.final()]).toString());
  } catch {
    return undefined;
  }
}

function isWhole(reply: Reply | undefined): reply is Reply {
  if (typeof reply?.message?.content !== 'string' || typeof reply.seconds !== 'number') return false;
  // No client accepts an Anthropic stream without its last event.
  const { body = '' } = reply.response ?? {};
  return !body.startsWith('event: message_start') || body.includes('message_stop');
}

/**
 * A reply that repeats one of `secrets` is encrypted with it. Masking it would change the requests that follow, and
 * those can only be made again by someone who has that secret.
 */
export function createEntryCodec(secrets: string[]): EntryCodec {
  const spellings = secrets.map(listSpellings);
  return {
    serialize({ key, reply, label }) {
      const line = JSON.stringify({
        format_version: VERSION,
        key,
        reply: { ...reply, source: undefined },
        label,
      });
      const secret = secrets.find((_, index) => spellings[index]?.some((spelt) => line.includes(spelt)));
      return `${secret ? JSON.stringify({ format_version: VERSION, key, sealed: seal(line, secret) }) : line}\n`;
    },
    parse(text, path) {
      const stored = Object(parseJson(text));
      if (Number(stored.format_version) > VERSION)
        throw new EndpointError(`${path} was written by a newer vitest-proctor. Upgrade to use it.`, {
          fatal: true,
        });
      const opened = Array.isArray(stored.sealed)
        ? secrets.map((secret) => unseal(stored.sealed, secret)).find(Boolean)
        : stored;
      const { format_version, key, reply, label } = Object(opened);
      if (format_version !== VERSION || typeof key !== 'string' || !isWhole(reply)) return undefined;
      // Stored counts may be whatever a server gave.
      const { usage } = reply;
      reply.usage = toUsage(usage?.prompt_tokens, usage?.completion_tokens, usage?.total_tokens);
      return { key, reply, label };
    },
  };
}

import { isUtf8 } from 'node:buffer';
import type { Model } from '../core/chat.ts';
import { findSecrets, maskSecrets } from '../models/openai/secrets.ts';
import { plainFetch } from './eval-fetch.ts';

const MAX_BYTES = 32e6;
/** Any other header may hold a credential, such as a cookie or a signed link. */
const KEPT_HEADERS = ['content-type', 'etag', 'last-modified', 'retry-after'];

interface StoredResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
  encoding: 'utf8' | 'base64';
}

function toResponse({ status, headers, body, encoding }: StoredResponse, live?: Response): Response {
  const init = { status, statusText: live?.statusText, headers: live?.headers ?? headers };
  return new Response(body ? Buffer.from(body, encoding) : null, init);
}

/** Undefined for a response that is too large to keep, or may never end. `response` itself stays unread. */
async function copyResponse(response: Response, secrets: string[]): Promise<StoredResponse | undefined> {
  if (response.headers.get('content-type')?.includes('event-stream')) return undefined;
  const reader = response.clone().body?.getReader();
  const pieces: Uint8Array[] = [];
  for (let size = 0, next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    size += next.value.length;
    pieces.push(next.value);
    if (size > MAX_BYTES) return void reader?.cancel();
  }
  const bytes = Buffer.concat(pieces);
  const headers = Object.fromEntries([...response.headers].filter(([name]) => KEPT_HEADERS.includes(name)));
  const text = isUtf8(bytes) ? maskSecrets(secrets).inText(bytes.toString()) : undefined;
  return {
    status: response.status,
    headers,
    body: text ?? bytes.toString('base64'),
    encoding: text === undefined ? 'base64' : 'utf8',
  };
}

/** Sends the requests of one case that are for no model, and journals their responses for a resumed run. */
export interface OtherRequests {
  send(request: Request, key: unknown): Promise<Response>;
  /** Journals the failed responses so far, now that the agent has gone on from them. */
  commit(): Promise<void>;
}

export function openOtherRequests({ remember = (_key, work) => work() }: Model): OtherRequests {
  /** An agent may throw on one of these. If it were journaled, every resumed run would end on it again. */
  const failed: [key: unknown, stored: StoredResponse][] = [];
  return {
    async send(request, key) {
      let live: Response | undefined;
      const secrets = findSecrets(request.url, Object.fromEntries(request.headers));
      try {
        const stored = await remember(key, async () => {
          live = await plainFetch(request);
          const copy = await copyResponse(live, secrets);
          if (copy && live.status < 400) return copy;
          if (copy) failed.push([key, copy]);
          // Throwing keeps it out of the journal.
          throw copy ? toResponse(copy, live) : live;
        });
        return toResponse(stored, live);
      } catch (thrown) {
        if (thrown instanceof Response) return thrown;
        throw thrown;
      }
    },
    async commit() {
      for (const [key, stored] of failed.splice(0)) await remember(key, async () => stored);
    },
  };
}

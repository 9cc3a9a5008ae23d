import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { asObject } from './wire.ts';

/** Short enough to report a server that never accepts a connection within five seconds. */
const CONNECT_TIMEOUT_MS = 3500;
/** Under the five seconds after which many servers close an idle connection. It never ends a request. */
const IDLE_MS = 4000;

/** A reply of 128,000 tokens is under 1 MB. */
const MAX_REPLY_MEGABYTES = 32;

class OversizedReply extends Error {}

async function readBody(incoming: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_MEGABYTES * 1e6) throw new OversizedReply();
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** Has no `cause`, since the client takes any cause that mentions a time-out for its own. */
export class SocketFailure extends Error {
  readonly answer: { failure: 'unreachable' | 'broken' | 'rejected'; reason: string };

  constructor(error: unknown, connected: boolean) {
    super('socket failure');
    const { code, name } = asObject(error);
    const reason = String(code ?? name);
    if (error instanceof OversizedReply) {
      this.answer = {
        failure: 'rejected',
        reason: `the reply is over the limit of ${MAX_REPLY_MEGABYTES} MB`,
      };
    } else if (connected)
      this.answer = { failure: 'broken', reason: `the connection was dropped (${reason})` };
    else this.answer = { failure: 'unreachable', reason };
  }
}

export interface Transport {
  fetch(target: string | URL | Request, init?: RequestInit): Promise<Response>;
  /** Whether a connection to the server was ever made. */
  reached(): boolean;
  close(): Promise<void>;
}

/** The `fetch` that the openai client uses. Node's own gives up on a reply after 300 s, and is slower to start. */
export function openTransport({ protocol }: URL): Transport {
  const secure = protocol === 'https:';
  const { Agent, request } = secure ? https : http;
  const agent = new Agent({ keepAlive: true, timeout: IDLE_MS });
  let reached = false;

  async function fetch(target: string | URL | Request, init: RequestInit = {}): Promise<Response> {
    const headers = Object.fromEntries(init.headers as Headers);
    const outgoing = request(String(target), {
      method: 'POST',
      headers,
      agent,
      signal: init.signal ?? undefined,
    });
    const giveUp = setTimeout(() => {
      outgoing.destroy(Object.assign(new Error(), { code: 'CONNECT_TIMEOUT' }));
    }, CONNECT_TIMEOUT_MS);
    let connected = false;
    function onConnect(): void {
      clearTimeout(giveUp);
      connected = reached = true;
    }
    outgoing.on('socket', (socket) => {
      if (outgoing.reusedSocket) onConnect();
      else socket.once(secure ? 'secureConnect' : 'connect', onConnect);
    });
    // A failure after the headers reaches us through the body.
    outgoing.on('error', () => {});

    try {
      const [incoming] = (await once(outgoing.end(init.body), 'response')) as [IncomingMessage];
      // Read here, so that the client's time-out covers the body too.
      const body = await readBody(incoming);
      const response = new Response(null, {
        status: incoming.statusCode,
        headers: incoming.headers as HeadersInit,
      });
      return Object.assign(response, { text: async () => body });
    } catch (error) {
      throw connected && init.signal?.aborted ? init.signal.reason : new SocketFailure(error, connected);
    } finally {
      clearTimeout(giveUp);
    }
  }

  return { fetch, reached: () => reached, close: async () => agent.destroy() };
}

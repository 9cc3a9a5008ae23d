import { once } from 'node:events';
import type { Agent, IncomingMessage } from 'node:http';
import { createAgent, findProxy, KEEP_ALIVE_MS, startRequest } from '../../util/http.ts';
import { type Body, formatDrop, readBody } from './body.ts';
import { asObject } from './wire.ts';

/** Short enough to report a server that never accepts a connection within five seconds. */
const CONNECT_TIMEOUT_MS = 3500;

/** Embeddings, and the streams that are not server-sent events. */
const BULKY_PATH = /embed|stream|api\/chat/i;

/** Has no `cause`, since the client takes any cause that mentions a time-out for its own. */
export class TransportError extends Error {
  readonly code: 'unreachable' | 'broken' | 'timeout' | 'rejected';
  readonly reason: string;

  constructor(code: TransportError['code'], reason: string) {
    super('transport failure');
    this.code = code;
    this.reason = reason;
  }
}

export interface Transport {
  fetch(target: string | URL | Request, init?: RequestInit): Promise<ReadResponse>;
  /** Whether a connection to the server was ever made. */
  reached(): boolean;
  close(): Promise<void>;
}

/** A response whose body has been read. */
export type ReadResponse = Response & { received: Body };

/** The `fetch` that the openai client uses. */
export function openTransport(url: URL, idleSeconds: number, useProxy = false): Transport {
  const configured = findProxy(url);
  const proxy = useProxy ? configured : undefined;
  const proxyNote = proxy
    ? `, through the proxy ${proxy.host} as NODE_USE_ENV_PROXY asks`
    : configured && '; set NODE_USE_ENV_PROXY=1 to use the proxy that your variables name';
  let agent: Promise<Agent> | undefined;
  let reached = false;

  async function fetch(target: string | URL | Request, init: RequestInit = {}): Promise<ReadResponse> {
    agent ??= createAgent(url, proxy);
    const headers = Object.fromEntries(init.headers as Headers);
    const options = { method: 'POST', headers, agent: await agent };
    init.signal?.throwIfAborted();
    const outgoing = startRequest(new URL(String(target)), options);
    // Node's `signal` option does the same, with a dozen listeners for each request.
    init.signal?.addEventListener('abort', () => outgoing.destroy(new Error('aborted')));
    const giveUp = setTimeout(() => {
      const error = Object.assign(new Error(), { code: 'CONNECT_TIMEOUT' });
      // A request that is still waiting for a proxy's tunnel does not report being destroyed.
      outgoing.destroy(error).emit('error', error);
    }, CONNECT_TIMEOUT_MS);
    let connected = false;
    function onConnect(): void {
      clearTimeout(giveUp);
      connected = reached = true;
      outgoing.socket?.setKeepAlive(true, KEEP_ALIVE_MS);
    }
    const secure = url.protocol === 'https:';
    outgoing.on('socket', (socket) => {
      // A plain socket from a proxy's agent is connected already.
      if (outgoing.reusedSocket || (!secure && proxy)) onConnect();
      else socket.once(secure ? 'secureConnect' : 'connect', onConnect);
    });

    try {
      const [incoming] = (await once(outgoing.end(init.body), 'response')) as [IncomingMessage];
      // Read here, so that the client's time-out covers the body too.
      const received = await readBody(incoming, idleSeconds, BULKY_PATH.test(outgoing.path));
      const { text, cut } = received;
      if (cut) init.signal?.throwIfAborted();
      if (cut && (!text || Number(incoming.statusCode) >= 300))
        throw new TransportError(cut.failure, cut.reason);
      if (proxy && incoming.statusCode === 407) throw new TransportError('rejected', `HTTP 407${proxyNote}`);
      const response = new Response(null, {
        status: incoming.statusCode,
        headers: incoming.headers as HeadersInit,
      });
      return Object.assign(response, { text: async () => text, received });
    } catch (error) {
      if (error instanceof TransportError) throw error;
      const reason = String(asObject(error).code ?? asObject(error).name);
      if (!connected) throw new TransportError('unreachable', reason + (proxyNote ?? ''));
      throw init.signal?.aborted ? init.signal.reason : new TransportError('broken', formatDrop(error));
    } finally {
      clearTimeout(giveUp);
    }
  }

  return { fetch, reached: () => reached, close: async () => (await agent)?.destroy() };
}

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { UserCode } from '../core/case-scope.ts';
import { STAND_IN_KEY } from '../core/chat.ts';
import { hideSecrets } from '../core/mask.ts';
import { parseJson } from '../util/files.ts';
import { createToken, openOrigins } from './addresses.ts';
import { caseFetch } from './case-fetch.ts';
import { MAX_REQUEST_BYTES } from './fetch-request.ts';
import { findPathUnder } from './model-requests.ts';
import { refuse } from './relay.ts';
import type { Address } from './types.ts';

/** Under the five seconds for which httpx waits by default. */
const PING_MS = 2000;
const KEY_HEADERS = ['authorization', 'x-api-key', 'api-key'];
/** A shorter key is a stand-in such as "EMPTY", which a reply may hold by chance. */
const SHORTEST_HIDDEN_KEY = 12;

/** Whatever key the other process sent, the run's server gets the run's. */
function withStandIn({ headers }: IncomingMessage): Record<string, string> {
  const entries = Object.entries(headers).filter(([name]) => !/^(expect|upgrade|proxy-.*)$/.test(name));
  return Object.fromEntries(
    entries.map(([name, value]) => [name, KEY_HEADERS.includes(name) ? STAND_IN_KEY : String(value)]),
  );
}

/** A reply comes whole, once it is on disk. Until then this keeps its stream alive. Returns what stops that. */
function keepAlive(outgoing: ServerResponse, path: string): () => void {
  const ping = path.endsWith('/messages') ? 'event: ping\ndata: {"type":"ping"}\n\n' : ': ping\n\n';
  const timer = setInterval(() => {
    if (!outgoing.headersSent) outgoing.writeHead(200, { 'content-type': 'text/event-stream' });
    outgoing.write(ping);
  }, PING_MS);
  return () => clearInterval(timer);
}

async function answer(
  code: UserCode,
  baseURL: string,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<Response> {
  const { server } = code.context.variant;
  const { method, headers } = incoming;
  const url = new URL(incoming.url ?? '', baseURL);
  const path = findPathUnder(baseURL, url);
  if (path === undefined) return refuse('This is not the address of an open case. Use its baseURL.', 401);
  // Some programs ask this first, and a replay has no server to answer it.
  if (method === 'GET' && path === '/models')
    return Response.json({ object: 'list', data: [{ id: server.model, object: 'model' }] });
  if (Number(headers['content-length']) > MAX_REQUEST_BYTES)
    return refuse('The request is over 100 MB.', 413);

  const bytes = await buffer(incoming);
  // Text takes the quick way through our `fetch`.
  const body = headers['content-type']?.includes('json') ? bytes.toString() : bytes;
  const streams =
    typeof body === 'string' && body.includes('"stream"') && Object(parseJson(body)).stream === true;
  const left = new AbortController();
  outgoing.on('close', () => outgoing.writableEnded || left.abort());
  return caseFetch(code, server.baseURL + path + url.search, {
    method,
    headers: withStandIn(incoming),
    body: bytes.length > 0 ? body : undefined,
    // The key goes to the run's server alone.
    redirect: 'manual',
    signal: left.signal,
  }).finally(streams ? keepAlive(outgoing, path) : undefined);
}

async function send(response: Response, outgoing: ServerResponse, keys: string[]): Promise<void> {
  // A server may echo the key. Latin-1 keeps every other byte as it is.
  const read = Buffer.from(await response.arrayBuffer()).toString('latin1');
  const body = hideSecrets(
    read,
    keys.filter(({ length }) => !response.ok || length >= SHORTEST_HIDDEN_KEY),
  );
  const type = response.headers.get('content-type') ?? '';
  if (!outgoing.headersSent)
    outgoing.writeHead(response.status, { 'content-type': type }).end(body, 'latin1');
  else if (response.ok) outgoing.end(body, 'latin1');
  else outgoing.end(`event: error\ndata: ${body.replace(/[\r\n]+/g, ' ')}\n\n`, 'latin1');
}

/** Listens on loopback until the agent's case ends, and passes each request that holds its token to its `fetch`. */
export async function serveCase(code: UserCode): Promise<Address> {
  const { server, modelKeys } = code.context.variant;
  const { signal } = code.stop;
  const token = createToken();
  const listener = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) =>
    answer(code, baseURL, incoming, outgoing)
      .catch((error) => refuse(error, 502))
      .then((response) => send(response, outgoing, modelKeys))
      .catch(() => outgoing.destroy()),
  );
  await once(listener.listen(0, '127.0.0.1').unref(), 'listening');
  const origin = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const root = `${origin}/${token}`;
  openOrigins.add(origin);
  const baseURL = `${root}/v1`;

  /** Waits a moment before it cuts the connections, so that the failure which ended the case still reaches the process. */
  function close(): void {
    openOrigins.delete(origin);
    listener.close();
    setTimeout(() => listener.closeAllConnections(), 100).unref();
  }
  if (signal.aborted) close();
  else signal.addEventListener('abort', close);

  const env = {
    ...(server.model && { MODEL_ID: server.model }),
    OPENAI_BASE_URL: baseURL,
    OPENAI_API_KEY: token,
    // Anthropic's clients add the /v1 themselves.
    ANTHROPIC_BASE_URL: root,
    ANTHROPIC_API_KEY: token,
  };
  return { baseURL, apiKey: token, env };
}

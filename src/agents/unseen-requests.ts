import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest, IncomingMessage } from 'node:http';
import { caseScope } from '../core/case-scope.ts';
import { ownRequests } from '../util/http.ts';
import { isCaseAddress } from './addresses.ts';
import { listSenders, listWaitingCases } from './askers.ts';
import { type Watch, watchRequest } from './other-requests.ts';

// A client on node:http, or one with a dispatcher of its own, goes past our `fetch` and the global one. Node still tells
// us of its requests. One to a model makes the cost unknown, and its outage counts.

/** Without the body, only these paths are surely a model's. */
const MODEL_PATH =
  /\/chat\/completions$|\/v1\/(messages|responses|embeddings)$|:(stream)?generateContent$|\/model\/.+\/(converse|invoke)/i;

const watches = new WeakMap<object, Watch>();
let isWatching = false;

function start(request: object, method: string, address: string): void {
  const context = caseScope.getStore()?.code?.context;
  if (!context || ownRequests.has(request) || !URL.canParse(address)) return;
  const url = new URL(address);
  if (isCaseAddress(url)) return;
  // Any request is an event, so that a service's garbage is never taken for the model's.
  context.events.push({ type: 'request' });
  if (method !== 'POST' || !MODEL_PATH.test(url.pathname)) return;
  const seen = { url, method, headers: {}, body: undefined, init: {} };
  watches.set(request, watchRequest(seen, listWaitingCases(listSenders()), { forModel: true }));
}

function end(request: object, ending: Parameters<Watch['end']>[0]): void {
  watches.get(request)?.end(ending);
  watches.delete(request);
}

export function watchUnseenRequests(): void {
  if (isWatching) return;
  isWatching = true;
  const on = <Message>(name: string, listener: (message: Message) => void): void =>
    subscribe(name, listener as (message: unknown) => void);
  type Ended = { request: object; response: Pick<IncomingMessage, 'statusCode'> };

  function startHttp(request: ClientRequest): void {
    const { method, protocol, path } = request;
    start(request, method, `${protocol}//${request.getHeader('host')}${path}`);
  }
  on<{ request: ClientRequest }>('http.client.request.start', ({ request }) => startHttp(request));
  on<{ request: ClientRequest }>('http.client.request.error', ({ request }) => {
    // Node may tell of no start for a request that never got a connection.
    if (!watches.has(request)) startHttp(request);
    end(request, 'no connection');
  });
  on<{ request: { method: string; origin: string; path: string } }>('undici:request:create', ({ request }) =>
    start(request, request.method, request.origin + request.path),
  );
  for (const name of ['http.client.response.finish', 'undici:request:headers'])
    on<Ended>(name, ({ request, response }) => end(request, Number(response.statusCode)));
  on<Ended>('undici:request:error', ({ request }) => end(request, 'no connection'));
}

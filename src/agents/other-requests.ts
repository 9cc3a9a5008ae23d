import { hash } from 'node:crypto';
import type { CaseContext } from '../core/case-context.ts';
import { caseScope } from '../core/case-scope.ts';
import { STAND_IN_KEY } from '../core/chat.ts';
import { EndpointError } from '../util/errors.ts';
import { parseJson } from '../util/files.ts';
import type { FetchRequest } from './fetch-request.ts';

/** Gemini's own API, the AI SDK's gateway and Bedrock name their model outside the body. */
const MODEL_PATH = /:(stream)?generateContent$|\/(language|embedding)-model$|\/model\/.+\/(converse|invoke)/i;

const original = globalThis.fetch;

/** The global `fetch`, even where that has been replaced by `evalFetch` or by something that calls it. */
export function plainFetch(...request: Parameters<typeof fetch>): Promise<Response> {
  return caseScope.run({ fetch: original }, globalThis.fetch, ...request);
}

/** Equal for a request and its retry. Each form has a random boundary of its own, and each JSON-RPC call an id. */
function identify({ method, url, headers, body = '' }: FetchRequest): string {
  const boundary = /boundary=(.+)/.exec(headers['content-type'] ?? '')?.[1];
  const { jsonrpc, id: _, ...call } = Object(body.includes('"jsonrpc"') && parseJson(String(body)));
  const same = jsonrpc ? JSON.stringify(call) : boundary ? String(body).replaceAll(boundary, '') : body;
  return `${method} ${url} ${hash('sha256', same)}`;
}

function mayFail({ variant }: CaseContext, { host, hostname }: URL, forModel: boolean): boolean {
  return variant.mayFail.some(
    (entry) => entry === host || entry === hostname || (entry === '*' && !forModel),
  );
}

function toOutage({ host }: URL, ending: string): EndpointError {
  return new EndpointError(
    `A request to ${host} ended in ${ending}, and never succeeded. If such failures are the agent's own business, add ${host} to mayFail.`,
  );
}

/** Calls `onBreak` if the connection breaks while the body is read whole. */
function watchBody(response: Response, onBreak: () => void): Response {
  for (const name of ['text', 'json', 'arrayBuffer', 'blob'] as const) {
    const read = response[name].bind(response) as () => Promise<unknown>;
    const value = (): Promise<unknown> =>
      read().catch((error) => {
        if (error?.message === 'terminated') onBreak();
        throw error;
      });
    Object.defineProperty(response, name, { value, configurable: true, writable: true });
  }
  return response;
}

/**
 * Sends a request that is not ours to store, and hands back its response untouched. Until the same request succeeds, an
 * outage voids each of `cases`.
 */
export function sendOther(
  request: FetchRequest,
  cases: CaseContext[],
  toModelServer = false,
): Promise<Response> {
  const { url, method, headers, body, init } = request;
  const forModel =
    method === 'POST' && (MODEL_PATH.test(url.pathname) || Boolean(body?.includes('"model":')));
  const sending = plainFetch(url.href, { ...init, method, headers, body: body as BodyInit });
  const hasStandIn = Object.values(headers).some((value) => value.includes(STAND_IN_KEY));
  // A request that only listens for events is rightly left open, and ended by its sender.
  const listens = method === 'GET' && headers.accept === 'text/event-stream';
  const ending = sending.then(
    ({ status }) =>
      (status === 408 || status === 429 || status >= 500 || (status === 401 && hasStandIn)) &&
      `HTTP ${status}`,
    () => (init.signal?.aborted ? !listens && 'no response' : 'no connection'),
  );

  for (const context of cases) {
    const { events, awaited, outages } = context;
    const counts = !mayFail(context, url, forModel || toModelServer);
    const noting = ending.then((failure) => {
      awaited.delete(noting);
      events.push({ type: 'request' });
      if (failure && counts) outages.set(identify(request), toOutage(url, failure));
      else if (outages.size > 0) outages.delete(identify(request));
    });
    events.push({ type: 'request', forModel });
    if (counts && !listens) awaited.add(noting);
  }
  function noteBreak(): void {
    for (const context of cases.filter((each) => !mayFail(each, url, forModel || toModelServer)))
      context.outages.set(identify(request), toOutage(url, 'a broken connection'));
  }
  return ending.then(async () => watchBody(await sending, noteBreak));
}

import { hash } from 'node:crypto';
import type { CaseContext } from '../core/case-context.ts';
import { caseScope } from '../core/case-scope.ts';
import { EndpointError } from '../util/errors.ts';
import { parseJson } from '../util/files.ts';
import { type FetchRequest, holdsStandIn } from './fetch-request.ts';
import { isForModel } from './model-requests.ts';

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

/** What is told how a request that is not ours to store fares. */
export interface Watch {
  /** Its response has begun, or it has ended without one. */
  end(ending: number | 'no response' | 'no connection'): void;
  /** Its connection broke while the body came. */
  break(): void;
}

interface Watched {
  toModelServer?: boolean;
  forModel?: boolean;
  /** It came from outside any case, so it is either a queue's or the host program's own. Nothing waits for it. */
  mayBeHosts?: boolean;
}

/** Until the same request succeeds, an outage voids each of `cases`. */
export function watchRequest(
  request: FetchRequest,
  cases: CaseContext[],
  { toModelServer = false, forModel = isForModel(request, toModelServer), mayBeHosts = false }: Watched,
): Watch {
  const { url, method, headers } = request;
  // A model that refuses a request has not answered it either.
  const isOutage = (status: number): boolean =>
    status >= (forModel ? 400 : 500) ||
    status === 408 ||
    status === 429 ||
    (status === 401 && holdsStandIn(headers));
  // A request that only listens for events is rightly left open, and ended by its sender.
  const listens = method === 'GET' && headers.accept === 'text/event-stream';
  const counting = cases.filter((context) => !mayFail(context, url, forModel || toModelServer));
  let resolve = (): void => {};
  const ended = new Promise<void>((done) => {
    resolve = done;
  });
  for (const [index, { events }] of cases.entries())
    events.push({ type: 'request', forModel: forModel && index === 0 });
  if (forModel) for (const { model } of cases) model.noteUncounted?.(url.host);
  if (!listens && !mayBeHosts) for (const { awaited } of counting) awaited.add(ended);

  function note(failure: string | false): void {
    for (const context of counting) {
      const outages = mayBeHosts ? context.possibleOutages : context.outages;
      if (failure) outages.set(identify(request), toOutage(url, failure));
      else if (outages.size > 0) outages.delete(identify(request));
    }
  }

  return {
    end(ending) {
      for (const { events, awaited } of cases) {
        awaited.delete(ended);
        events.push({ type: 'request' });
      }
      if (typeof ending === 'string') note(!(listens && ending === 'no response') && ending);
      else note(isOutage(ending) && `HTTP ${ending}`);
      resolve();
    },
    break: () => listens || note('a broken connection'),
  };
}

/** Sends a request on the global `fetch`, where we then leave it alone. */
export function sendPlain({ url, method, headers, body, init }: FetchRequest): Promise<Response> {
  const sent = { ...init, method, headers, body: body as BodyInit };
  return caseScope.run({ isPlain: true }, globalThis.fetch, url.href, sent);
}

/** Sends a request that is not ours to store, and hands back its response untouched. */
export async function sendOther(
  request: FetchRequest,
  cases: CaseContext[],
  toModelServer: boolean,
  watched = watchBody,
): Promise<Response> {
  const watch = watchRequest(request, cases, { toModelServer });
  try {
    const response = await sendPlain(request);
    watch.end(response.status);
    return watched(response, watch.break);
  } catch (error) {
    watch.end(request.init.signal?.aborted ? 'no response' : 'no connection');
    throw error;
  }
}

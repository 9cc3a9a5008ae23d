import { buffer } from 'node:stream/consumers';
import { caseScope, type UserCode } from '../core/case-scope.ts';
import { isKnownProvider } from '../models/providers.ts';
import { isCaseAddress } from './addresses.ts';
import { isAnyCodeAtWork, isEvalWorker, listIdleCases, listSenders, listWaitingCases } from './askers.ts';
import { authorize, routeToModel } from './case-fetch.ts';
import { answerHandler, asDecoded, type Handler, watchHandler } from './dispatch-handler.ts';
import { type FetchRequest, holdsStandIn, MAX_REQUEST_BYTES, withoutHopHeaders } from './fetch-request.ts';
import { isForModel } from './model-requests.ts';
import { sendOther, watchRequest } from './other-requests.ts';
import { relayIfToModel } from './relay.ts';
import { watchUnseenRequests } from './unseen-requests.ts';

// Node's `fetch` sends through a global dispatcher. We stand in there, and not in `globalThis.fetch`, since a client
// keeps the `fetch` that it found when it was built, and since a mock of `fetch` must still come first.

const DISPATCHERS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

interface Sent {
  origin: string;
  path: string;
  method: string;
  headers: Record<string, string>;
  body: AsyncIterable<Uint8Array> | Buffer | null;
  upgrade?: string;
}

interface Dispatcher {
  dispatch(sent: Sent, handler: Handler): boolean;
  isMockActive?: boolean;
}

const ours = new WeakSet<Dispatcher>();

async function readSent({ origin, path, method, headers: given, body }: Sent): Promise<FetchRequest> {
  const headers = new Headers(given);
  // A larger body, or one of unknown length, is passed on unread.
  const isRead = body && Number(headers.get('content-length') ?? Infinity) <= MAX_REQUEST_BYTES;
  return {
    url: new URL(origin + path),
    method,
    headers: withoutHopHeaders(headers),
    body: isRead ? await buffer(body as AsyncIterable<Uint8Array>) : undefined,
    init: {},
  };
}

async function send(inner: Dispatcher, sent: Sent, handler: Handler, senders: UserCode[]): Promise<unknown> {
  const request = await readSent(sent);
  const { url, headers } = request;
  const { asked, asker } = routeToModel(request, senders, false) ?? {};
  // Outside any scope, a request that holds no open question may be the host's own.
  const isEvals = senders.length > 0 || asker?.match === 'likely' || isEvalWorker();
  if (asked && asker && isEvals) {
    const { origins } = asker.code.context.variant;
    const unstored = Boolean(asked.server) && !origins.includes(url.origin) && !isKnownProvider(url);
    return answerHandler(handler, (signal) =>
      relayIfToModel(asker, { ...asked, unstored }, signal, () =>
        // The `fetch` that has called us follows a redirect itself.
        sendOther(
          { ...request, init: { signal, redirect: 'manual' } },
          listWaitingCases(senders),
          false,
          asDecoded,
        ),
      ),
    );
  }

  const passed = { ...sent, body: (request.body as Buffer | undefined) ?? sent.body };
  if (!isEvals) {
    const forModel = asked ? !asked.isDoubtful : isForModel(request, false);
    return inner.dispatch(
      passed,
      watchHandler(handler, watchRequest(request, listIdleCases(), { forModel, mayBeHosts: true })),
    );
  }
  const authorized = authorize(request, senders[0]);
  if (authorized && holdsStandIn(headers))
    Object.assign(passed, {
      path: authorized.url.pathname + authorized.url.search,
      headers: authorized.headers,
    });
  const watch = watchRequest(request, listWaitingCases(senders), { toModelServer: authorized !== undefined });
  return inner.dispatch(passed, watchHandler(handler, watch));
}

function intercept(inner: Dispatcher): Dispatcher {
  // The inner dispatcher may have been built on an earlier one of ours.
  const passing = {
    dispatch: (...given) => caseScope.run({ isPlain: true }, () => inner.dispatch(...given)),
  } as Dispatcher;

  function dispatch(sent: Sent, handler: Handler): boolean {
    const mayBeOurs = isAnyCodeAtWork() && !caseScope.getStore()?.isPlain && !sent.upgrade;
    if (!mayBeOurs || inner.isMockActive) return inner.dispatch(sent, handler);
    if (isCaseAddress(new URL(sent.origin + sent.path))) return passing.dispatch(sent, handler);
    send(passing, sent, handler, listSenders()).catch((error) =>
      answerHandler(handler, () => Promise.reject(error)),
    );
    return true;
  }
  return new Proxy(inner, {
    get(target, name) {
      const value = name === 'dispatch' ? dispatch : Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}

/** From now on, a request on the global `fetch` inside a case is handled as one on ours. Any other passes untouched. */
export function interceptGlobalFetch(): void {
  watchUnseenRequests();
  // Node makes its dispatcher when one of these classes is first used.
  new Headers();
  const globals = globalThis as unknown as Record<symbol, Dispatcher | undefined>;
  for (const key of DISPATCHERS) {
    const inner = globals[key];
    if (!inner || ours.has(inner)) continue;
    globals[key] = intercept(inner);
    ours.add(globals[key]);
  }
}

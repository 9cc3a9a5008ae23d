import { caseScope, runningCode, type UserCode, unsettledCode } from '../core/case-scope.ts';
import { isCaseAddress } from './addresses.ts';
import { type Asker, findAsker, isAnyCodeAtWork, listSenders, listWaitingCases } from './askers.ts';
import { type FetchRequest, readFetchRequest } from './fetch-request.ts';
import { findPathUnder, type ModelRequest, readModelRequest } from './model-requests.ts';
import { sendOther, sendPlain } from './other-requests.ts';
import { relayIfToModel } from './relay.ts';

const original = globalThis.fetch;

/** Undefined for a request to no model. Without an `asker`, no case can have sent it. */
export function routeToModel(
  request: FetchRequest,
  senders: UserCode[],
  isBound: boolean,
): { asked: ModelRequest; asker?: Asker } | undefined {
  const [near] = senders.length > 0 ? senders : [...runningCode, ...unsettledCode.values()];
  const baseURL = near?.context.variant.server.baseURL ?? '';
  const asked = near && readModelRequest(request, baseURL);
  if (!asked) return undefined;
  const asker = findAsker(senders, request.url, asked, isBound);
  // The cases of a run with several models have different servers.
  const own = asker?.code.context.variant.server.baseURL ?? baseURL;
  return { asked: own === baseURL ? asked : (readModelRequest(request, own) ?? asked), asker };
}

/** A request to the run's server with the real key in it. Undefined for any other server. */
export function authorize(request: FetchRequest, code: UserCode | undefined): FetchRequest | undefined {
  const { url, headers } = request;
  const path = code && findPathUnder(code.context.variant.server.baseURL, url);
  if (path === undefined) return undefined;
  return { ...request, ...code?.context.model.authorize?.(path + url.search, headers) };
}

/** Our `fetch`. `bound` is the agent whose context it was taken from. */
export async function caseFetch(
  bound: UserCode | undefined,
  input: string | URL | Request,
  init?: RequestInit,
): Promise<Response> {
  const request = await readFetchRequest(input, init);
  if (isCaseAddress(request.url)) return sendPlain(request);
  const { signal } = request.init;
  signal?.throwIfAborted();
  const senders = listSenders(bound);
  const routed = routeToModel(request, senders, bound !== undefined);

  function send(): Promise<Response> {
    const authorized = authorize(request, senders[0]);
    return sendOther(authorized ?? request, listWaitingCases(senders), authorized !== undefined);
  }

  return routed?.asker ? relayIfToModel(routed.asker, routed.asked, signal, send) : send();
}

/**
 * The `fetch` of an agent's context, for a client that is built once. It finds the case that calls it, and outside a
 * case it is the global `fetch`. Unlike that, it stores a model's reply from any server.
 *
 * @example
 * const client = new OpenAI({ baseURL: 'http://localhost:8000/v1', fetch: evalFetch });
 */
export async function evalFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  // The user may have put this function, or one that calls it, in the place of the global `fetch`.
  if (caseScope.getStore()?.isPlain) return original(input, init);
  if (isAnyCodeAtWork()) return caseFetch(undefined, input, init);
  return caseScope.run({ isPlain: true }, globalThis.fetch, input, init);
}

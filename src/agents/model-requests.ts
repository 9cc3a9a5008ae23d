import { hash } from 'node:crypto';
import { unescape as decode } from 'node:querystring';
import type { ApiName, Received, RelayRequest } from '../core/chat.ts';
import { APIS } from '../models/openai/apis.ts';
import { asObject, asText, type Json } from '../models/openai/wire.ts';
import { isKnownProvider } from '../models/providers.ts';
import { parseJson } from '../util/files.ts';
import { isObject } from '../util/values.ts';
import type { FetchRequest } from './fetch-request.ts';

const OLLAMA_PORT = '11434';

/** Bedrock, Vertex, Gemini and the AI SDK's gateway name their model outside the body. */
const MODEL_PATH =
  /\/model\/.+\/(invoke|converse)[\w-]*$|\/models\/[^/]+:\w*(predict|generate|embed)\w*$|\/ai\/\w+-model$/i;
/** These name a model, and cost nothing. */
const FREE_PATH = /(count.?tokens|input_tokens|tokenize|\/moderations|\/api\/(show|pull))$/i;
/** A car has a `model` too, but none of these. */
const MODEL_INPUTS = ['messages', 'prompt', 'input', 'inputs', 'documents', 'texts'];

/** Addresses that have answered as a model does, although an app might have been there. */
const provenAddresses = new Set<string>();

/** A request that the user's code wrote for a model. `content` is equal for equal requests, and is part of their key. */
export interface ModelRequest extends Omit<RelayRequest, 'key'> {
  content: string;
  /** What stands for `content` in the keys of a journal's `value` entries. Those do not tell a header's models apart. */
  formerContent: string | undefined;
  /** It may be for a team's own app. Only its reply can tell: see `readIfFromModel`. */
  isDoubtful: boolean;
}

/** What follows `baseURL` in the URL's path. Undefined for a URL of another server. */
export function findPathUnder(baseURL: string, { origin, pathname }: URL): string | undefined {
  const address = origin + pathname;
  return `${address}/`.startsWith(`${baseURL}/`) ? address.slice(baseURL.length) : undefined;
}

function findApi({ pathname }: URL): [name: ApiName, model: string | undefined] | undefined {
  for (const [name, { path }] of Object.entries(APIS)) {
    const found = path.exec(pathname.replace(/\/$/, ''));
    if (found) return [name as ApiName, found[1] && decode(found[1])];
  }
  return undefined;
}

/** Undefined for a request to none of `APIS`. `baseURL` is the run's server. */
export function readModelRequest(
  { url, method, headers, body }: FetchRequest,
  baseURL: string,
): ModelRequest | undefined {
  const [api, modelInPath] = (method === 'POST' && findApi(url)) || [];
  const json = api && parseJson(String(body));
  if (!api || !isObject(json)) return undefined;
  const { fits, lookalikes, keyed = [], modelHeader = '', callIds, readMessages } = APIS[api];
  const model =
    modelInPath ?? headers[modelHeader] ?? (typeof json.model === 'string' ? json.model : undefined);
  if (!fits(json, model)) return undefined;

  const ownPath = findPathUnder(baseURL, url);
  const [place, digest] = [ownPath ?? url.hostname + url.pathname, hash('sha256', body ?? '')];
  const choices = keyed.flatMap((name) => headers[name] ?? url.searchParams.get(name) ?? []);
  const isCertain =
    !lookalikes ||
    ownPath !== undefined ||
    lookalikes.client.test(headers['user-agent'] ?? '') ||
    url.port === OLLAMA_PORT ||
    isKnownProvider(url) ||
    provenAddresses.has(url.origin + url.pathname);
  return {
    api,
    model,
    server: ownPath === undefined ? url.origin : undefined,
    path: (ownPath ?? url.pathname) + url.search,
    headers,
    body: String(body),
    json,
    messages: readMessages(json),
    content: [place, callIds ? hash('sha256', String(body).replace(callIds, '')) : digest, ...choices].join(
      ' ',
    ),
    formerContent: modelHeader in headers ? undefined : `POST ${place}${url.search} ${digest}`,
    isDoubtful: !isCertain,
  };
}

/**
 * The response to a doubtful request, if it is a model's. `response` itself stays unread, and an app's stream is waited
 * for no further than its first line.
 */
export async function readIfFromModel(
  { api, server, path }: ModelRequest,
  response: Response,
): Promise<Omit<Received, 'seconds'> | undefined> {
  const type = response.headers.get('content-type') ?? '';
  const reader = response.ok && type.includes('json') ? response.clone().body?.getReader() : undefined;
  const decoder = new TextDecoder();
  let [text, first]: [string, unknown] = ['', undefined];
  const isModels = (): boolean => Boolean(APIS[api].lookalikes?.isReply(asObject(first)));
  for (;;) {
    const { value } = (await reader?.read().catch(() => {})) ?? {};
    if (!value) break;
    text += decoder.decode(value, { stream: true });
    first ??= value.includes(10) ? parseJson(text.slice(0, text.indexOf('\n'))) : undefined;
    if (first !== undefined && !isModels()) return void reader?.cancel().catch(() => {});
  }
  first ??= parseJson(text);
  if (!isModels()) return undefined;
  provenAddresses.add(server + path.replace(/\?.*/, ''));
  return { type, text };
}

/** Whether a request that is to none of `APIS` is for a model all the same, so that its cost is unknown. */
export function isForModel({ url, method, body }: FetchRequest, toModelServer: boolean): boolean {
  if (method !== 'POST' || FREE_PATH.test(url.pathname)) return false;
  if (MODEL_PATH.test(url.pathname)) return true;
  // A form names its fields as JSON does.
  if (toModelServer || isKnownProvider(url)) return Boolean(body?.includes('"model"'));
  const json = asObject(body?.includes('"model"') && parseJson(String(body)));
  // At the path of one of `APIS`, it is a team's own app.
  return !findApi(url) && typeof json.model === 'string' && MODEL_INPUTS.some((name) => name in json);
}

/** The id of the reply that a request goes on from, where the server holds the conversation up to that reply. */
export function readPreviousId({ previous_response_id, thread }: Json): string {
  return asText(previous_response_id ?? asObject(thread).previous_message_id);
}

import { hash } from 'node:crypto';
import type { Message, RelayRequest, ToolCall } from '../core/chat.ts';
import { asObject, asObjects, asText, type Json } from '../models/openai/wire.ts';
import { parseJson } from '../util/files.ts';
import { isObject } from '../util/values.ts';
import type { FetchRequest } from './fetch-request.ts';

/** A request that the user's code wrote for a model. `content` is equal for equal requests, and is part of their key. */
export interface ModelRequest extends Omit<RelayRequest, 'key'> {
  content: string;
}

/** What follows `baseURL` in the URL's path. Undefined for a URL of another server. */
export function findPathUnder(baseURL: string, { origin, pathname }: URL): string | undefined {
  const address = origin + pathname;
  return `${address}/`.startsWith(`${baseURL}/`) ? address.slice(baseURL.length) : undefined;
}

/** Undefined for a request to no model. `baseURL` is the run's server. */
export function readModelRequest(
  { url, method, headers, body }: FetchRequest,
  baseURL: string,
): ModelRequest | undefined {
  const ownPath = findPathUnder(baseURL, url);
  const path = ownPath ?? url.pathname;
  const mayBeForModel = method === 'POST' && /\/(completions|responses|messages)\/?$/.test(path);
  const json = (mayBeForModel ? parseJson(String(body)) : undefined) as Json;
  const api = detectApi(path, json);
  if (!api) return undefined;
  return {
    api,
    server: ownPath === undefined ? url.origin : undefined,
    path: path + url.search,
    headers,
    body: String(body),
    json,
    messages: readMessages(json),
    content: `${ownPath ?? url.hostname + path} ${hash('sha256', body ?? '')}`,
  };
}

/** Which model API a POST is for, by its path and its body. Undefined for any other request. */
function detectApi(path: string, json: unknown): RelayRequest['api'] | undefined {
  if (!isObject(json)) return undefined;
  const hasMessages = Array.isArray(json.messages);
  if (/\/chat\/completions\/?$/.test(path)) return hasMessages ? 'chat' : undefined;
  // Many other APIs have paths like these two.
  if (typeof json.model !== 'string') return undefined;
  if (/\/responses\/?$/.test(path)) return 'responses';
  return /\/messages\/?$/.test(path) && hasMessages ? 'messages' : undefined;
}

/** The id of the reply that a request goes on from, where the server holds the conversation up to that reply. */
export function readPreviousId({ previous_response_id, thread }: Json): string {
  return asText(previous_response_id ?? asObject(thread).previous_message_id);
}

/** An image or a file is shown by its kind. */
function readContent(content: unknown): string {
  if (!Array.isArray(content)) return isObject(content) ? JSON.stringify(content) : asText(content);
  const texts = content.map((part) =>
    isObject(part) ? asText(part.text) || `[${asText(part.type)}]` : asText(part),
  );
  return texts.join('\n');
}

/** The calls that a reply which is sent back restates, in any of the three APIs. */
function readCalls(item: Json): ToolCall[] {
  const calls = [
    ...asObjects(item.tool_calls).map((call): Json => ({ ...asObject(call.function), id: call.id })),
    ...[item, ...asObjects(item.content)].filter(
      ({ type }) => type === 'function_call' || type === 'tool_use',
    ),
  ];
  return calls.map(({ id, call_id, name, input, arguments: written }) => ({
    id: asText(call_id ?? id),
    name: asText(name),
    arguments: asText(written) || JSON.stringify(input ?? {}),
  }));
}

function readItem(item: Json): Message[] {
  const { role, type, content } = item;
  if (type === 'function_call_output')
    return [{ role: 'tool', tool_call_id: asText(item.call_id), content: readContent(item.output) }];
  if (role === 'tool')
    return [{ role, tool_call_id: asText(item.tool_call_id), content: readContent(content) }];
  if (role === 'system' || role === 'developer') return [{ role: 'system', content: readContent(content) }];
  if (role !== 'user') return [{ role: 'assistant', content: asText(content), tool_calls: readCalls(item) }];

  // Anthropic's API puts tool results among the parts of a user's message.
  const results = asObjects(content).filter((part) => part.type === 'tool_result');
  const rest = results.length > 0 ? asObjects(content).filter((part) => !results.includes(part)) : content;
  return [
    ...results.map(
      (part): Message => ({
        role: 'tool',
        tool_call_id: asText(part.tool_use_id),
        content: readContent(part.content),
      }),
    ),
    ...(Array.isArray(rest) && rest.length === 0 ? [] : [{ role, content: readContent(rest) } as const]),
  ];
}

/** The conversation in a request's body, for any of the three APIs. */
export function readMessages({ system, instructions, messages, input }: Json): Message[] {
  const opening = readContent(system ?? instructions);
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : asObjects(messages ?? input);
  return [...(opening ? [{ role: 'system', content: opening } as const] : []), ...items.flatMap(readItem)];
}

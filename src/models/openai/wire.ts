import type { ChatRequest, Reply, ToolCall } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { isObject } from '../../util/values.ts';

export type Json = Record<string, unknown>;

/** How the replies of one HTTP API are read. */
export interface ReplyFormat {
  /** The events of a stream, where they need not be server-sent events. Undefined for a reply that came whole. */
  split?(text: string): Json[] | undefined;
  /** The body that a stream's events make. Gives a reason instead, when they are not a whole reply. */
  assemble(events: Json[]): Json | string;
  /** Gives a reason instead, when the body holds no usable reply. */
  read(body: Json, request: Pick<ChatRequest, 'messages'>): Omit<Reply, 'seconds'> | string;
  /** A body for each of the model's calls that a reply is billed for, where there can be several. */
  listBilled?(body: Json): Json[];
}

/** One of the two HTTP APIs that we write requests for. */
export interface WireFormat extends ReplyFormat {
  path: string;
  /** The name of the token cap, until a server asks for another. */
  cap: string;
  /** What a stream needs in order to end with token counts. */
  streamOptions?: Json;
  /** Every field but the model, the token cap and `extraBody`. Message fields in `dropped` are left out. */
  write(request: ChatRequest, dropped: ReadonlySet<string>): Json;
}

export const NO_FINISH_REASON = 'the reply has no text and no finish reason';

export function emptyReply(finish: Reply['finish']): Omit<Reply, 'seconds'> {
  return { message: { role: 'assistant', content: '' }, finish, usage: null };
}

/** The model's own mistake, and so a result: sampling again would raise its score. */
export function malformedCallReply(): Omit<Reply, 'seconds'> {
  return { ...emptyReply('stop'), malformedCall: true };
}

export function asObject(value: unknown): Json {
  return isObject(value) ? value : {};
}

export function asObjects(value: unknown): Json[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** The visible text of a string, or of a list of content parts. */
export function asText(content: unknown): string {
  if (typeof content === 'string') return content;
  if (!Array.isArray(content)) return '';
  return content.map((part) => asText(isObject(part) ? (part.text ?? part.refusal) : part)).join('');
}

/** A missing or repeated id is replaced by one made from the call's place, so that a rerun gets the same. */
export function readToolCalls(calls: Json[], { messages }: Pick<ChatRequest, 'messages'>): ToolCall[] {
  return calls.map(({ id, name, arguments: written }, index) => {
    const usable = typeof id === 'string' && id && calls.findIndex((call) => call.id === id) === index;
    return {
      // Nine letters and digits: Mistral's chat templates take nothing else.
      id: usable ? id : `call${String(messages.length * 100 + index).padStart(5, '0')}`,
      name: asText(name),
      arguments: typeof written === 'string' ? written : JSON.stringify(written ?? {}),
    };
  });
}

/** Servers parse the calls in a history, and refuse the whole request over a malformed one. */
export function validArguments(call: ToolCall): string {
  return isObject(parseJson(call.arguments)) ? call.arguments : '{}';
}

/** A user's message where there is no `name` field to say who spoke. */
export function withSpeakerInText({ name, content }: { name?: string; content: string }): Json {
  return { role: 'user', content: name ? `${name}: ${content}` : content };
}

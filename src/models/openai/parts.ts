import type { AssistantMessage, Message, ToolCall } from '../../core/chat.ts';
import { asText, type Json } from './wire.ts';

/** One piece of a message, in the APIs that we only read. */
export interface Part {
  text?: unknown;
  thought?: unknown;
  /** The kind of an image or a file, which is all that a trace shows of it. */
  kind?: unknown;
  call?: { id?: unknown; name: unknown; input: unknown };
  result?: { id?: unknown; name?: unknown; output: unknown };
}

/** A message of such an API. Any role but `system`, `assistant` and Gemini's `model` is the user's. */
export type Said = [role: unknown, parts: Part[]];

function writeValue(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value ?? {});
}

/** The name of a part's one field, where that tells its kind. */
export function findKind(part: Json): string | undefined {
  return Object.keys(part)[0];
}

/** Servers may give a call no id, and clients then make one up or leave it out. So ours is its name and place. */
function listCalls(parts: Part[]): (ToolCall & { given: unknown })[] {
  const calls = parts.flatMap(({ call }) => call ?? []);
  return calls.map(({ id, name, input }, index) => ({
    id: `${asText(name)}_${calls.slice(0, index).filter((call) => call.name === name).length}`,
    name: asText(name),
    arguments: writeValue(input),
    given: id,
  }));
}

export function toAssistantMessage(parts: Part[]): AssistantMessage {
  const tool_calls = listCalls(parts).map(({ given: _, ...call }) => call);
  const reasoning = asText(parts.map(({ thought }) => thought));
  return {
    role: 'assistant',
    content: asText(parts.map(({ text }) => text)),
    ...(tool_calls.length > 0 && { tool_calls }),
    ...(reasoning && { reasoning }),
  };
}

/** A result answers the open call with its id, or else the first with its name, or else the first of all. */
export function toMessages(conversation: Said[]): Message[] {
  let open: ReturnType<typeof listCalls> = [];

  function toResult({ id, name, output }: NonNullable<Part['result']>): Message {
    const call =
      open.find(({ given }) => given && given === id) ?? open.find((each) => !name || each.name === name);
    open = open.filter((each) => each !== call);
    return { role: 'tool', tool_call_id: call?.id ?? `${asText(name)}_0`, content: writeValue(output) };
  }

  return conversation.flatMap(([role, parts]): Message[] => {
    if (role === 'assistant' || role === 'model') {
      open = listCalls(parts);
      return [toAssistantMessage(parts)];
    }
    const results = parts.flatMap(({ result }) => (result ? toResult(result) : []));
    const content = parts.flatMap(({ text, kind }) => asText(text) || (kind ? `[${kind}]` : [])).join('\n');
    return content ? [...results, { role: role === 'system' ? role : 'user', content }] : results;
  });
}

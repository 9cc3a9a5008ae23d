import type { Message } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { isObject } from '../../util/values.ts';
import { readBill } from './bill.ts';
import { concludeReply } from './finish-reasons.ts';
import { type Part, type Said, toAssistantMessage, toMessages } from './parts.ts';
import { toEvent, UNFINISHED } from './stream.ts';
import { asObject, asObjects, asText, type Json, type ReplyFormat } from './wire.ts';

function readParts({ role, content, thinking, tool_calls, tool_call_id: id, tool_name }: Json): Part[] {
  if (role === 'tool') return [{ result: { id, name: tool_name, output: content } }];
  const calls = asObjects(tool_calls).map((call): Part => {
    const { name, arguments: input } = asObject(call.function);
    return { call: { id: call.id, name, input } };
  });
  return [{ text: content, thought: thinking }, ...calls];
}

export function readOllamaMessages({ messages }: Json): Message[] {
  return toMessages(asObjects(messages).map((message): Said => [message.role, readParts(message)]));
}

/** Whether this is a whole reply of Ollama's, or a line of its stream. */
export function isOllamaReply({ model, message, done }: Json): boolean {
  return typeof model === 'string' && isObject(message) && typeof done === 'boolean';
}

/** Ollama's own API, whose stream has a JSON object on each line. */
export const ollamaApi: ReplyFormat = {
  split(text) {
    if (!text.startsWith('{') || asObject(parseJson(text)).done) return undefined;
    return text.split('\n').flatMap((line) => (line.trim() ? [toEvent(line)] : []));
  },

  assemble(events) {
    const failure = events.find(({ error }) => error);
    if (failure) return { error: failure.error };
    const pieces = events.map(({ message }) => asObject(message));
    const message = {
      content: asText(pieces.map(({ content }) => content)),
      thinking: asText(pieces.map(({ thinking }) => thinking)),
      tool_calls: pieces.flatMap(({ tool_calls }) => asObjects(tool_calls)),
    };
    return events.at(-1)?.done ? { ...events.at(-1), message } : UNFINISHED;
  },

  read(body) {
    if (!isObject(body.message)) return 'the reply has no message';
    const billed = readBill(body, { prompt: body.prompt_eval_count, completion: body.eval_count });
    return concludeReply(
      asText(body.done_reason) || 'stop',
      toAssistantMessage(readParts(body.message)),
      billed,
    );
  },
};

import type { AssistantMessage, ChatRequest, Message } from '../../core/chat.ts';
import { isObject } from '../../util/values.ts';
import { readBill } from './bill.ts';
import { assembleChat } from './chat-stream.ts';
import { isMalformedCall, readFinishReason, readOtherEnding } from './finish-reasons.ts';
import {
  asObject,
  asObjects,
  asText,
  emptyReply,
  type Json,
  malformedCallReply,
  NO_FINISH_REASON,
  readToolCalls,
  validArguments,
  type WireFormat,
  withSpeakerInText,
} from './wire.ts';

/** Fields of a reply that some servers require back, and others refuse. */
export const ECHOED = [
  'reasoning_content',
  'reasoning_details',
  'reasoning',
  'thinking_blocks',
  'extra_content',
];

function without(fields: Json, dropped: ReadonlySet<string>): Json {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !dropped.has(name)));
}

function writeAssistant({ content, tool_calls, echo }: AssistantMessage, dropped: ReadonlySet<string>): Json {
  const { tool_calls: extras, ...fields } = echo ?? {};
  const message = { ...without(fields, dropped), role: 'assistant', content };
  if (!tool_calls?.length) return message;
  const calls = tool_calls.map((call, index) => ({
    ...without(asObjects(extras)[index] ?? {}, dropped),
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: validArguments(call) },
  }));
  return { ...message, content: content || null, tool_calls: calls };
}

function writeMessage(message: Message, dropped: ReadonlySet<string>): Json {
  if (message.role === 'assistant') return writeAssistant(message, dropped);
  return message.role === 'user' && dropped.has('name') ? withSpeakerInText(message) : message;
}

function readReasoning(said: Json): string {
  const details = asObjects(said.reasoning_details).map((detail) => detail.text ?? detail.summary);
  const parts = asObjects(said.content).map((part) => part.thinking);
  return asText(said.reasoning_content) || asText(said.reasoning) || asText(details) || asText(parts);
}

function readMessage(said: Json, request: Pick<ChatRequest, 'messages'>): AssistantMessage {
  const calls = asObjects(said.tool_calls);
  const extras = calls.map(({ id, type, index, function: _, ...vendor }) => vendor);
  const echo: Json = Object.fromEntries(
    ECHOED.flatMap((name) => (said[name] == null ? [] : [[name, said[name]]])),
  );
  if (extras.some((vendor) => Object.keys(vendor).length > 0)) echo.tool_calls = extras;
  const reasoning = readReasoning(said);
  const visible = Array.isArray(said.content)
    ? said.content.filter((part) => !/reasoning|thinking/.test(asText(asObject(part).type)))
    : said.content;
  const written = calls.map((call) => ({ ...asObject(call.function), id: call.id }));
  return {
    role: 'assistant',
    content: asText(visible) || asText(said.refusal),
    ...(calls.length > 0 && { tool_calls: readToolCalls(written, request) }),
    ...(reasoning && { reasoning }),
    ...(Object.keys(echo).length > 0 && { echo }),
  };
}

export const chatApi: WireFormat = {
  path: '/chat/completions',
  // Ollama and DeepSeek silently ignore the newer name, whereas OpenAI says so when it wants it.
  cap: 'max_tokens',
  streamOptions: { include_usage: true },

  write: ({ messages, tools, stop, temperature, topP, seed }, dropped) => ({
    messages: messages.map((message) => writeMessage(message, dropped)),
    temperature,
    top_p: topP,
    seed,
    ...(stop?.length && { stop }),
    ...(tools?.length && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        function: { name, description, parameters },
      })),
    }),
  }),

  assemble: assembleChat,

  read(body, request) {
    const [choice] = asObjects(body.choices);
    if (!choice) return 'the reply has no choices';
    const reason = String(choice.finish_reason ?? '');
    const finish = reason ? readFinishReason(reason) : 'stop';
    const counts = asObject(body.usage);
    const details = asObject(counts.prompt_tokens_details);
    const billed = readBill(body, {
      prompt: counts.prompt_tokens,
      completion: counts.completion_tokens,
      total: counts.total_tokens,
      reasoning: asObject(counts.completion_tokens_details).reasoning_tokens ?? counts.reasoning_tokens,
      cached: details.cached_tokens ?? counts.prompt_cache_hit_tokens,
      written: details.cache_write_tokens ?? counts.cache_creation_input_tokens,
    });
    if (finish === 'refused') return { ...emptyReply(finish), ...billed };
    if (isMalformedCall(reason)) return { ...malformedCallReply(), ...billed };
    if (choice.error) return `the reply ended with "${reason || 'error'}"`;
    if (!finish) return readOtherEnding(reason, billed);
    if (!isObject(choice.message)) return 'the reply has no message';
    const message = readMessage(choice.message, request);
    if (!reason && !message.content.trim()) return NO_FINISH_REASON;
    return { message, finish, ...billed, ...(asText(choice.message.refusal) && { declined: true }) };
  },
};

import type { Message, Notify, Reply } from '../../core/chat.ts';
import { withoutThinking } from '../../util/text.ts';
import type { Json } from './wire.ts';

/** How Qwen, Hermes, Mistral, Llama, DeepSeek, Kimi and gpt-oss write a call. */
const CALL_MARKUP =
  /<\|?tool_calls?(_section_begin|_begin)?\|?>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=\w|<｜tool▁call|\bto=functions\.\w/;
/** No window is so small that a shorter prompt would have filled it. */
const SHORTEST_FULL_PROMPT = 256;

/** A reply, and the request that it answers. */
interface Exchange {
  reply: Reply;
  messages: Message[];
  hasTools: boolean;
  /** The stored prompt that the request names. */
  prompt?: Json;
}

function endsTurn({ finish, message, malformedCall }: Reply): boolean {
  return finish === 'stop' && !message.tool_calls && !malformedCall;
}

function hasThinking(message: Message): boolean {
  return message.role === 'assistant' && Boolean(message.echo || /<\/think>/i.test(message.content));
}

/** A word is at least one token, so half of the words is a safe floor. */
function countLeastTokens(messages: Message[]): number {
  const text = messages.map(({ content }) => withoutThinking(content)).join(' ');
  return (text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0) / 2;
}

/** Tells when a conversation has grown and its prompt tokens have not. Ollama drops old messages without a word. */
function watchPromptGrowth(): (exchange: Exchange) => boolean {
  /** By the last message of each request. A conversation's later requests hold the same objects. */
  const counted = new WeakMap<Message, number>();
  return ({ reply: { usage }, messages }) => {
    const last = messages.at(-1);
    if (!usage || !last) return false;
    const known = messages.slice(0, -1).findLastIndex((message) => counted.has(message));
    const before = counted.get(messages[known] as Message) ?? 0;
    counted.set(last, usage.prompt_tokens);
    if (before < SHORTEST_FULL_PROMPT) return false;
    const added = messages.slice(known + 1);
    // Chat templates rightly drop earlier thinking once the user speaks again.
    if (added.some(({ role }) => role === 'user') && messages.slice(0, known).some(hasThinking)) return false;
    return usage.prompt_tokens <= before + countLeastTokens(added);
  };
}

/** Returns what to tell the user of a reply whose score may be the server's doing. Each hint is announced once. */
export function createHints(notify: Notify): (exchange: Exchange) => string[] {
  const hints: [applies: (exchange: Exchange) => unknown, hint: string][] = [
    [
      ({ reply }) => reply.malformedCall,
      'The server could not parse some tool calls that the model wrote. Each used up a request, and none was sampled again.',
    ],
    [
      ({ reply, hasTools }) =>
        hasTools && endsTurn(reply) && CALL_MARKUP.test(withoutThinking(reply.message.content)),
      'Some replies hold a tool call as text, which was not run. Start the server with its tool parser (--tool-call-parser on vLLM and SGLang), or set tools: text (EVAL_TOOLS=text).',
    ],
    [
      ({ reply }) => endsTurn(reply) && !reply.message.content.trim() && reply.message.reasoning?.trim(),
      "Some replies have reasoning but no text, and reasoning is never scored. If the answers are in it, correct the server's reasoning parser (--reasoning-parser on vLLM and SGLang).",
    ],
    [
      ({ prompt }) => prompt?.id && !prompt.version,
      'The agent names a stored prompt without its version, so stored replies are reused after that prompt changes. Name the version.',
    ],
    [
      watchPromptGrowth(),
      "Some conversations grew while their prompt tokens did not, so the server seems to drop their start, question included. Raise the server's window (OLLAMA_CONTEXT_LENGTH on Ollama).",
    ],
  ];
  const announced = new Set<string>();
  return (exchange) => {
    const found = hints.filter(([applies]) => applies(exchange)).map(([, hint]) => hint);
    for (const hint of found) {
      if (!announced.has(hint)) notify(hint);
      announced.add(hint);
    }
    return found;
  };
}

import type { TurnTrace } from '../core/case-result.ts';
import type { Message, Reply } from '../core/chat.ts';
import { type CaseContext, recordReply } from '../core/recorder.ts';
import type { ScoredToolCall } from '../core/score.ts';
import { parseJson } from '../util/files.ts';
import { isLostThread } from './model-requests.ts';

/** The role of a request that holds none of the agent's prompts. */
const NO_PROMPT = 'agent';

/** Stands for a reply that the server holds, so that a request left it out. */
const HELD_REPLY: Message = { role: 'assistant', content: '' };

interface Conversation {
  trace: TurnTrace;
  /** The messages of its last request. */
  sent: Message[];
  calls: ScoredToolCall[];
}

/** Starts the record of one request, and returns what ends it. */
export type Transcribe = (messages: Message[], previousId: string) => (reply: Reply) => void;

/** Most requests repeat their whole conversation. This traces each message once, as a topology's turns are. */
export function createTranscriber({ variant, recording }: CaseContext): Transcribe {
  /** Each with its last reply, as the server wrote it. */
  const waiting = new Map<Conversation, string>();
  const unanswered = new Map<string, ScoredToolCall>();
  const prompts = Object.entries(variant.prompts).sort(([, a], [, b]) => b.length - a.length);

  /** The optimizers read a prompt's part in a case from the turns that bear its name. */
  function findRole(messages: Message[]): string {
    const [only, ...more] = prompts;
    const held =
      more.length === 0
        ? only
        : prompts.find(([, text]) => messages.some(({ content }) => content.includes(text)));
    return held?.[0] ?? NO_PROMPT;
  }

  function findConversation(messages: Message[]): Conversation {
    const isContinued = ({ sent }: Conversation): boolean =>
      messages[sent.length]?.role === 'assistant' &&
      sent.every(
        ({ role, content }, index) =>
          role === messages[index]?.role &&
          (content === messages[index].content || sent[index] === HELD_REPLY),
      );
    const known = [...waiting.keys()].findLast(isContinued);
    if (known && waiting.delete(known)) return known;
    const role = findRole(messages);
    const round = recording.turns.filter((turn) => turn.role === role).length;
    const conversation: Conversation = {
      trace: { role, seat: 0, round, seed: 0, messages: [], finish: 'error' },
      sent: [],
      calls: [],
    };
    recording.turns.push(conversation.trace);
    recording.ended.set(conversation.trace, conversation);
    return conversation;
  }

  /** A request that names the reply before it holds only what is new, and perhaps its system prompt again. */
  function findHeld(news: Message[], previousId: string): [Conversation, Message[]] | undefined {
    if (!previousId) return undefined;
    const [held] = [...waiting].findLast(([, body]) => body.includes(`"${previousId}"`)) ?? [];
    if (!held) return undefined;
    waiting.delete(held);
    const isRestated = ({ role, content }: Message): boolean =>
      role === 'system' && held.sent.some((message) => message.content === content);
    return [held, [...held.sent, HELD_REPLY, ...news.filter((item) => !isRestated(item))]];
  }

  return (given, previousId) => {
    const [conversation, messages] = findHeld(given, previousId) ?? [findConversation(given), given];
    const { trace, sent, calls } = conversation;
    const traced = trace.messages.length;
    const news = messages.slice(sent.length);
    // These restate the last reply, which the trace has already.
    while (sent.length > 0 && news[0]?.role === 'assistant') news.shift();
    for (const message of news) {
      if (message.role !== 'assistant' || message.content) trace.messages.push(message);
      if (message.role !== 'tool') continue;
      Object.assign(unanswered.get(message.tool_call_id) ?? {}, { result: message.content });
      unanswered.delete(message.tool_call_id);
    }
    trace.finish = 'error';
    const started = recording.seconds;

    return (reply) => {
      if (isLostThread(reply)) {
        // The agent may now send all of it again, which goes on from the same place.
        trace.messages.length = traced;
        waiting.set(conversation, '');
        return;
      }
      const { echo: _, ...shown } = reply.message;
      recordReply(recording, trace.role, reply);
      recording.seconds = Math.max(recording.seconds, started + reply.seconds);
      if (reply.finish === 'stop' || reply.finish === 'length') trace.messages.push(shown);
      trace.finish = reply.finish;
      for (const { id, name, arguments: written } of shown.tool_calls ?? []) {
        const args = parseJson(written || '{}');
        const call = { name, args: args instanceof Object ? (args as Record<string, unknown>) : null };
        calls.push(call);
        unanswered.set(id, call);
        recording.toolCalls++;
      }
      waiting.set(Object.assign(conversation, { sent: messages }), reply.response?.body ?? '');
    };
  };
}

import type { TurnTrace } from '../core/case-result.ts';
import type { Message, Reply } from '../core/chat.ts';
import { type CaseContext, recordReply } from '../core/recorder.ts';
import type { ScoredToolCall } from '../core/score.ts';
import { parseJson } from '../util/files.ts';

/** The role of a request that holds none of the agent's prompts. */
const NO_PROMPT = 'agent';

interface Conversation {
  trace: TurnTrace;
  /** The messages of its last request. */
  sent: Message[];
  calls: ScoredToolCall[];
}

/** Starts the record of one request, and returns what ends it. */
export type Transcribe = (messages: Message[]) => (reply: Reply) => void;

/** Every request repeats its whole conversation. This traces each message once, as a topology's turns are. */
export function createTranscriber({ variant, recording }: CaseContext): Transcribe {
  const waiting = new Set<Conversation>();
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
        ({ role, content }, index) => role === messages[index]?.role && content === messages[index].content,
      );
    const known = [...waiting].findLast(isContinued);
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

  return (messages) => {
    const conversation = findConversation(messages);
    const { trace, sent, calls } = conversation;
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
      waiting.add(Object.assign(conversation, { sent: messages }));
    };
  };
}

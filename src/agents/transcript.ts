import { type CaseContext, isLostThread } from '../core/case-context.ts';
import type { Message, Reply, ToolCall } from '../core/chat.ts';
import type { CaseEvent, Speaker } from '../core/events.ts';
import { hideSecrets } from '../core/mask.ts';
import type { ScoredToolCall } from '../core/score.ts';
import { parseJson } from '../util/files.ts';

/** The role of a request that holds none of the agent's prompts. */
const NO_PROMPT = 'agent';

/** Stands for a reply that the server holds, so that a request left it out. */
const HELD_REPLY: Message = { role: 'assistant', content: '' };

/** A conversation after a reply, which a later request may go on from. */
interface Conversation {
  speaker: Speaker;
  /** The messages of its last request. */
  sent: Message[];
  /** The reply, as the server wrote it, and its calls by id. */
  body: string;
  calls: Map<string, Omit<ScoredToolCall, 'step'>>;
}

/** Records one request. `send` is given who is speaking, and what must see the reply before anything else does. */
export type Transcribe = (
  messages: Message[],
  previousId: string,
  send: (speaker: Speaker, onReply: (reply: Reply) => Reply) => Promise<Reply>,
) => Promise<Reply>;

function isSame(a: Message | undefined, b: Message | undefined): boolean {
  return a?.role === b?.role && (a?.content === b?.content || a === HELD_REPLY);
}

function toScoredCall({ name, arguments: written }: ToolCall): Omit<ScoredToolCall, 'step'> {
  const args = parseJson(written || '{}');
  return { name, args: args instanceof Object ? (args as Record<string, unknown>) : null };
}

/** Where the reply to a conversation stands in a later request, whatever was done to the messages before it. Or 0. */
function locateReply({ sent }: Conversation, messages: Message[]): number {
  const last = sent.findLast(({ role }) => role !== 'system');
  const follows = (index: number): boolean =>
    messages[index]?.role === 'assistant' &&
    isSame(last, messages[index - 1]?.role === 'system' ? messages[index - 2] : messages[index - 1]);
  return follows(sent.length)
    ? sent.length
    : Math.max(
        0,
        messages.findLastIndex((_, index) => follows(index)),
      );
}

/** Higher for the likelier: it restates the very calls of the conversation's reply, or all of its messages. */
function rateMatch(conversation: Conversation, messages: Message[]): number {
  const place = locateReply(conversation, messages);
  if (place === 0) return 0;
  const restated = messages
    .slice(place)
    .flatMap((item) => (item.role === 'assistant' && item.tool_calls) || []);
  const isOwn = (call: ToolCall): boolean =>
    JSON.stringify(toScoredCall(call)) === JSON.stringify(conversation.calls.get(call.id));
  const isWhole = conversation.sent.every((message, index) => isSame(message, messages[index]));
  return 1 + Number(isWhole) + 2 * Number(restated.some(isOwn));
}

/** Context to keep around an edit, and the least length that is worth leaving out. */
const AROUND = 40;
const LEAST_OMITTED = 200;

/** A system prompt with the start and the end that it shares with the one before left out. */
function withoutRepeated(message: Message, sent: Message[] = []): Message {
  const [was = '', is] = [sent.find(({ role }) => role === 'system')?.content, message.content];
  let [start, end] = [0, 0];
  while (start < is.length && is[start] === was[start]) start++;
  while (start + end < is.length && is.at(-1 - end) === was.at(-1 - end)) end++;
  const [head, tail] = [start, end].map((length) => (length > LEAST_OMITTED ? length - AROUND : 0)) as [
    number,
    number,
  ];
  if (message.role !== 'system' || head + tail === 0) return message;
  const kept = Buffer.from(is.slice(head, is.length - tail)).toString();
  return {
    role: 'system',
    content: `${head > 0 ? '[as before] ' : ''}${kept}${tail > 0 ? ' [as before]' : ''}`,
  };
}

/** Most requests repeat their whole conversation. This records only what is new in each, as a topology's turns do. */
export function createTranscriber({ variant, events }: CaseContext): Transcribe {
  const waiting = new Set<Conversation>();
  const speakers: Speaker[] = [];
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

  function findContinued(messages: Message[]): Conversation | undefined {
    const rated = [...waiting].map(
      (conversation) => [conversation, rateMatch(conversation, messages)] as const,
    );
    const best = Math.max(1, ...rated.map(([, rating]) => rating));
    return rated.findLast(([, rating]) => rating === best)?.[0];
  }

  /** Ids such as `call_0` recur, so a result goes to the conversation that it continues, or else to the latest. */
  function noteResults(news: Message[], continued: Conversation | undefined): void {
    for (const message of continued ? news : news.toReversed()) {
      if (message.role !== 'tool') continue;
      const call = (continued ? [continued] : [...waiting])
        .map(({ calls }) => calls.get(message.tool_call_id))
        .findLast((made) => made && made.result === undefined);
      if (call) call.result = message.content;
    }
  }

  return (given, previousId, send) => {
    // A request that names the reply before it holds only what is new, and perhaps its system prompt again.
    const held = previousId
      ? [...waiting].findLast(({ body }) => body.includes(`"${previousId}"`))
      : undefined;
    const isRestated = (item: Message): boolean =>
      item.role === 'system' && Boolean(held?.sent.some((message) => isSame(message, item)));
    const messages = held ? [...held.sent, HELD_REPLY, ...given.filter((item) => !isRestated(item))] : given;
    const continued = held ?? findContinued(messages);
    const place = held?.sent.length ?? (continued ? locateReply(continued, messages) : 0);
    const later = messages.slice(place);
    noteResults(later, continued);
    if (continued) waiting.delete(continued);

    const role = findRole(messages);
    const round = speakers.filter((other) => other.role === role).length;
    const goesOn = continued?.speaker.role === role;
    const speaker = goesOn ? continued.speaker : { role, seat: 0, round, seed: 0 };
    if (!goesOn) speakers.push(speaker);
    // These restate the last reply, which is recorded already.
    while (later[0]?.role === 'assistant' && goesOn) later.shift();
    const known = new Set(continued?.sent.map(({ content }) => content));
    const edited = messages
      .slice(0, place)
      .filter((item) => item.role !== 'assistant' && !known.has(item.content))
      .map((item) =>
        withoutRepeated(
          hideSecrets(item, variant.secrets),
          hideSecrets(
            continued?.sent.filter(({ role }) => role === 'system'),
            variant.secrets,
          ),
        ),
      );
    const opening: CaseEvent[] = (goesOn ? [...edited, ...later] : messages)
      .filter((item) => item.role !== 'assistant' || item.content)
      .map((item) => ({
        type: 'message',
        speaker,
        message: item.role === 'assistant' ? { role: item.role, content: item.content } : item,
      }));
    opening.push({ type: 'finish', speaker, finish: 'error' });
    events.push(...opening);

    return send(speaker, (reply) => {
      if (isLostThread(reply)) {
        // The agent may now send all of it again, which goes on from the same place.
        events.splice(events.indexOf(opening[0] as CaseEvent), opening.length);
        if (continued) waiting.add(continued);
        return reply;
      }
      const { echo: _, ...message } = reply.message;
      const calls = new Map(message.tool_calls?.map((call) => [call.id, toScoredCall(call)]));
      if (reply.finish === 'stop' || reply.finish === 'length')
        events.push({ type: 'message', speaker, message });
      for (const call of calls.values()) events.push({ type: 'tool', speaker, call });
      events.push({ type: 'finish', speaker, finish: reply.finish });
      waiting.add({ speaker, sent: messages, body: reply.response?.body ?? '', calls });
      return reply;
    });
  };
}

import type { ConversationEntry, Served, Tally, TurnTrace } from './case-result.ts';
import {
  type ChatMessage,
  type Message,
  type Reply,
  type Spending,
  sumCosts,
  sumUsage,
  toSpending,
} from './chat.ts';
import type { ScoredToolCall } from './score.ts';
import type { Turn } from './topology.ts';

// A case is a list of events in time order. Its trace, usage and tool calls are read off that list.

/** Who is speaking. All the events of one turn share one such object. */
export interface Speaker extends Omit<TurnTrace, 'messages' | 'finish'> {
  /** Set for a judge, to the scorer that asked it. */
  scorer?: string;
  /** Set for the simulated user. */
  isUser?: boolean;
  /** Set for a request that is no part of the case's conversation, such as a tool's own. */
  isAside?: boolean;
}

/** Whether it is the team or agent under test, and so neither a judge nor the simulated user. */
export function isTested({ scorer, isUser }: Speaker): boolean {
  return scorer === undefined && !isUser;
}

export type CaseEvent =
  /** Passed between the user and whoever answers it. */
  | { type: 'said'; message: ChatMessage }
  /** Said to the speaker, or by it. */
  | { type: 'message'; speaker: Speaker; message: Message }
  /** A model's reply. `at` is the seconds of model time up to it, along the longest chain of requests. */
  | { type: 'reply'; speaker: Speaker; reply: Omit<Reply, 'response'>; at: number; difference?: string }
  /** A call that the speaker made. `wiring` marks a topology's own tool, which scorers do not see. */
  | { type: 'tool'; speaker: Speaker; call: Omit<ScoredToolCall, 'step'>; wiring?: boolean }
  /** A request that we cannot read as a model's. `forModel`: it names a model all the same. */
  | { type: 'request'; forModel?: boolean }
  /** How the speaker's turn stands now. `isReport`: it is to keep to the communication format. */
  | { type: 'finish'; speaker: Speaker; finish: TurnTrace['finish']; turn?: Turn; isReport?: boolean };

export type ReplyEvent = Extract<CaseEvent, { type: 'reply' }>;

export function listReplies(events: CaseEvent[]): ReplyEvent[] {
  return events.filter((event) => event.type === 'reply');
}

/** The model's reply, if nothing has run since. */
export function findClosingReply(events: CaseEvent[]): ReplyEvent['reply'] | undefined {
  const last = events.findLast(({ type }) => type !== 'message' && type !== 'finish');
  return last?.type === 'reply' ? last.reply : undefined;
}

/** A call belongs to its speaker's latest reply, since the replies of others may come in between. */
export function listToolCalls(events: CaseEvent[]): ScoredToolCall[] {
  const steps = new Map<Speaker, number>();
  let count = 0;
  return events.flatMap((event) => {
    if (event.type === 'reply') steps.delete(event.speaker);
    if (event.type !== 'tool' || event.wiring) return [];
    const step = steps.get(event.speaker) ?? count++;
    steps.set(event.speaker, step);
    return { ...event.call, step };
  });
}

export function listSaid(events: CaseEvent[]): ChatMessage[] {
  return events.flatMap((event) => (event.type === 'said' ? { ...event.message } : []));
}

/** What the user and the agent said, with the agent's tool calls in their places. */
export function listConversation(events: CaseEvent[]): ConversationEntry[] {
  return events.flatMap((event): ConversationEntry[] => {
    if (event.type === 'said') return [event.message];
    if (event.type !== 'tool') return [];
    const { name, args, result } = event.call;
    return [{ role: 'tool', name, arguments: args ? JSON.stringify(args) : '', result }];
  });
}

/**
 * Each speaker's messages, in the order that the turns began. A judge's turn is named after its scorer. The simulated
 * user's are left out, since they only restate the conversation.
 */
export function listTurns(events: CaseEvent[]): { trace: TurnTrace; isJudge: boolean; turn?: Turn }[] {
  const turns = new Map<Speaker, ReturnType<typeof listTurns>[number]>();
  for (const event of events) {
    if (event.type !== 'message' && event.type !== 'finish') continue;
    if (event.speaker.isUser) continue;
    const { scorer, role, seat, round, seed } = event.speaker;
    const entry = turns.get(event.speaker) ?? {
      trace: { role: scorer ?? role, seat, round, seed, messages: [], finish: 'error' },
      isJudge: scorer !== undefined,
    };
    turns.set(event.speaker, entry);
    if (event.type === 'message') entry.trace.messages.push(event.message);
    else [entry.trace.finish, entry.turn] = [event.finish, event.turn];
  }
  return [...turns.values()];
}

export function sumByRole(replies: ReplyEvent[]): Record<string, Spending> {
  const usage = new Map<string, Spending>();
  for (const { speaker, reply } of replies)
    usage.set(speaker.role, sumUsage([usage.get(speaker.role) ?? {}, toSpending(reply)]));
  return Object.fromEntries(usage);
}

export function countReplies(events: CaseEvent[]): Omit<Tally, 'lenientDiffers'> {
  const replies = listReplies(events).map(({ reply }) => reply);
  const count = (applies: (reply: Reply) => unknown): number => replies.filter(applies).length;
  const served = new Map<string, Served>();
  for (const { bill, metered, source } of replies) {
    const entry: Served | undefined =
      bill?.model && metered ? [metered.model, bill.model, source === 'cache'] : undefined;
    if (entry) served.set(entry.join(), entry);
  }
  return {
    resumed: count(({ source }) => source === 'journal'),
    cached: count(({ source }) => source === 'cache'),
    withoutUsage: count(({ usage, finish }) => !usage && (finish === 'stop' || finish === 'length')),
    cutReplies: count(({ finish }) => finish === 'length'),
    malformedCalls: count(({ malformedCall }) => malformedCall),
    uncounted: events.filter((event) => event.type === 'request' && event.forModel).length,
    paid: sumCosts(replies.flatMap(({ source, metered }) => (source ? [] : [metered?.cost]))),
    served: [...served.values()],
    adaptations: [...new Set(replies.flatMap(({ adaptations = [] }) => adaptations))],
  };
}

import { isObject } from '../util/values.ts';
import type { CaseContext } from './case-context.ts';
import type { Hold } from './case-scope.ts';
import type { ChatMessage } from './chat.ts';
import { listSaid } from './events.ts';
import { askSimulatedUser } from './simulated-user.ts';
import type { Turn } from './topology.ts';

const CHAT_ROLES = ['system', 'developer', 'user', 'assistant'];

/** An input as chat messages. Undefined unless it is a list of them, each with text alone, that ends with the user's. */
export function readChat(input: unknown): ChatMessage[] | undefined {
  const isMessage = (item: unknown): boolean =>
    isObject(item) &&
    CHAT_ROLES.includes(item.role as string) &&
    typeof item.content === 'string' &&
    !Object(item.tool_calls).length;
  if (!Array.isArray(input) || !input.every(isMessage) || input.at(-1)?.role !== 'user') return undefined;
  return input.map(({ role, content }) => ({ role: role === 'developer' ? 'system' : role, content }));
}

/** The messages that a case opens with. The last is the user's. */
export function listOpening({ question, posed }: CaseContext): ChatMessage[] {
  return readChat(question.given?.input) ?? [{ role: 'user', content: posed.prompt }];
}

/** The user's next message, after `sent` of them. Undefined once the conversation has ended. */
async function hearUser(context: CaseContext, sent: number): Promise<string | undefined> {
  const { followUps = [], goal } = context.question.user ?? {};
  if (context.endedBy) return undefined;
  if (sent > followUps.length && (!goal || sent >= context.variant.maxTurns)) {
    context.endedBy = goal ? 'cap' : 'script';
    return undefined;
  }
  // The last reply may rest on an outage, which a success in a later turn would hide.
  for (const outage of context.outages.values()) throw outage;
  if (sent <= followUps.length) return followUps[sent - 1];
  const { text, ends } = await askSimulatedUser(context, sent);
  if (ends) context.endedBy = 'user';
  // Closing words such as "Yes, go ahead" are still delivered, so that the agent can act on them.
  return text || undefined;
}

/**
 * Has `reply` answer each of the user's messages, and gives the last turn. `reply` gets the conversation so far, and
 * the count of its earlier turns. `pause` is told of each wait for the user.
 */
export async function converse(
  context: CaseContext,
  reply: (messages: ChatMessage[], earlierTurns: number) => Promise<Turn>,
  pause: Hold = (waiting) => waiting,
): Promise<Turn> {
  const { events, question, awaited } = context;
  for (const message of listOpening(context)) events.push({ type: 'said', message });
  for (let sent = 1; ; sent++) {
    const turn = await reply(listSaid(events), sent - 1);
    events.push({ type: 'said', message: { role: 'assistant', content: turn.text } });
    // A limit that leaves no reply at all, such as a full context window, leaves the user nothing to answer.
    if (!question.user || (turn.cut && !turn.text)) return turn;
    await Promise.all(awaited);
    const content = await pause(hearUser(context, sent));
    if (content === undefined) return turn;
    events.push({ type: 'said', message: { role: 'user', content } });
  }
}

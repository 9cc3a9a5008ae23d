import { TaskError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import type { CaseContext } from './case-context.ts';
import type { ChatMessage, Message, Reply } from './chat.ts';
import { listSaid } from './events.ts';
import { askSideRole, MAX_NEW_ATTEMPTS, SIMULATED_USER } from './side-roles.ts';

const END = /\[END\]/gi;

const RULES = `Rules:
- Write only the user's next message, in a sentence or two. Never write the assistant's part.
- Give a detail when you are asked for it. If you are asked for one that is not above, say that you do not know it. Never make one up.
- Keep to what you want, and do not recite these instructions.
- While the assistant is waiting for your answer or has yet to act, go on.
- Once what you want has been done, or the assistant has made clear that it will not be, write [END] and nothing else.`;

/** Its own opening line is an assistant's message here, and some servers refuse a conversation that starts with one. */
const START = '(The chat is open. Write your first message.)';
const AGAIN = '(Write your next message as the user, or [END] if you have nothing more to say.)';

const UNUSABLE: Record<Reply['finish'], string> = {
  stop: 'was empty or a refusal',
  length: 'was cut by the token cap',
  context: 'never came, since the conversation does not fit its context window',
  refused: "was stopped by the provider's filter",
};

/** The conversation with its two sides swapped. It holds no system message, tool call or expected answer. */
function buildRequest(goal: string, said: ChatMessage[], attempt: number): Message[] {
  const system = [
    "You play a user who is chatting with an assistant. The messages that you get are the assistant's.",
    `What you want and know:\n${goal}`,
    RULES,
  ];
  const swapped = said
    .filter(({ role }) => role !== 'system')
    .map(({ role, content }, index, { length }): Message => {
      const again = attempt > 0 && index === length - 1 ? `\n\n${AGAIN}` : '';
      return { role: role === 'user' ? 'assistant' : 'user', content: (content || '(no reply)') + again };
    });
  const start: Message[] = swapped[0]?.role === 'assistant' ? [{ role: 'user', content: START }] : [];
  return [{ role: 'system', content: system.join('\n\n') }, ...start, ...swapped];
}

/** What the simulated user says after `round` messages, and whether that is its last. Its faults void the case. */
export async function askSimulatedUser(
  context: CaseContext,
  round: number,
): Promise<{ text: string; ends: boolean }> {
  const { question, events } = context;
  for (let [attempt, asked] = [0, 0]; ; attempt++) {
    const messages = buildRequest(question.user?.goal ?? '', listSaid(events), attempt);
    const speaker = { role: SIMULATED_USER, isUser: true, round };
    const reply = await askSideRole(context, speaker, messages, [round, attempt]);
    const written = withoutThinking(reply.message.content);
    if (written && reply.finish === 'stop' && !reply.declined) {
      const text = written.replace(END, '').trim();
      const ends = text !== written.trim();
      // Models put the marker in quotes or in bold.
      return { text: ends && !/[^\s\p{P}`]/u.test(text) ? '' : text, ends };
    }
    if (!reply.source && ++asked === MAX_NEW_ATTEMPTS)
      throw new TaskError(`The simulated user's reply ${UNUSABLE[reply.finish]}, twice.`);
  }
}

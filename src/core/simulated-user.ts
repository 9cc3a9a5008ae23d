import { TaskError } from '../util/errors.ts';
import { withoutThinking } from '../util/text.ts';
import type { CaseContext } from './case-context.ts';
import type { ChatMessage, Message, Reply } from './chat.ts';
import { listSaid } from './events.ts';
import { askSideRole, MAX_NEW_ATTEMPTS, SIMULATED_USER } from './side-roles.ts';

const END = /\[END\]/gi;

const RULES = `You play a user who is chatting with an assistant. Write the user's next message, in a sentence or two, and nothing else.
- Give a detail when the assistant asks for it. If the user does not know it, say so, and never make one up.
- Ask for nothing beyond the user's goal, and do not recite it.
- While the assistant is waiting for an answer or has yet to act, go on.
- Once the goal is reached, or the assistant has made clear that it will not be, write [END].`;

const ASK = 'Write what the user says next, or [END] if the user is done.';
const AGAIN = 'Do not leave it empty, and keep it short.';

/** A model may copy the chat's labels, and go on to write the assistant's part. */
const LABELS = /^User: *|\nAssistant:.*/gs;

const UNUSABLE: Record<Reply['finish'], string> = {
  stop: 'was empty or a refusal',
  length: 'was cut by the token cap',
  context: 'never came, since the conversation does not fit its context window',
  refused: "was stopped by the provider's filter",
};

/**
 * The chat as one text, without system messages or tool calls. With the two roles swapped instead, a small model takes
 * its own lines for an assistant's, and starts to answer as one.
 */
function buildRequest(goal: string, said: ChatMessage[], attempt: number): Message[] {
  const lines = said
    .filter(({ role }) => role !== 'system')
    .map(({ role, content }) => `${role === 'user' ? 'User' : 'Assistant'}: ${content || '(no reply)'}`);
  const parts = [
    `What the user wants and knows:\n${goal}`,
    `The chat so far:\n${lines.join('\n')}`,
    attempt === 0 ? ASK : `${ASK} ${AGAIN}`,
  ];
  return [
    { role: 'system', content: RULES },
    { role: 'user', content: parts.join('\n\n') },
  ];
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
    const written = withoutThinking(reply.message.content).replace(LABELS, '').trim();
    if (written && reply.finish === 'stop' && !reply.declined) {
      const text = written.replace(END, '').trim();
      const ends = text !== written;
      // Models put the marker in quotes or in bold.
      return { text: ends && !/[^\s\p{P}`]/u.test(text) ? '' : text, ends };
    }
    if (!reply.source && ++asked === MAX_NEW_ATTEMPTS)
      throw new TaskError(`The simulated user's reply ${UNUSABLE[reply.finish]}, twice.`);
  }
}

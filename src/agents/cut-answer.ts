import type { Reply } from '../core/chat.ts';
import { keepAlphanumerics } from '../util/text.ts';

/** A shorter reply, such as a guardrail's one token, may stand in an answer by chance. */
const SHORTEST_SOURCE = 16;

/** Whether a limit cut short the reply that an agent's answer came from. That need not be its last. */
export function isCutAnswer(answer: string, replies: Pick<Reply, 'finish' | 'message'>[]): boolean {
  if (replies.every(({ finish }) => finish === 'stop')) return false;
  // An agent may trim or reformat the reply that it returns.
  const said = keepAlphanumerics(answer);
  const texts = replies.map(({ finish, message }) => ({
    isWhole: finish === 'stop',
    text: keepAlphanumerics(message.content),
  }));
  if (!said || replies.at(-1)?.finish === 'context' || !texts.some(({ isWhole }) => isWhole)) return true;
  if (texts.some(({ isWhole, text }) => isWhole && text.includes(said))) return false;
  const source = texts.findLast(
    ({ text, isWhole }) =>
      text.includes(said) || (text.length >= (isWhole ? 1 : SHORTEST_SOURCE) && said.includes(text)),
  );
  return source !== undefined && !source.isWhole;
}

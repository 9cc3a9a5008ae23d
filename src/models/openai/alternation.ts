import type { Message } from '../../core/chat.ts';
import { withSpeakerInText } from './wire.ts';

/** For chat templates that take only alternating turns. Each speaker's name stays with what they said. */
export function joinUserMessages(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role !== 'user' || message.role !== 'user') joined.push(message);
    else {
      const content = [last, message].map((said) => withSpeakerInText(said).content).join('\n\n');
      joined.splice(-1, 1, { role: 'user', content });
    }
  }
  return joined;
}

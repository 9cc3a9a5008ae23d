import { crc32 } from 'node:zlib';
import { excerpt } from '../util/text.ts';
import type { Label, Message } from './chat.ts';
import type { ReplyEvent } from './events.ts';

// The journal holds no request. Beside each reply it keeps a checksum of every piece of text that the request added to
// its case, which is enough to find where a later attempt departs from it.

const PIECE = /[^\n]{1,100}/g;
const CHECKSUM = /.{6}/g;

export interface RequestLabels {
  /** The label of the case's next request, and its first text that the earlier attempt did not send. */
  next(messages: Message[]): { label: Label; difference: string | undefined };
  /** How many paid replies took the place of ones that the earlier attempt had paid for, and where the first differs. */
  findRepaid(replies: ReplyEvent[]): { count: number; difference: string } | undefined;
}

function checksum(piece: string): string {
  return (crc32(piece) >>> 8).toString(16).padStart(6, '0');
}

/** `earlier` are the labels of the case's last attempt. `question` is left out, since a terminal may not show it. */
export function createRequestLabels(name: string, earlier: Label[], question: string): RequestLabels {
  const known = new Set(earlier.flatMap(({ pieces }) => pieces.match(CHECKSUM) ?? []));
  const sent = new Set<string>();
  return {
    next(messages) {
      let pieces = '';
      let difference: string | undefined;
      for (const [index, { role, content }] of messages.entries()) {
        if (role === 'assistant' || sent.has(content)) continue;
        sent.add(content);
        for (const piece of (question ? content.replaceAll(question, '\n') : content).match(PIECE) ?? []) {
          const sum = checksum(piece);
          if (sent.has(sum)) continue;
          sent.add(sum);
          pieces += sum;
          if (earlier.length > 0 && !known.has(sum))
            difference ??= `in message ${index + 1} (${role}), at "${excerpt(piece, 100)}"`;
        }
      }
      return { label: { case: name, pieces }, difference };
    },
    findRepaid(replies) {
      const paid = replies.filter(({ reply }) => !reply.source);
      const count = Math.min(paid.length, earlier.length - (replies.length - paid.length));
      const difference = paid[0]?.difference ?? 'outside the new text of its messages, such as in its tools';
      return count > 0 ? { count, difference } : undefined;
    },
  };
}

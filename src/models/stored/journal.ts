import { appendFileSync, existsSync } from 'node:fs';
import type { Reply } from '../../core/chat.ts';
import { readLines } from '../../util/files.ts';
import { parseEntry, type ReplyStore, serializeEntry } from './reply-store.ts';

/** One run's replies, a line each. It has a single writer: whoever holds the folder's lock. */
export async function openJournal(path: string): Promise<ReplyStore> {
  const replies = new Map<string, Reply>();
  let mayBeTorn = existsSync(path);
  if (mayBeTorn) {
    for await (const line of readLines(path)) {
      const entry = parseEntry(line, path);
      // Of duplicates the first counts, since later requests were built on it.
      if (entry && !replies.has(entry.key)) replies.set(entry.key, entry.reply);
    }
  }
  return {
    kind: 'journal',
    path,
    read: (key) => replies.get(key),
    write(key, reply) {
      const line = (mayBeTorn ? '\n' : '') + serializeEntry(key, reply);
      mayBeTorn = true;
      appendFileSync(path, line);
      mayBeTorn = false;
      replies.set(key, reply);
    },
  };
}

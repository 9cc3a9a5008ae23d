import { appendFileSync, closeSync, existsSync, openSync } from 'node:fs';
import { type Extent, readExtent, readLines } from '../../util/files.ts';
import { parseEntry, type ReplyStore, serializeEntry } from './reply-store.ts';

/**
 * One run's replies, a line each. Only their places in the file are held in memory. It has a single writer: whoever
 * holds the folder's lock.
 */
export async function openJournal(path: string): Promise<ReplyStore> {
  const extents = new Map<string, Extent>();
  let size = 0;
  let endsInTornLine = false;
  for await (const line of existsSync(path) ? readLines(path) : []) {
    const key = parseEntry(line.toString(), path)?.key;
    // Of duplicates the first counts, since later requests were built on it.
    if (key && !extents.has(key)) extents.set(key, { offset: size, length: line.length });
    size += line.length;
    endsInTornLine = !line.includes('\n');
  }
  return {
    kind: 'journal',
    path,
    read(key) {
      const extent = extents.get(key);
      if (!extent) return undefined;
      const file = openSync(path, 'r');
      try {
        const entry = parseEntry(readExtent(file, extent).toString(), path);
        return entry?.key === key ? entry : undefined;
      } finally {
        closeSync(file);
      }
    },
    write(key, stored) {
      const line = Buffer.from((endsInTornLine ? '\n' : '') + serializeEntry(key, stored));
      endsInTornLine = true;
      appendFileSync(path, line);
      endsInTornLine = false;
      extents.set(key, { offset: size, length: line.length });
      size += line.length;
    },
  };
}

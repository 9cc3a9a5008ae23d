import { appendFileSync, closeSync, openSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Extent, readExtent, toWriteError } from './files.ts';

/** Reads and writes go in blocks of about this size, since a system call for each short line is slow. */
const BLOCK_BYTES = 256 * 1024;

/** A scratch file for text that is too much to hold in memory. */
interface Spool {
  append(text: string): Extent;
  read(extent: Extent): Buffer;
  close(): void;
}

export function openSpool(path: string): Spool {
  const file = openSync(path, 'w+');
  // A file without a name is freed with its process, so a kill leaves no gigabytes behind.
  rmSync(path);
  const pending: Buffer[] = [];
  let [size, written] = [0, 0];
  let block = { offset: 0, bytes: Buffer.alloc(0) as Buffer };
  let failure: Error | undefined;

  function flush(): void {
    if (failure) throw failure;
    try {
      if (pending.length > 0) appendFileSync(file, Buffer.concat(pending.splice(0)));
      written = size;
    } catch (error) {
      failure = toWriteError(dirname(path), error);
      throw failure;
    }
  }

  return {
    append(text) {
      const bytes = Buffer.from(text);
      pending.push(bytes);
      size += bytes.length;
      if (size - written >= BLOCK_BYTES) flush();
      return { offset: size - bytes.length, length: bytes.length };
    },
    read({ offset, length }) {
      flush();
      if (offset < block.offset || offset + length > block.offset + block.bytes.length) {
        // Lines are asked for in nearly the order that they were written, so the block starts a little earlier.
        const start = Math.max(0, offset - BLOCK_BYTES / 4);
        block = { offset: start, bytes: readExtent(file, { offset: start, length: length + BLOCK_BYTES }) };
      }
      return block.bytes.subarray(offset - block.offset, offset - block.offset + length);
    },
    close: () => closeSync(file),
  };
}

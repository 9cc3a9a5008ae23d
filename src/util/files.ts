import {
  appendFileSync,
  closeSync,
  createReadStream,
  existsSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

import { errorMessage, SetupError } from './errors.ts';

/** A failed write, in words for the user. */
export function toWriteError(path: string, error: unknown): SetupError {
  if (error instanceof SetupError) return error;
  const { code } = error as NodeJS.ErrnoException;
  const reason = code === 'ENOSPC' || code === 'EDQUOT' ? 'the disk is full' : errorMessage(error);
  const message = `Cannot write ${path}: ${reason}. Mend that, then run the same command to resume.`;
  return new SetupError(message, 'WRITE_FAILED', error);
}

const CHUNK_BYTES = 256 * 1024;

/** Joins short pieces, since a system call for each is slow. */
function* inChunks(pieces: Iterable<string | Buffer>): Iterable<Buffer> {
  const held: Buffer[] = [];
  let bytes = 0;
  for (const piece of pieces) {
    const buffer = typeof piece === 'string' ? Buffer.from(piece) : piece;
    held.push(buffer);
    bytes += buffer.length;
    if (bytes < CHUNK_BYTES) continue;
    yield Buffer.concat(held.splice(0));
    bytes = 0;
  }
  yield Buffer.concat(held);
}

/** Writes a file whole or not at all, piece by piece, so that its size is not bound by a string's. */
export function writeAtomically(path: string, content: string | Iterable<string | Buffer>): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    const file = openSync(draft, 'w');
    try {
      for (const piece of typeof content === 'string' ? [content] : inChunks(content))
        appendFileSync(file, piece);
      renameSync(draft, path);
    } finally {
      closeSync(file);
      rmSync(draft, { force: true });
    }
  } catch (error) {
    throw toWriteError(path, error);
  }
}

export function writeJson(path: string, value: unknown): void {
  writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Creates a folder that will hold question text, with a rule that keeps it out of git. An existing one is left alone. */
export function ignoreInGit(folder: string): void {
  if (!existsSync(folder)) writeAtomically(join(folder, '.gitignore'), '*\n');
}

export function writeJsonLines(path: string, values: unknown[]): void {
  writeAtomically(
    path,
    values.map((value) => `${JSON.stringify(value)}\n`),
  );
}

/** Where some bytes lie in a file. */
export interface Extent {
  offset: number;
  length: number;
}

export function readExtent(file: number, { offset, length }: Extent): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, offset));
}

/** Just under the longest string that Node can make. */
const MAX_LINE_BYTES = 500e6;

/** Each line's bytes, with its newline. Not `readline`, which also ends a line at U+2028 from Node 24 on. */
export async function* readLines(path: string, maxBytes = MAX_LINE_BYTES): AsyncIterable<Buffer> {
  let pieces: Buffer[] = [];
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf('\n'); end !== -1; end = chunk.indexOf('\n', start)) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end + 1)]);
      [pieces, start] = [[], end + 1];
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
    if (pieces.length * CHUNK_BYTES > maxBytes) {
      const message = `${path} has a line of over ${maxBytes / 1e6} MB. Name a file as a run wrote it.`;
      throw new SetupError(message, 'INVALID_RESULTS');
    }
  }
  if (pieces.length > 0) yield Buffer.concat(pieces);
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

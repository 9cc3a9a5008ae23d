import {
  appendFileSync,
  closeSync,
  createReadStream,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

import { errorMessage, SetupError } from './errors.ts';

/** Says why a write failed, in words for the user. */
export function describeWriteFailure(path: string, error: unknown): string {
  if (error instanceof SetupError) return error.message;
  const { code } = error as NodeJS.ErrnoException;
  const cause = code === 'ENOSPC' || code === 'EDQUOT' ? 'the disk is full' : errorMessage(error);
  return `Cannot write ${path}: ${cause}. Mend that, then run the same command to resume.`;
}

/** Writes a file whole or not at all, piece by piece, so that its size is not bound by a string's. */
export function writeAtomically(path: string, content: string | Iterable<string>): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    const file = openSync(draft, 'w');
    try {
      for (const piece of typeof content === 'string' ? [content] : content) appendFileSync(file, piece);
      renameSync(draft, path);
    } finally {
      closeSync(file);
      rmSync(draft, { force: true });
    }
  } catch (error) {
    throw new SetupError(describeWriteFailure(path, error));
  }
}

export function writeJson(path: string, value: unknown): void {
  writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Creates a folder that will hold question text, with a rule that keeps it out of git. One that exists is the user's. */
export function ignoreInGit(folder: string): void {
  if (!existsSync(folder)) writeAtomically(join(folder, '.gitignore'), '*\n');
}

function* jsonLines(values: Iterable<unknown>): Iterable<string> {
  for (const value of values) yield `${JSON.stringify(value)}\n`;
}

export function writeJsonLines(path: string, values: Iterable<unknown>): void {
  writeAtomically(path, jsonLines(values));
}

/** Just under the longest string. */
const MAX_LINE_LENGTH = 500e6;

/** Not `readline`, which from Node 24 also ends a line at U+2028, a character that JSON leaves unescaped. */
export async function* readLines(path: string, maxLength = MAX_LINE_LENGTH): AsyncIterable<string> {
  let partial = '';
  for await (const chunk of createReadStream(path, 'utf8')) {
    const lines: string[] = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    if (partial.length > maxLength) {
      throw new SetupError(
        `${path} has a line of over ${maxLength / 1e6} MB. Name a file as a run wrote it.`,
      );
    }
    yield* lines;
  }
  if (partial) yield partial;
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

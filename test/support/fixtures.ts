import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scriptedServer } from './server.ts';

/** A scripted server that closes with the test. */
export async function serve(script, options = {}) {
  const server = await scriptedServer(script, options);
  onTestFinished(server.close);
  return server;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A folder, holding `files`, that goes away with the test. */
export function scratch(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'proctor-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

export const readJsonLines = (...path) =>
  readFileSync(join(...path), 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Every file below `folder`, with its content and the time of its last change. */
export function snapshotFiles(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.map((path) => [
    path,
    statSync(path).mtimeMs,
    statSync(path).isFile() && readFileSync(path, 'utf8'),
  ]);
}

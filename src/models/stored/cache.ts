import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Endpoint, Reply } from '../../core/chat.ts';
import { EndpointError } from '../../util/errors.ts';
import { ignoreInGit, writeAtomically } from '../../util/files.ts';
import type { Entry, EntryCodec } from './entries.ts';

export interface Cache {
  path: string;
  read(key: string): Reply | undefined;
  /** Where another command has stored a reply meanwhile, that one stays, and is returned. */
  add(entry: Entry, replace?: boolean): Reply | undefined;
}

/** A file for each reply, so that any number of runs can share the folder without a lock. */
export function openCache(folder: string, mode: 'record' | 'replay', codec: EntryCodec): Cache {
  if (mode === 'record') ignoreInGit(folder);
  const entryPath = (key: string): string => join(folder, key.slice(0, 2), `${key}.json`);

  function read(key: string): Reply | undefined {
    const path = entryPath(key);
    return existsSync(path) ? codec.parse(readFileSync(path, 'utf8'), path)?.reply : undefined;
  }

  function add(entry: Entry, replace = false): Reply | undefined {
    if (mode === 'replay') return undefined;
    const [path, text] = [entryPath(entry.key), codec.serialize(entry)];
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: 'wx' });
    } catch {
      const rival = replace ? undefined : read(entry.key);
      if (rival) return rival;
      writeAtomically(path, text);
    }
    return undefined;
  }
  return { path: folder, read, add };
}

const MISS =
  'The cache has no reply to this request, and cacheMode is replay. Record it first, with the same model, sampling, extraBody and prompts.';

const AGENT_MISS =
  'The cache has no reply to this request, and cacheMode is replay. Record it first. The agent must write the same request each time, with no clock or random id in it.';

/** Stands where the server would be in a replay. */
export const noEndpoint: Endpoint = {
  chat: () => Promise.reject(new EndpointError(MISS)),
  relay: () => Promise.reject(new EndpointError(AGENT_MISS)),
  vacancy: async () => {},
  close: async () => {},
};

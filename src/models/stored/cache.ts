import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Endpoint } from '../../core/chat.ts';
import { EndpointError } from '../../util/errors.ts';
import { ignoreInGit, writeAtomically } from '../../util/files.ts';
import { parseEntry, type ReplyStore, serializeEntry } from './reply-store.ts';

/** A file for each reply, so that any number of runs can share the folder without a lock. */
export function openCache(folder: string, mode: 'record' | 'replay'): ReplyStore {
  if (mode === 'record') ignoreInGit(folder);
  const entryPath = (key: string): string => join(folder, key.slice(0, 2), `${key}.json`);
  return {
    kind: 'cache',
    path: folder,
    read(key) {
      const path = entryPath(key);
      return existsSync(path) ? parseEntry(readFileSync(path, 'utf8'), path) : undefined;
    },
    write: (key, stored) => writeAtomically(entryPath(key), serializeEntry(key, stored)),
  };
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

import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { DataSource } from '../core/task.ts';

export type Variables = Readonly<Record<string, string | undefined>>;

function listNonEmpty(variables: Variables): [string, string][] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value?.trim() ? [[name, value.trim()] as [string, string]] : [],
  );
}

/** The process's variables over those of `root`'s `.env`. An empty one is unset, and the process is left as it is. */
export function readVariables(root: string, restored: Variables = {}): Variables {
  const file = join(root, '.env');
  // `.env` is also a common name for a Python virtual environment.
  const exists = statSync(file, { throwIfNoEntry: false })?.isFile();
  const fromFile = exists ? (parseEnv(new TextDecoder().decode(readFileSync(file))) as Variables) : {};
  return Object.fromEntries([...listNonEmpty(fromFile), ...listNonEmpty({ ...process.env, ...restored })]);
}

/** This process's own values for `names`, empty where it has none. */
export function processVariables(names: string[]): Variables {
  return Object.fromEntries(names.map((name) => [name, process.env[name] ?? '']));
}

/** A proxy variable that has no effect, since it is not HTTP or is only in `.env`. */
export function findUnusedProxy(variables: Variables): string | undefined {
  return Object.keys(variables).find((name) => {
    const value = process.env[name]?.trim();
    return /^(https?|all)_proxy$/i.test(name) && (!value || /^socks/i.test(value));
  });
}

/** No shell expands `~` in `.env` or in a CI file. */
function expandHome(path: string): string {
  return /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

/** Where downloads come from and where they are kept, by the conventions of Hugging Face's own clients. */
export function resolveDownloadPaths(variables: Variables): Pick<DataSource, 'hub' | 'cacheHome'> {
  const caches = expandHome(variables.XDG_CACHE_HOME ?? '~/.cache');
  const hubHome = expandHome(variables.HF_HOME ?? join(caches, 'huggingface'));
  return {
    cacheHome: join(caches, 'vitest-proctor'),
    hub: {
      endpoint: (variables.HF_ENDPOINT ?? 'https://huggingface.co').replace(/\/+$/, ''),
      token: variables.HF_TOKEN ?? variables.HUGGING_FACE_HUB_TOKEN,
      tokenFile: expandHome(variables.HF_TOKEN_PATH ?? join(hubHome, 'token')),
      offline: /^(1|true|yes|on)$/i.test(variables.HF_HUB_OFFLINE ?? ''),
    },
  };
}

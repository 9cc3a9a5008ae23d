import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'dotenv';
import type { DataSource } from '../core/task.ts';
import { SetupError } from '../util/errors.ts';

export type Variables = Readonly<Record<string, string | undefined>>;

function listNonEmpty(variables: Variables): [string, string][] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value?.trim() ? [[name, value.trim()] as [string, string]] : [],
  );
}

function readEnvFile(root: string): string {
  const file = join(root, '.env');
  // `.env` is also a common name for a Python virtual environment.
  return statSync(file, { throwIfNoEntry: false })?.isFile()
    ? new TextDecoder().decode(readFileSync(file))
    : '';
}

/** The process's variables over those of `root`'s `.env`. An empty one is unset, and the process is left as it is. */
export function readVariables(root: string, restored: Variables = {}): Variables {
  const fromFile = parse(readEnvFile(root));
  return Object.fromEntries([...listNonEmpty(fromFile), ...listNonEmpty({ ...process.env, ...restored })]);
}

/** Refuses a `.env` in which the parser passes over one of our variables, which could drop a gate or `redact`. */
export function checkEnvFile(root: string): void {
  const text = readEnvFile(root);
  if (text.includes('\0'))
    throw new SetupError('.env is saved as UTF-16. Save it as UTF-8.', 'INVALID_OPTION');
  const parsed = parse(text);
  const unread = [...text.matchAll(/^[^#=\n\r]{0,20}?\b(EVAL_\w+)/gim)]
    .map(([, name = '']) => name.toUpperCase())
    .find((name) => !(name in parsed));
  if (unread)
    throw new SetupError(
      `.env names ${unread} on a line that sets no such variable. Write it as ${unread}=value, and close any quote above it.`,
      'INVALID_OPTION',
    );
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

/** Expands a leading `~`, which no shell does in `.env` or in a CI file. */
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

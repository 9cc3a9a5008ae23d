import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ConfigEnv, ViteUserConfig } from 'vitest/config';
import { errorMessage } from '../util/errors.ts';

/** In Vitest's order of preference. */
const CONFIG_FILES = ['vitest', 'vite'].flatMap((tool) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((extension) => `${tool}.config.${extension}`),
);

export function findConfigFile(folder: string): string | undefined {
  return CONFIG_FILES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

/** Evaluates a config file afresh, with the copy of Vite that Vitest runs on. */
export async function loadConfigFile(
  file: string,
  env: ConfigEnv,
  loader: 'bundle' | 'runner' | 'native' | undefined,
): Promise<ViteUserConfig> {
  const vitest = createRequire(import.meta.url).resolve('vitest/package.json');
  const folder = dirname(createRequire(vitest).resolve('vite/package.json'));
  const vite: typeof import('vite') = await import(pathToFileURL(join(folder, 'dist/node/index.js')).href);
  const loaded = await vite.loadConfigFromFile(env, file, dirname(file), 'silent', undefined, loader);
  return loaded?.config ?? {};
}

/** The message of what a project's config threw, which Vitest wraps in an error that says nothing. */
export function innermostMessage(error: unknown): string {
  return error instanceof AggregateError ? innermostMessage(error.errors[0]) : errorMessage(error);
}

import type { Plugin, ViteUserConfig } from 'vitest/config';

export const PLUGIN_NAME = 'vitest-proctor';

/** A key in the Vite config that turns `proctor()` off, because an eval is being loaded and not run. */
export const LOADING_KEY = 'proctorLoadsEval';

/** Vite takes nested lists, promises and falsy entries. */
export async function listPlugins(options: ViteUserConfig['plugins'] = []): Promise<Plugin[]> {
  const entries: unknown[] = await Promise.all(options);
  const lists = entries.map((entry) => (Array.isArray(entry) ? listPlugins(entry) : [entry as Plugin]));
  return (await Promise.all(lists)).flat().filter(Boolean);
}

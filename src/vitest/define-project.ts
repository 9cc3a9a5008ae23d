import { pathToFileURL } from 'node:url';
import { escapePath } from 'tinyglobby';
import {
  mergeConfig,
  type Plugin,
  type TestProjectInlineConfiguration,
  type ViteUserConfig,
} from 'vitest/config';
import { shippedPath } from '../util/paths.ts';
import { PLUGIN_NAME } from './plugin-list.ts';

const ENTRY = shippedPath('dist', 'index.js').replaceAll('\\', '/');

/** Gives the user's code this very build, loaded by Node, so that classes and state exist once. */
function shareBuiltCode(): Plugin {
  return {
    name: `${PLUGIN_NAME}:built-code`,
    enforce: 'pre',
    // Built code needs no transform, even when it is linked rather than installed.
    config: () => ({
      test: { server: { deps: { external: [new RegExp(`^${ENTRY.replace(/[^\w/]/g, '\\$&')}$`)] } } },
    }),
    resolveId: (id) => (id === 'vitest-proctor' ? ENTRY : undefined),
    // Reached only when the user's `inline` or `noExternal` outranks that. A data URL is always left to Node.
    load(id) {
      if (id !== ENTRY) return;
      const source = `export * from ${JSON.stringify(pathToFileURL(ENTRY).href)}`;
      return `export * from 'data:text/javascript;base64,${Buffer.from(source).toString('base64')}';`;
    },
  };
}

/** A project that runs `files` with the user's import settings, and with none of their set-up for tests. */
export function defineEvalProject(
  name: string,
  files: string[],
  settings: ViteUserConfig,
): TestProjectInlineConfiguration {
  const isolate: Plugin = {
    name: `${PLUGIN_NAME}:isolate`,
    // The user's plugins may add set-up of their own, so this overwrites after them.
    enforce: 'post',
    config(config) {
      config.test = Object.assign(config.test ?? {}, {
        name,
        include: files.map(escapePath),
        exclude: [],
        includeSource: [],
        setupFiles: [shippedPath('dist', 'worker-setup.js')],
        globalSetup: [],
        environment: 'node',
        env: {},
      });
      delete config.test.browser;
      delete config.test.runner;
    },
  };
  return mergeConfig(settings, { extends: false, plugins: [shareBuiltCode(), isolate], test: { name } });
}

import { dirname, resolve } from 'node:path';
import {
  type ConfigEnv,
  mergeConfig,
  type Plugin,
  type TestProjectInlineConfiguration,
  type ViteUserConfig,
} from 'vitest/config';
import { version } from 'vitest/node';
import { pathWithin } from '../util/paths.ts';
import { findConfigFile, loadConfigFile } from './config-files.ts';
import { listPlugins, PLUGIN_NAME } from './plugin-list.ts';

// Which of the user's configs an eval file belongs to, and what it takes from there.

/** The config that Vitest was started with. */
export interface Host {
  root: string;
  config: ViteUserConfig & { configFile?: string | false; configLoader?: 'bundle' | 'runner' | 'native' };
  env: ConfigEnv;
}

/** Vitest gives each project its own copy of these, and `proctor()` acts once for the whole command. */
function isUserPlugin({ name = '' }: Plugin): boolean {
  return name !== PLUGIN_NAME && !/^vitest(-proctor)?:|^vitest$/.test(name);
}

/** All that decides what an import means, and nothing that sets up tests. */
async function pickImportSettings(config: ViteUserConfig): Promise<ViteUserConfig> {
  const { resolve, define, ssr, assetsInclude, esbuild, oxc, test = {} } = config;
  const { interopDefault, moduleDirectories } = test.deps ?? {};
  const plugins = (await listPlugins(config.plugins))
    .filter(isUserPlugin)
    // That hook acts on the whole command, so a second call would add a reporter or a project twice.
    .map((plugin) => (plugin.configureVitest ? { ...plugin, configureVitest: undefined } : plugin));
  // Vite and Vitest edit these objects in place, so each is copied.
  const deps = structuredClone({ deps: { interopDefault, moduleDirectories }, server: test.server });
  return mergeConfig(
    { define: {}, resolve: {}, ssr: {}, test: { deps: {} } },
    { plugins, resolve, define, ssr, assetsInclude, esbuild, oxc, test: { alias: test.alias, ...deps } },
  );
}

async function load(file: string | false | undefined, { config, env }: Host): Promise<ViteUserConfig> {
  return file ? loadConfigFile(resolve(file), env, config.configLoader) : {};
}

/** The place in `test.projects` of the inline entry whose root is `folder`, or -1. */
function findInlineProject(folder: string, { root, config }: Host): number {
  return (config.test?.projects ?? []).findIndex((entry) => {
    const { test, root: own }: ViteUserConfig = Object(entry);
    return resolve(root, test?.root ?? own ?? '.') === folder;
  });
}

/** The nearest folder above `file` that has a config of its own. Failing that, the root. */
export function findPackage(file: string, host: Host): string {
  const { root, config } = host;
  for (let folder = dirname(resolve(file)); pathWithin(root, folder); folder = dirname(folder)) {
    const found = findConfigFile(folder);
    if (found && found === resolve(config.configFile || '')) break;
    if (found || findInlineProject(folder, host) >= 0) return folder;
  }
  return root;
}

/** A plugin keeps state about its server, so the config is read again for new ones. Without plugins, it is not. */
async function readRootSettings(host: Host): Promise<ViteUserConfig> {
  const settings = await pickImportSettings(host.config);
  const running = await listPlugins(settings.plugins);
  if (running.length === 0) return settings;
  const reloaded = await pickImportSettings(await load(host.config.configFile, host));
  const fresh = await listPlugins(reloaded.plugins);
  const fromScript = running.filter(({ name }) => !fresh.some((plugin) => plugin.name === name));
  return { ...settings, plugins: [...fresh, ...fromScript] };
}

async function readPackageConfig(folder: string, host: Host): Promise<ViteUserConfig> {
  const own = findConfigFile(folder);
  const index = findInlineProject(folder, host);
  if (index < 0) return load(own, host);
  const root = await load(host.config.configFile, host);
  const entry = (root.test?.projects?.[index] ??
    host.config.test?.projects?.[index]) as TestProjectInlineConfiguration;
  // Since Vitest 5, an inline project extends the root unless it says otherwise.
  const parent = entry.extends ?? Number.parseInt(version, 10) >= 5;
  const file = typeof parent === 'string' ? resolve(host.root, parent) : own;
  return mergeConfig(parent && !file ? root : await load(file, host), entry);
}

/** A package's evals may also use the root's aliases, for imports that nothing of its own resolves. */
function fallBackOnRootAliases({ config }: Host): Plugin {
  // A merge turns both forms of aliases into one list, with the later side first.
  const aliases: { find: string | RegExp; replacement: string }[] = mergeConfig(
    { resolve: { alias: config.resolve?.alias ?? [] } },
    mergeConfig({ resolve: { alias: [] } }, { resolve: { alias: config.test?.alias } }),
  ).resolve.alias;
  return {
    name: `${PLUGIN_NAME}:root-aliases`,
    enforce: 'post',
    resolveId(id, importer) {
      const alias = aliases.find(({ find }) =>
        typeof find === 'string' ? `${id}/`.startsWith(`${find}/`) : find.test(id),
      );
      return alias && this.resolve(id.replace(alias.find, alias.replacement), importer);
    },
  };
}

/** The plugins and settings with which the evals of `folder`, as `findPackage` gave it, import their code. */
export async function readImportSettings(folder: string, host: Host): Promise<ViteUserConfig> {
  if (folder === host.root) return readRootSettings(host);
  const settings = await pickImportSettings(await readPackageConfig(folder, host));
  return mergeConfig(settings, { root: folder, plugins: [fallBackOnRootAliases(host)] });
}

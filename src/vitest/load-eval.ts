import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Writable } from 'node:stream';
import type { RunnableDevEnvironment } from 'vite';
import type { Plugin, ViteUserConfig } from 'vitest/config';
import { createVitest, type TestProject, type Vitest } from 'vitest/node';
import type { OptionLayer } from '../options/resolve.ts';
import { errorMessage, SetupError } from '../util/errors.ts';
import { shortPath } from '../util/paths.ts';
import { collectEvals, type DeclaredEval } from './collect-evals.ts';
import { innermostMessage } from './config-files.ts';
import { defineEvalProject } from './define-project.ts';
import { PROJECT, projectRoot } from './find-evals.ts';
import { findPackage, readImportSettings } from './import-settings.ts';
import { LOADING_KEY, PLUGIN_NAME } from './plugin-list.ts';

export interface LoadedEvalFile {
  /** Where `.env` and relative paths start. */
  root: string;
  /** What the config gave to `proctor()`. */
  pluginOptions: OptionLayer;
  evals: DeclaredEval[];
  /** After this, the user's code can import nothing more. */
  close(): Promise<void>;
}

/** Vitest ends the process on these, with an exit code of its own. */
const PROCESS_EVENTS = ['SIGINT', 'SIGTERM', 'exit', 'unhandledRejection'];

/** Vitest drops these from `define`, since they are meant for a browser. */
const DROPPED_DEFINES = ['process', 'process.env', 'global', 'import.meta.vitest'];

/** Vitest leaves `define` to its workers. Here there is none, so Vite gets the values back. */
function restoreDefine(define: ViteUserConfig['define'] = {}): Plugin {
  const kept = Object.entries(define).filter(([key]) => !DROPPED_DEFINES.includes(key));
  return {
    name: `${PLUGIN_NAME}:define`,
    config: { order: 'post', handler: () => ({ define: Object.fromEntries(kept) }) },
  };
}

/** Makes the project that would run `file` the only one, so that none of the host's is started. */
function keepEvalProject(file: string): Plugin {
  let define: ViteUserConfig['define'];
  return {
    name: `${PLUGIN_NAME}:load`,
    // Vitest 4 empties `define` before the hook below.
    apply(config) {
      define = { ...config.define };
      return true;
    },
    async config(config, env) {
      const { test = {} } = config;
      const host = { root: resolve(test.root ?? config.root ?? '.'), config: { ...config, define }, env };
      const settings = await readImportSettings(findPackage(file, host), host);
      const plugins = [settings.plugins, restoreDefine(settings.define)];
      const projects = [defineEvalProject(PROJECT, [file], { ...settings, plugins, logLevel: 'silent' })];
      config.test = Object.assign(test, { projects, project: [], reporters: ['default'] });
      delete config.test.browser;
    },
  };
}

/** A Vitest that runs nothing, prints nothing and leaves the end of the process to its caller. */
async function startQuietVitest(file: string, cwd: string): Promise<Vitest> {
  // Vitest's own command sets these, and configs and agents read them.
  // biome-ignore lint/style/noProcessEnv: they are for the user's code, and are no option of ours
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' });
  const emitter: NodeJS.EventEmitter = process;
  const listeners = PROCESS_EVENTS.flatMap((event) => emitter.listeners(event));
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  // A root that is given outranks the config's own.
  const root = resolve(cwd) === process.cwd() ? {} : { root: cwd };
  try {
    return await createVitest(
      'test',
      { ...root, watch: false, ui: false, api: false },
      { logLevel: 'silent', plugins: [keepEvalProject(file)], [LOADING_KEY as string]: true },
      { stdout: nowhere, stderr: nowhere },
    );
  } catch (error) {
    const message = `Cannot load the config for ${shortPath(file)}: ${innermostMessage(error)}`;
    throw new SetupError(message, 'INVALID_SETUP', error);
  } finally {
    for (const event of PROCESS_EVENTS)
      for (const listener of emitter.listeners(event))
        if (!listeners.includes(listener)) emitter.off(event, listener as () => void);
  }
}

async function importEvals(project: TestProject, file: string): Promise<DeclaredEval[]> {
  try {
    // As a worker does, since Vitest makes globals of what `define` holds.
    Object.assign(globalThis, project.config.defines);
    // Workers import through this environment. `project.import` uses another, which ignores the `ssr` settings.
    const { runner } = project.vite.environments.ssr as RunnableDevEnvironment;
    return await collectEvals(() => runner.import(file));
  } catch (error) {
    if (Object(error).name === 'SetupError') throw error;
    const message = errorMessage(Object(error).message ?? error);
    throw new SetupError(`Cannot load ${shortPath(file)}: ${message}`, 'INVALID_SETUP', error);
  }
}

/** Runs an eval file in this process, with the imports that it has under Vitest. It calls no model. */
export async function loadEvalFile(path: string, cwd: string): Promise<LoadedEvalFile> {
  const file = resolve(cwd, path);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new SetupError(`There is no eval file at ${shortPath(file)}.`);
  const vitest = await startQuietVitest(file, cwd);
  try {
    const evals = await importEvals(vitest.getProjectByName(PROJECT), file);
    if (evals.length === 0)
      throw new SetupError(`${shortPath(file)} declares no eval. Await describeEval at its top level.`);
    const { configFile, plugins } = vitest.vite.config;
    const plugin = plugins.find(({ name }) => name === PLUGIN_NAME);
    return {
      root: projectRoot(vitest.config.root, configFile),
      pluginOptions: plugin?.api?.options ?? {},
      evals,
      close: () => vitest.close(),
    };
  } catch (error) {
    await vitest.close();
    throw error;
  }
}

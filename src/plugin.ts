import { existsSync, readdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { configDefaults, type Plugin, type ViteUserConfig } from 'vitest/config';
import { readVariables } from './options/environment.ts';
import type { EvalOptions } from './options/eval-options.ts';
import { findGate } from './options/gates.ts';
import { SetupError } from './util/errors.ts';
import { printable } from './util/text.ts';
import {
  findEvalFiles,
  findScope,
  PROJECT,
  projectRoot,
  readCommandLine,
  type Scope,
} from './vitest/find-evals.ts';
import { LOADING_KEY, PLUGIN_NAME } from './vitest/plugin-list.ts';
import { findStrayFilter } from './vitest/stray-filter.ts';
import { EVAL_FILES } from './vitest/worker-protocol.ts';

/** Prints the message and exits with 2. A thrown error would exit with 1, which says that a gate failed. */
async function refuseCommand(message: string, root: string, options: EvalOptions): Promise<never> {
  const { findOutDir } = await import('./options/resolve.ts');
  const { archiveOldPass } = await import('./results/store/run-folder.ts');
  const outDir = findOutDir(root, {}, { ...options });
  if (outDir) archiveOldPass(outDir, console.error);
  console.error(printable(message));
  process.exit(2);
}

/**
 * The Vitest plugin. It runs a `*.eval.ts` file only when a filter or `--project evals` names it, so a command that
 * runs all tests never calls a model. Its options apply to every eval.
 *
 * @example
 * export default defineConfig({ plugins: [proctor({ concurrency: 8 })] });
 */
export function proctor(options: EvalOptions = {}): Plugin {
  const layers = { flags: {}, pluginOptions: { ...options } };
  let injectLater: Plugin['configureVitest'];
  let define: ViteUserConfig['define'];
  return {
    name: PLUGIN_NAME,
    api: { options: layers.pluginOptions },
    // Vitest 4 empties `define` before the hook below.
    apply(config) {
      define = { ...config.define };
      return true;
    },
    async config(config, env) {
      if (LOADING_KEY in config) return;
      config.test ??= {};
      const { test } = config;
      const hostExclude = test.exclude ?? configDefaults.exclude;
      test.exclude = [...hostExclude, EVAL_FILES];
      const root = resolve(test.root ?? config.root ?? '.');
      const { configFile } = config as { configFile?: string | false };
      const command = readCommandLine();
      const home = projectRoot(root, configFile);
      const gate = findGate(readVariables(home), layers.pluginOptions);
      const findFiles: Scope['findFiles'] = (filter, { project, watch }) => {
        const evalFiles = findEvalFiles(filter, { root, hostExclude, byProject: project.includes(PROJECT) });
        const stray = findStrayFilter({ filter, options: { watch } }, gate, { root, evalFiles, test });
        if (stray) {
          // The process is the script's, so it is not ended here.
          console.error(printable(stray));
          process.exitCode = 2;
        }
        return evalFiles;
      };
      const blobs = command?.options.mergeReports;
      if (blobs && !(existsSync(blobs) && readdirSync(blobs).length > 0))
        await refuseCommand(
          `There is nothing to merge: ${blobs} holds no blob. See why the shards wrote none.`,
          home,
          options,
        );
      const scope = command
        ? findScope(command, { root, hostExclude, gated: Boolean(gate) })
        : {
            files: findEvalFiles([], { root, hostExclude: [], byProject: true }),
            shardProjects: [],
            findFiles,
          };
      const stray = command && findStrayFilter(command, gate, { root, evalFiles: scope?.files ?? [], test });
      if (stray) await refuseCommand(stray, home, options);
      if (!scope) return;
      if (options.agent || [options.topology].flat().some((choice) => typeof choice === 'object')) {
        const message = `Pass your own ${options.agent ? 'agent' : 'topology'} to describeEval: the plugin cannot hand its code to a worker.`;
        if (command) await refuseCommand(message, home, options);
        throw new SetupError(message, 'INVALID_OPTION');
      }

      const { configureEvalProjects, defineEvalProjects } = await import('./vitest/project.ts');
      const host = { root, config: { ...config, define, test: { ...test } }, env };
      const projects = await defineEvalProjects(scope, layers, host);
      // Naming the root config as a project reuses it as it is, but Vitest allows that only for its usual names.
      const reusable = configFile && /^vite(st)?\.config\./.test(basename(configFile));
      if (command || reusable || test.projects) {
        test.projects = [...(test.projects ?? [reusable ? configFile : { extends: true }]), ...projects];
        return;
      }
      // A script's inline options would not reach a project that only extends the root.
      injectLater = async (context) => {
        for (const project of await context.injectTestProjects(projects))
          await configureEvalProjects({ ...context, project }, scope, layers, host);
      };
    },
    configureVitest: (context) => injectLater?.(context),
  };
}

import { basename, resolve } from 'node:path';
import { configDefaults, type Plugin, type TestProjectConfiguration } from 'vitest/config';
import { readVariables } from '../options/environment.ts';
import { findGate } from '../options/gates.ts';
import type { EvalOptions } from '../options/schema.ts';
import { printable } from '../util/text.ts';
import { projectRoot, readCommandLine, scopeOfCommand } from './find-evals.ts';
import { findStrayFilter } from './stray-filter.ts';
import { EVAL_FILES } from './worker-protocol.ts';

/** Naming the root config as a project reuses it as it is, but Vitest allows that only for its usual names. */
function hostProject(configFile: string | false | undefined): TestProjectConfiguration {
  return configFile && /^vite(st)?\.config\./.test(basename(configFile)) ? configFile : { extends: true };
}

/** An error thrown from a plugin exits with 1, which would say that the gate had failed. */
async function refuseCommand(message: string, root: string, options: EvalOptions): Promise<never> {
  const { findOutDir } = await import('../options/resolve.ts');
  const { archiveOldPass: setAsideOldPass } = await import('../results/store/run-folder.ts');
  const outDir = findOutDir(root, {}, options);
  if (outDir) setAsideOldPass(outDir, console.error);
  console.error(printable(message));
  process.exit(2);
}

/**
 * Adds the `evals` project and its reporter to a command that names a `*.eval.ts` file or `--project evals`.
 * Any other command runs as it would without the plugin.
 */
export function proctor(options: EvalOptions = {}): Plugin {
  return {
    name: 'vitest-proctor',
    async config(config) {
      config.test ??= {};
      const { test } = config;
      const hostExclude = test.exclude ?? configDefaults.exclude;
      test.exclude = [...hostExclude, EVAL_FILES];
      const root = resolve(test.root ?? config.root ?? '.');
      const command = readCommandLine();
      if (!command) return;
      const { configFile } = config as { configFile?: string | false };
      const home = projectRoot(root, configFile);
      const gate = findGate(readVariables(home), options);
      const scope = scopeOfCommand(command, { root, hostExclude, gated: Boolean(gate) });
      const stray = gate && findStrayFilter(command, { root, evalFiles: scope?.files ?? [], test });
      if (stray) await refuseCommand(`${gate} is set, but ${stray}`, home, options);
      if (!scope) return;

      const { evalProjects } = await import('./project.ts');
      test.projects = [
        ...(test.projects ?? [hostProject(configFile)]),
        ...evalProjects(scope, { flags: {}, pluginOptions: options }, config),
      ];
    },
  };
}

import { basename, resolve } from 'node:path';
import { configDefaults, type Plugin, type TestProjectConfiguration } from 'vitest/config';
import type { EvalOptions } from '../options/schema.ts';
import { EVAL_FILES } from './channel.ts';
import { scopeOfCommand } from './scope.ts';

/** Naming the root config as a project reuses it as it is, but Vitest allows that only for its usual names. */
function hostProject(configFile: string | false | undefined): TestProjectConfiguration {
  return configFile && /^vite(st)?\.config\./.test(basename(configFile)) ? configFile : { extends: true };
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
      const scope = scopeOfCommand(root, hostExclude);
      if (!scope) return;

      const { evalProjects } = await import('./project.ts');
      const { configFile } = config as { configFile?: string | false };
      test.projects = [
        ...(test.projects ?? [hostProject(configFile)]),
        ...evalProjects(scope, { flags: {}, pluginOptions: options }, config),
      ];
    },
  };
}

import { relative } from 'node:path';
import type { Plugin, ViteUserConfig } from 'vitest/config';
import type { TestProject, VitestPluginContext } from 'vitest/node';
import { innermostMessage } from './config-files.ts';
import { defineEvalProject } from './define-project.ts';
import { PROJECT } from './find-evals.ts';
import { findPackage, type Host, readImportSettings } from './import-settings.ts';
import { PLUGIN_NAME } from './plugin-list.ts';
import { EVAL_SUFFIX } from './worker-protocol.ts';

/** A broken config stops its own evals, and only once they run. */
function refuseEvals(message: string): Plugin {
  const code = `throw Object.assign(new Error(${JSON.stringify(message)}), { name: 'SetupError' });`;
  return {
    name: `${PLUGIN_NAME}:refuse`,
    enforce: 'pre',
    load: (id) => (EVAL_SUFFIX.test(id) ? code : undefined),
  };
}

/**
 * Adds a project for each package that holds some of `files`, by its folder. They are added from within the `evals`
 * project, so `--project` selects them exactly when it selects that one.
 */
export async function addPackageProjects(
  { vitest, injectTestProjects }: VitestPluginContext,
  files: string[],
  host: Host,
): Promise<Map<string, TestProject>> {
  const projects = new Map<string, TestProject>();
  const folders = files.map((file) => findPackage(file, host));
  for (const folder of new Set(folders)) {
    if (folder === host.root) continue;
    const path = relative(host.root, folder).replaceAll('\\', '/');
    const name = `${PROJECT}@${path}`;
    if (!vitest.matchesProjectFilter(name)) vitest.config.project.push(name);
    const own = files.filter((_, index) => folders[index] === folder);
    // Vitest matches filters against paths from `dir`, and they were typed from the root.
    const add = (settings: ViteUserConfig): Promise<TestProject[]> =>
      injectTestProjects(
        defineEvalProject(name, own, { ...settings, test: { ...settings.test, dir: host.root } }),
      );
    const [project] = await readImportSettings(folder, host)
      .then(add)
      .catch((error) =>
        add({ plugins: [refuseEvals(`Cannot load the config of ${path}: ${innermostMessage(error)}`)] }),
      );
    if (project) projects.set(folder, project);
  }
  return projects;
}

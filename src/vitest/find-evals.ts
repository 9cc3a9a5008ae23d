import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { parseCLI } from 'vitest/node';
import { EVAL_FILES } from './worker-protocol.ts';

export const PROJECT = 'evals';

/** Which evals this command is about. */
export interface Scope {
  files: string[];
  /** Under `--merge-reports`, the names of the projects that the evals ran in. */
  shardProjects: string[];
  /** When a script has started Vitest and gives its filters later. `files` then holds every eval that it may name. */
  findFiles?(filters: string[], options: { project: string[]; watch: boolean }): string[];
}

/** The config's folder, if it is above Vitest's root. Vitest's is the subfolder that it is run from, with no `.env`. */
export function projectRoot(root: string, configFile: string | false | undefined): string {
  const folder = configFile ? dirname(resolve(configFile)) : root;
  return root.startsWith(`${folder}/`) ? folder : root;
}

/** Stricter than Vitest's own rule: `.` names nothing, and `test` does not name `latest.eval.ts`. */
export function namesFile(filter: string, file: string, root: string): boolean {
  const path = relative(root, filter.replace(/:\d+$/, ''));
  if (/^[./\\]*$/.test(path)) return false;
  const candidates = [isAbsolute(filter) ? path : filter, /[/\\]$/.test(filter) ? join(path, '/') : path];
  const target = relative(root, file).toLowerCase();
  const starts = [...target.matchAll(/\b|^/g)].map(({ index }) => index);
  return candidates.some((part) => starts.some((start) => target.startsWith(part.toLowerCase(), start)));
}

function findScopeInBlobs(folder: string, gated: boolean): Scope | undefined {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const projects = entries
    .filter((entry) => entry.isFile())
    .flatMap(({ name }) => {
      const blob = readFileSync(join(folder, name), 'latin1');
      const marks = blob.matchAll(/\.eval\.[cm]?[jt]s"|"(evals \d+\/\d+|evals@[^"\\]+)"/g);
      return Array.from(marks, ([, project = '']) => Buffer.from(project, 'latin1').toString());
    });
  // A merge that was given a gate must not pass for want of anything to judge.
  return projects.length > 0 || gated
    ? { files: [], shardProjects: [...new Set(projects)].filter(Boolean) }
    : undefined;
}

export type CommandLine = ReturnType<typeof parseCLI>;

/** Plugins are configured before Vitest has its file filters, so they are read from the process's arguments. */
export function readCommandLine(): CommandLine | undefined {
  const [, script = '', ...args] = process.argv;
  if (!/^vitest(\.mjs)?$/.test(basename(script))) return undefined;
  return parseCLI(['vitest', ...args], { allowUnknownOptions: true });
}

export function findEvalFiles(
  filters: string[],
  {
    root,
    hostExclude,
    exclude = [],
    byProject,
  }: { root: string; hostExclude: string[]; exclude?: string[]; byProject: boolean },
): string[] {
  if (!byProject && filters.length === 0) return [];
  const search = (ignore: string[]): string[] => {
    const all = globSync(EVAL_FILES, {
      cwd: root,
      absolute: true,
      ignore: ['**/node_modules/**', ...ignore, ...exclude],
    });
    // `--project evals` has named them all, so any filter only narrows, by Vitest's own looser rule.
    return all
      .sort()
      .filter(
        (file) =>
          filters.length === 0 ||
          filters.some((filter) => namesFile(filter, file, root) || (byProject && file.includes(filter))),
      );
  };
  // The host's excludes keep out built copies, unless they exclude the evals themselves, which are wanted by name.
  const kept = search(hostExclude);
  return kept.length > 0 ? kept : search([]);
}

/** Undefined unless the command names an eval. */
export function findScope(
  { filter, options }: CommandLine,
  { root, hostExclude, gated }: { root: string; hostExclude: string[]; gated: boolean },
): Scope | undefined {
  if (options.mergeReports) return findScopeInBlobs(resolve(options.mergeReports), gated);

  const byProject = [options.project].flat().includes(PROJECT);
  const files = findEvalFiles(filter, {
    root,
    hostExclude,
    exclude: [options.exclude ?? []].flat(),
    byProject,
  });
  return byProject || files.length > 0 ? { files, shardProjects: [] } : undefined;
}

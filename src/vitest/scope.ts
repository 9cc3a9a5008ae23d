import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { parseCLI } from 'vitest/node';
import { EVAL_FILES } from './channel.ts';

export const PROJECT = 'evals';

/** Which evals this command is about. */
export interface Scope {
  files: string[];
  /** Under `--merge-reports`, the project names that the shards ran under. */
  shardProjects: string[];
}

export function shardProjectName(index: number, count: number): string {
  return `${PROJECT} ${index}/${count}`;
}

/** Vitest's own rule, but for filters such as `.` that match everything and so name nothing. */
function names(filter: string, file: string, root: string): boolean {
  const path = relative(root, filter.replace(/:\d+$/, ''));
  if (/^[./\\]*$/.test(path)) return false;
  const candidates = [isAbsolute(filter) ? path : filter, /[/\\]$/.test(filter) ? join(path, '/') : path];
  return candidates.some((part) => relative(root, file).toLowerCase().includes(part.toLowerCase()));
}

function scopeOfBlobs(folder: string): Scope | undefined {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const blobs = entries.filter((entry) => entry.isFile()).map(({ name }) => readFileSync(join(folder, name)));
  const projects = blobs.flatMap((blob) => {
    return [...blob.toString('latin1').matchAll(/\.eval\.[cm]?[jt]s"|"(evals \d+\/\d+)"/g)].map(
      (match) => match[1] ?? '',
    );
  });
  return projects.length > 0
    ? { files: [], shardProjects: [...new Set(projects)].filter(Boolean) }
    : undefined;
}

/**
 * Undefined unless the command names an eval. Plugins are configured before Vitest has its file filters, so this
 * reads them from the command line.
 */
export function scopeOfCommand(root: string): Scope | undefined {
  const [, script = '', ...args] = process.argv;
  if (!/^vitest(\.mjs)?$/.test(basename(script))) return undefined;
  const { filter, options } = parseCLI(['vitest', ...args], { allowUnknownOptions: true });
  if (options.mergeReports) return scopeOfBlobs(resolve(options.mergeReports));

  const byProject = [options.project].flat().includes(PROJECT);
  if (!byProject && filter.length === 0) return undefined;
  const all = globSync(EVAL_FILES, { cwd: root, absolute: true, ignore: ['**/node_modules/**'] }).sort();
  const files = all.filter((file) => byProject || filter.some((part) => names(part, file, root)));
  return byProject || files.length > 0 ? { files, shardProjects: [] } : undefined;
}

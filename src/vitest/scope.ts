import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { parseCLI } from 'vitest/node';
import { readVariables } from '../options/environment.ts';
import { EVAL_FILES, GATES } from './channel.ts';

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

/** Stricter than Vitest's own rule: `.` names nothing, and `test` does not name `latest.eval.ts`. */
function names(filter: string, file: string, root: string): boolean {
  const path = relative(root, filter.replace(/:\d+$/, ''));
  if (/^[./\\]*$/.test(path)) return false;
  const candidates = [isAbsolute(filter) ? path : filter, /[/\\]$/.test(filter) ? join(path, '/') : path];
  const target = relative(root, file).toLowerCase();
  const starts = [...target.matchAll(/\b|^/g)].map(({ index }) => index);
  return candidates.some((part) => starts.some((start) => target.startsWith(part.toLowerCase(), start)));
}

function scopeOfBlobs(folder: string, root: string): Scope | undefined {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const blobs = entries.filter((entry) => entry.isFile()).map(({ name }) => readFileSync(join(folder, name)));
  const projects = blobs.flatMap((blob) => {
    return [...blob.toString('latin1').matchAll(/\.eval\.[cm]?[jt]s"|"(evals \d+\/\d+)"/g)].map(
      (match) => match[1] ?? '',
    );
  });
  // A merge that was given a gate must not pass for want of anything to judge.
  const variables = Object.keys(readVariables(root)).map((name) => name.replaceAll('_', ''));
  const gated = GATES.some((gate) => variables.includes(`EVAL${gate.toUpperCase()}`));
  return projects.length > 0 || gated
    ? { files: [], shardProjects: [...new Set(projects)].filter(Boolean) }
    : undefined;
}

/**
 * Undefined unless the command names an eval. Plugins are configured before Vitest has its file filters, so this
 * reads them from the command line.
 */
export function scopeOfCommand(root: string, hostExclude: string[]): Scope | undefined {
  const [, script = '', ...args] = process.argv;
  if (!/^vitest(\.mjs)?$/.test(basename(script))) return undefined;
  const { filter, options } = parseCLI(['vitest', ...args], { allowUnknownOptions: true });
  if (options.mergeReports) return scopeOfBlobs(resolve(options.mergeReports), root);

  const byProject = [options.project].flat().includes(PROJECT);
  if (!byProject && filter.length === 0) return undefined;
  const named = (exclude: string[]): string[] => {
    const ignore = ['**/node_modules/**', ...exclude, ...[options.exclude ?? []].flat()];
    const all = globSync(EVAL_FILES, { cwd: root, absolute: true, ignore }).sort();
    return all.filter((file) => byProject || filter.some((part) => names(part, file, root)));
  };
  // The host's excludes keep out built copies, unless they exclude the evals themselves, which are wanted by name.
  const kept = named(hostExclude);
  const files = kept.length > 0 ? kept : named([]);
  return byProject || files.length > 0 ? { files, shardProjects: [] } : undefined;
}

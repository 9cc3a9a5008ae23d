import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { configDefaults, type TestUserConfig } from 'vitest/config';
import { pathWithin } from '../util/paths.ts';
import { type CommandLine, findEvalFiles, namesFile, PROJECT } from './find-evals.ts';
import { EVAL_FILES } from './worker-protocol.ts';

interface FileSearch {
  root: string;
  /** Those that the command names. */
  evalFiles: string[];
  test: TestUserConfig;
}

/** Projects have configs of their own that are not loaded yet, so any script outside `evals/` may be a test. */
function listHostTests(root: string, test: TestUserConfig): string[] {
  const glob = (patterns: string[], ...ignore: string[]): string[] =>
    globSync(patterns, { cwd: root, dot: true, ignore: [...configDefaults.exclude, EVAL_FILES, ...ignore] });
  const own = [
    ...(test.include ?? configDefaults.include),
    ...(test.includeSource ?? []),
    '**/*.{test-d,spec-d,bench,benchmark}.*',
  ];
  return [
    ...glob(own),
    ...(test.projects || test.dir ? glob(['**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}'], 'evals/**') : []),
  ];
}

/** Whether a value of `--project`, which may hold `*` or start with `!`, matches the evals project. */
function selectsEvals(pattern: string): boolean {
  if (pattern.startsWith('!')) return !selectsEvals(pattern.slice(1));
  return new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 'i').test(PROJECT);
}

const IN_EVALS = /(^|[/\\])evals[/\\]/i;

/**
 * Why a command would leave unjudged an eval that it was meant to run. Vitest passes over a filter that matches
 * nothing, as long as another matches something. `gate` is one that the command sets. An eval's file may hold another,
 * so a filter in an evals folder is checked without it.
 */
export function findStrayFilter(
  { filter, options }: CommandLine,
  gate: string | undefined,
  search: FileSearch,
): string | undefined {
  if (options.watch || options.ui || options.mergeReports) return undefined;
  const problem = gate
    ? (findSwallowed(options, search) ?? findUnmatched(filter, search))
    : findUnmatched(
        filter.filter((word) => IN_EVALS.test(word)),
        search,
      );
  return problem && (gate ? `${gate} is set, but ${problem}` : `Nothing ran: ${problem}`);
}

function findSwallowed(options: CommandLine['options'], { root, evalFiles }: FileSearch): string | undefined {
  const projects = [options.project ?? []].flat();
  if (evalFiles.length > 0 && projects.length > 0 && !projects.some(selectsEvals))
    return `--project leaves out the evals. Add --project ${PROJECT}.`;
  const swallowed = [options.changed, Reflect.get(options, '--')].flat().find((word) => {
    if (typeof word !== 'string' || !/[/.]/.test(word)) return false;
    return findEvalFiles([word], { root, hostExclude: [], byProject: false }).length > 0;
  });
  return swallowed && `Vitest does not read "${swallowed}" as a filter there. Put it before the flags.`;
}

function findUnmatched(filters: string[], { root, evalFiles, test }: FileSearch): string | undefined {
  const others = filters.filter((filter) => !evalFiles.some((file) => namesFile(filter, file, root)));
  const hostTests = others.length > 0 ? listHostTests(root, test).map((file) => file.toLowerCase()) : [];
  const stray = others.find((filter) => {
    const path = filter.replace(/:\d+$/, '');
    if (pathWithin(root, resolve(path)) === undefined && existsSync(path)) return false;
    const parts = [path, relative(root, path)].map((part) => part.replaceAll('\\', '/').toLowerCase());
    return !hostTests.some((file) => parts.some((part) => file.includes(part)));
  });
  return stray && `the filter "${stray}" matches no eval and no test. Check its spelling.`;
}

import { basename, resolve, sep } from 'node:path';
import { SetupError } from '../util/errors.ts';
import { readRuns, type StoredRun } from './read.ts';
import { FILES } from './write.ts';

export type NamedRun = StoredRun & { name: string };

/** The last `count` parts of a run's path, without a standard file name, which tells nothing. */
export function nameRun({ path }: StoredRun, count = 1): string {
  const parts = resolve(path).split(sep).filter(Boolean);
  if (Object.values(FILES).includes(basename(path))) parts.pop();
  return parts.slice(-count).join('/');
}

export function allDiffer(names: unknown[]): boolean {
  return new Set(names).size === names.length;
}

/** Reads every path, and names each run by as little of its path as tells it from the others. */
export async function readNamedRuns(paths: string[], options = {}): Promise<[NamedRun, ...NamedRun[]]> {
  const runs: StoredRun[] = [];
  for (const path of paths) runs.push(...(await readRuns(path, options)));
  const depth = [1, 2, 3, 4].find((count) => allDiffer(runs.map((run) => nameRun(run, count))));
  const [first, ...rest] = runs.map((run, index) => {
    return { ...run, name: depth ? nameRun(run, depth) : `${nameRun(run)} (${index + 1})` };
  });
  if (!first) throw new SetupError('Name at least one run.');
  return [first, ...rest];
}

import { basename, resolve, sep } from 'node:path';
import { readRuns, type StoredRun } from './read.ts';
import { FILES } from './store/layout.ts';

export type NamedRun = StoredRun & { name: string };

/** The last `count` parts of a run's path, without a standard file name, which tells nothing. */
export function nameRun({ path }: StoredRun, count = 1): string {
  const parts = resolve(path).split(sep).filter(Boolean);
  if (Object.values(FILES).includes(basename(path))) parts.pop();
  return parts.slice(-count).join('/');
}

function allDiffer(names: unknown[]): boolean {
  return new Set(names).size === names.length;
}

/** Reads every path, and names each run by as little of its path as tells it from the others. */
export async function readNamedRuns(
  paths: string[],
  options?: { detail: boolean },
): Promise<[NamedRun, ...NamedRun[]]> {
  const runs: StoredRun[] = [];
  for (const path of paths) runs.push(...(await readRuns(path, options)));
  const depth = [1, 2, 3, 4].find((count) => allDiffer(runs.map((run) => nameRun(run, count))));
  const named = runs.map((run, index) => ({
    ...run,
    name: depth ? nameRun(run, depth) : `${nameRun(run)} (${index + 1})`,
  }));
  return named as [NamedRun];
}

const STAMP = /(?:^|\/)\d{4}-(\d\d-\d\d)T(\d\d)-(\d\d)-(\d\d)-\d{3}Z-/;

/**
 * Names that fit a chart. A folder that we named is long and says little, so its run is called by what sets it apart,
 * and then by its start, in UTC.
 */
export function shortenNames(runs: NamedRun[]): string[] {
  const facts = runs.map(({ summary }) => [
    summary?.setup?.data,
    summary?.model_name ?? summary?.setup?.model,
    summary?.setup?.topology,
  ]);
  const varies = (_: unknown, place: number): boolean =>
    facts.some((other) => other[place] !== facts[0]?.[place]);
  const nameAll = (timeLength: number): string[] =>
    runs.map((run, index) => {
      const [, day, ...clock] = STAMP.exec(nameRun(run, 3)) ?? [];
      const time = `${day} ${clock.join(':')}`.slice(0, timeLength);
      return (day && [...(facts[index] ?? []).filter(varies), time].filter(Boolean).join(' · ')) || run.name;
    });
  const parts = runs.map(({ summary, name }) => summary?.name ?? summary?.setup?.topology ?? name);
  const byTime = ['MM-DD hh:mm', 'MM-DD hh:mm:ss'].map(({ length }) => nameAll(length));
  return [parts, ...byTime].find(allDiffer) ?? runs.map(({ name }) => name);
}

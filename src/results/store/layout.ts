import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, renameSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { parseJson } from '../../util/files.ts';

export const FILES = { predictions: 'predictions.jsonl', traces: 'traces.jsonl', summary: 'summary.json' };
export const MANIFEST = 'run.json';
export const JOURNAL = 'journal.jsonl';
export const RESULTS = 'results';
export const PREVIOUS = 'previous';
export const TRIALS = 'trials';
const RESULT_FILES = Object.values(FILES);
/** What a run's folder holds besides its predictions. */
export const OWN_FILES = [MANIFEST, JOURNAL, FILES.traces, FILES.summary];

/** Where one run's files go. */
export interface Layout {
  folder: string;
  /** The `out` option. */
  out: string | undefined;
  /** The names of its parts. Stored files call them this. */
  topologies: string[];
}

let lastTime = 0;

/** Sorts by time, never repeats, and is a valid name on every file system. */
export function timestamp(): string {
  lastTime = Math.max(Date.now(), lastTime + 1);
  return new Date(lastTime).toISOString().replace(/[:.]/g, '-');
}

/** A new folder in `parent`, whose name starts with the time and ends with the start of the run's identity. */
export function nameRunFolder(
  parent: string,
  { label, identity }: { label: string; identity: string },
): string {
  return join(
    parent,
    `${timestamp()}-${label.replace(/[^\w-]+/g, '-').slice(0, 60)}-${identity.slice(0, 8)}`,
  );
}

export function listNewestFirst(parent: string): string[] {
  const names = existsSync(parent) ? readdirSync(parent) : [];
  return names
    .sort()
    .reverse()
    .map((name) => join(parent, name));
}

/** The link itself, whether or not it exists. */
export function latestPath(root: string): string {
  return join(root, RESULTS, 'latest');
}

/** The folder that `results/latest` leads to now. */
export function findLatest(root: string): string | undefined {
  const latest = latestPath(root);
  return existsSync(latest) ? realpathSync(latest) : undefined;
}

/** The `outDir` and `out` options, moved into a subfolder so that several can share them. */
export function nestDestination(
  { outDir, out }: { outDir?: string; out?: string },
  subfolder: string,
): { outDir: string | undefined; out: string | undefined } {
  return {
    outDir: outDir && join(outDir, subfolder),
    out: out && join(dirname(out), subfolder, basename(out)),
  };
}

/** With several parts, each has a subfolder. */
export function resultPaths(
  { folder, out, topologies }: Layout,
  part: string,
): { folder: string; predictions?: string } {
  const subfolder = topologies.length > 1 ? part : '';
  return { folder: join(folder, subfolder), predictions: nestDestination({ out }, subfolder).out };
}

/** The summaries that a run's folder holds, unchecked. */
export function readVerdicts(folder: string, topologies: string[]): Record<string, unknown>[] {
  const paths = ['', ...topologies].map((subfolder) => join(folder, subfolder, FILES.summary));
  return paths.filter(existsSync).map((path) => Object(parseJson(readFileSync(path, 'utf8'))));
}

/**
 * Moves the folder's result files, and `alsoMove`, into `previous/<time>/`, and renames the `out` file where it is.
 * The user's other files stay. Returns the new place of the folder and of each `out` file, where anything moved.
 */
export function archiveResults(
  layout: Layout,
  earlierTopologies: string[] = [],
  alsoMove: string[] = [],
): Map<string, string> {
  const stamp = timestamp();
  const { folder } = layout;
  const target = join(folder, PREVIOUS, stamp);
  const moved = new Map<string, string>();
  function move(from: string, to: string): boolean {
    if (!existsSync(from)) return false;
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
    return true;
  }

  const subfolders = ['', ...layout.topologies, ...earlierTopologies];
  for (const name of [
    ...alsoMove,
    ...subfolders.flatMap((sub) => RESULT_FILES.map((file) => join(sub, file))),
  ])
    if (move(join(folder, name), join(target, name))) moved.set(folder, target);
  for (const { predictions } of layout.topologies.map((part) => resultPaths(layout, part))) {
    if (!predictions) continue;
    const { dir, name, ext } = parse(predictions);
    const renamed = join(dir, `${name}.${stamp}${ext}`);
    if (move(predictions, renamed)) moved.set(predictions, renamed);
  }
  return moved;
}

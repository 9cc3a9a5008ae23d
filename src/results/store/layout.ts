import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, renameSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { parseJson } from '../../util/files.ts';
import type { Summary } from '../summary.ts';
import { FILES } from '../write.ts';

export const MANIFEST = 'run.json';
export const JOURNAL = 'journal.jsonl';
export const RESULTS = 'results';
export const PREVIOUS = 'previous';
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

/** Sorts by time, and is a valid name on every file system. */
export function timestamp(): string {
  return new Date().toISOString().replace(/[:.]/g, '-');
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

/** The folders in `parent` that were named for this identity, newest first. */
export function listRunFolders(parent: string, identity: string): string[] {
  return listNewestFirst(parent).filter((folder) => folder.endsWith(identity.slice(0, 8)));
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
export function readVerdicts(folder: string, topologies: string[]): Partial<Summary>[] {
  const paths = ['', ...topologies].map((subfolder) => join(folder, subfolder, FILES.summary));
  return paths.filter(existsSync).map((path) => Object(parseJson(readFileSync(path, 'utf8'))));
}

function move(from: string, to: string): boolean {
  if (!existsSync(from)) return false;
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
  return true;
}

/**
 * Moves the folder's result files, and `alsoMove`, into `previous/<time>/`, and renames the `out` file where it is.
 * The user's other files stay. Returns where things went.
 */
export function archiveResults(
  layout: Layout,
  earlierTopologies: string[] = [],
  alsoMove: string[] = [],
): string[] {
  const stamp = timestamp();
  const { folder } = layout;
  const target = join(folder, PREVIOUS, stamp);
  const subfolders = ['', ...layout.topologies, ...earlierTopologies];
  const names = [...alsoMove, ...subfolders.flatMap((name) => RESULT_FILES.map((file) => join(name, file)))];
  const moved =
    names.filter((name) => move(join(folder, name), join(target, name))).length > 0 ? [target] : [];

  for (const topology of layout.topologies) {
    const { predictions } = resultPaths(layout, topology);
    if (!predictions) continue;
    const { dir, name, ext } = parse(predictions);
    const renamed = join(dir, `${name}.${stamp}${ext}`);
    if (move(predictions, renamed)) moved.push(renamed);
  }
  return moved;
}

/** Returns to `folder` what a run that was moved aside needs in order to resume. */
export function restoreRun(from: string, folder: string): void {
  for (const name of [JOURNAL, MANIFEST]) move(join(from, name), join(folder, name));
}

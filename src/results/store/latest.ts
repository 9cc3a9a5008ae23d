import { existsSync, lstatSync, readFileSync, renameSync, rmSync, symlinkSync, unlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { SetupError } from '../../util/errors.ts';
import { writeAtomically } from '../../util/files.ts';
import { isSameEval, listRuns, type NewRun } from './history.ts';
import { findLatest, RESULTS, timestamp } from './layout.ts';
import { readManifest } from './manifest.ts';

// The link `results/latest`: moving it, and what it means as a baseline.

const ELSEWHERE = '.latest-elsewhere';

export function pointLatestAt(folder: string): void {
  rmSync(join(dirname(folder), ELSEWHERE), { force: true });
  const latest = join(dirname(folder), 'latest');
  const existing = lstatSync(latest, { throwIfNoEntry: false });
  // A real folder there, say from an unpacked artifact, is somebody's results.
  if (existing && !existing.isSymbolicLink()) renameSync(latest, `${latest}-${timestamp()}`);
  try {
    // Not `rmSync`, which some releases of Node 24 refuse for a link to a folder.
    if (existing?.isSymbolicLink()) unlinkSync(latest);
    symlinkSync(basename(folder), latest, 'junction');
  } catch {
    // Another run has just taken the name, or the file system has no links. The summary names the folder anyway.
  }
}

/**
 * The run that `results/latest`, which led to `latest` when the command began, means for the eval of `next`: its own
 * last whole one. `isNamed`: the baseline is that link, and not an `out` file.
 */
export function findLatestRun(
  latest: string | undefined,
  next: NewRun,
  isNamed: boolean,
): string | undefined {
  const other = latest && readManifest(latest);
  if (!other || (isSameEval(other, next) && !other.shard)) return latest;
  const own = listRuns({ root: next.root, outDir: undefined }).find(
    (run) =>
      run.trial === undefined &&
      !run.shard &&
      isSameEval(run, next) &&
      !run.owner === !next.owner &&
      run.caller === next.caller,
  );
  if (own || !isNamed) return own?.folder;
  // The only eval of a file is still the same one under another agent's name.
  if (isSameEval(other, next) || (other.owner === next.owner && !other.eval_name && !other.caller))
    return latest;
  throw new SetupError(
    `The baseline results/latest is a run of another eval (${other.owner ?? other.caller}), and this one has none beside it. Give it a baseline of its own.`,
    'INVALID_BASELINE',
  );
}

/** Notes that the latest command wrote to `outDir`, so that `accept` does not take the run before it. */
export function markLatestElsewhere(root: string, outDir: string): void {
  if (findLatest(root)) writeAtomically(join(root, RESULTS, ELSEWHERE), relative(root, outDir));
}

/** The `outDir` of the latest command, if it had one. */
export function findLatestElsewhere(root: string): string | undefined {
  const mark = join(root, RESULTS, ELSEWHERE);
  return existsSync(mark) ? resolve(root, readFileSync(mark, 'utf8')) : undefined;
}

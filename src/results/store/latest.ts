import { lstatSync, renameSync, symlinkSync, unlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SetupError } from '../../util/errors.ts';
import { isSameEval, listRuns, type NewRun } from './history.ts';
import { timestamp } from './layout.ts';
import { readManifest } from './manifest.ts';

// The link `results/latest`: moving it, and what it means as a baseline.

export function pointLatestAt(folder: string): void {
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
 * last one. Where it has none, another's serves, unless that is one of a command's several.
 */
export function findLatestRun(
  latest: string | undefined,
  next: NewRun,
  isNamed: boolean,
): string | undefined {
  const other = latest && readManifest(latest);
  if (!other || isSameEval(other, next)) return latest;
  const runs = listRuns({ root: next.root, outDir: undefined });
  const own = runs.find(
    ({ trial, owner, caller }) => trial === undefined && owner === next.owner && caller === next.caller,
  );
  if (own || !isNamed) return own?.folder;
  if (!other.eval_name && !other.caller) return latest;
  throw new SetupError(
    `The baseline results/latest is a run of ${other.eval_name ?? other.caller}, and ${next.owner ?? next.caller} has none beside it. Give it a baseline of its own.`,
    'INVALID_BASELINE',
  );
}

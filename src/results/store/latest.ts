import { lstatSync, renameSync, symlinkSync, unlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SetupError } from '../../util/errors.ts';
import { listNewestFirst, timestamp } from './layout.ts';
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

/** The run that `results/latest`, which leads to `latest`, means as a baseline for the eval `name`. */
export function resolveLatestBaseline(latest: string, name: string): string {
  const results = dirname(latest);
  const owner = readManifest(latest)?.eval_name ?? name;
  // After a command with several evals, the link leads to only one of their runs.
  const folder =
    owner === name
      ? latest
      : listNewestFirst(results).find(
          (other) => other !== join(results, 'latest') && readManifest(other)?.eval_name === name,
        );
  if (!folder) {
    throw new SetupError(
      `The baseline results/latest is a run of ${owner}, and ${name} has none beside it. Give it a baseline of its own.`,
      'INVALID_BASELINE',
    );
  }
  // A run takes the link when it starts. Until it is over it stands for its own baseline, so that it can be resumed.
  const { finished, open_command, baseline_folder } = readManifest(folder) ?? {};
  return baseline_folder && (!finished || open_command) ? join(results, baseline_folder) : folder;
}

import { dirname, join, sep } from 'node:path';
import { latestPath, listNewestFirst, listRunFolders, nameRunFolder, PREVIOUS, RESULTS } from './layout.ts';
import { isLockedByUs } from './lock.ts';
import { matchRun, readManifest } from './manifest.ts';
import type { RunRequest } from './run-folder.ts';

// Which run the UI and watch mode show, and where their reruns go.

const TRIALS = 'trials';

/** The run that holds the wanted questions: one that is on screen, or else the newest. */
export function findShownRun(request: RunRequest): string | undefined {
  const { root, outDir, identity, onScreen = [], owner = '', evalName } = request;
  const results = join(root, RESULTS);
  // An eval has a subfolder of `outDir` only when its command names several, as the earlier one may not have done.
  const own = outDir
    ? [outDir, evalName ? dirname(outDir) : join(outDir, owner), ...listNewestFirst(join(outDir, PREVIOUS))]
    : listRunFolders(results, identity);
  return [...onScreen, ...own, ...listRunFolders(join(results, TRIALS), identity)].find(
    (folder) => matchRun(readManifest(folder), request) && !isLockedByUs(folder),
  );
}

export function isTrial(folder: string): boolean {
  return dirname(folder).endsWith(sep + join(RESULTS, TRIALS));
}

/** A run that is away from its usual place keeps all its files in its folder, and leaves `results/latest` alone. */
export function placeAt(request: RunRequest, folder: string): RunRequest {
  const isUsual = request.outDir
    ? folder === request.outDir
    : dirname(folder) === join(request.root, RESULTS);
  return isUsual ? { ...request, folder } : { ...request, folder, outDir: folder, out: undefined };
}

/** A rerun goes to the `shown` run. Without one, a few questions are a trial, which must not displace an earlier run. */
export function placeRerun(request: RunRequest, shown: string | undefined): RunRequest {
  const { root, outDir, filtered } = request;
  if (shown) {
    // A whole run that was moved to previous/ is brought back to outDir instead.
    const returns =
      !filtered &&
      outDir &&
      dirname(shown) === join(outDir, PREVIOUS) &&
      matchRun(readManifest(shown), request) !== 'excerpt';
    return returns ? request : placeAt(request, shown);
  }
  if (!filtered || !readManifest(outDir ?? latestPath(root))) return request;
  return placeAt(request, nameRunFolder(join(root, RESULTS, TRIALS), request));
}

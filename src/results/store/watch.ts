import { join } from 'node:path';
import { listNewestFirst, listRunFolders, nameRunFolder, PREVIOUS, RESULTS } from './layout.ts';
import { isLockedByUs } from './lock.ts';
import { matchRun, readManifest } from './manifest.ts';
import type { RunRequest } from './run-folder.ts';

// Which run the UI and watch mode show, and where their reruns go.

const TRIALS = 'trials';

/** The run that holds the wanted questions: one that is on screen, or else the newest. */
export function findShownRun(request: RunRequest): string | undefined {
  const { root, outDir, identity, onScreen = [], evalName } = request;
  const results = join(root, RESULTS);
  const own = outDir
    ? [outDir, ...listNewestFirst(join(outDir, PREVIOUS))]
    : listRunFolders(results, identity);
  const folders = [...onScreen, ...own, ...listRunFolders(join(results, TRIALS), identity)];
  const holds = (folder: string): boolean =>
    Boolean(matchRun(readManifest(folder), request)) && !isLockedByUs(folder);
  // Two evals of one command may differ only in their gates, and each has its own folder.
  const isOwn = (folder: string): boolean =>
    !evalName || (readManifest(folder)?.eval_name ?? evalName) === evalName;
  return folders.find((folder) => holds(folder) && isOwn(folder)) ?? folders.find(holds);
}

/** A run that is away from its usual place keeps all its files in its folder, and leaves `results/latest` alone. */
export function placeAt(request: RunRequest, folder: string): RunRequest {
  const isUsual = request.outDir
    ? folder === request.outDir
    : join(folder, '..') === join(request.root, RESULTS);
  return isUsual ? { ...request, folder } : { ...request, folder, outDir: folder, out: undefined };
}

/** A few questions under a new set-up are a trial, which must not displace the run that is there. */
export function placeRerun(request: RunRequest): RunRequest {
  const { root, outDir, filtered } = request;
  const shown = findShownRun(request);
  if (shown) {
    // A whole run that was moved to previous/ is brought back to outDir instead.
    const returns =
      !filtered &&
      outDir &&
      join(shown, '..') === join(outDir, PREVIOUS) &&
      matchRun(readManifest(shown), request) !== 'excerpt';
    return returns ? request : placeAt(request, shown);
  }
  if (!filtered || !readManifest(outDir ?? join(root, RESULTS, 'latest'))) return request;
  return placeAt(request, nameRunFolder(join(root, RESULTS, TRIALS), request));
}

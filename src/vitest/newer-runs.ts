import { unwatchFile, watchFile } from 'node:fs';
import { join } from 'node:path';
import type { FinishedRun } from '../engine/finish.ts';
import { listRuns } from '../results/store/history.ts';
import { latestPath, MANIFEST } from '../results/store/layout.ts';

/** Calls `onFound` once, when another command has started a run of the eval `owner`. Returns what stops the watch. */
export function watchForNewerRun(
  { root, owner, run }: { root: string; owner: string | undefined; run: FinishedRun['run'] },
  onFound: (folder: string) => void,
): () => void {
  const since = new Date().toISOString();
  const path = join(run.outDir ?? latestPath(root), MANIFEST);
  const stop = (): void => unwatchFile(path, look);
  function look(): void {
    try {
      const newer = listRuns({ root, outDir: run.outDir }).find(
        (other) => other.started > since && other.owner === owner && other.trial === undefined,
      );
      if (!newer) return;
      stop();
      onFound(newer.folder);
    } catch {
      // A folder was moved while it was being read. Its next change brings another look.
    }
  }
  watchFile(path, { interval: 500, persistent: false }, look);
  return stop;
}

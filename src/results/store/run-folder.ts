import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { Notify } from '../../core/chat.ts';
import { SetupError } from '../../util/errors.ts';
import { ignoreInGit, toWriteError } from '../../util/files.ts';
import { pathWithin, shortPath } from '../../util/paths.ts';
import { pointLatestAt } from './latest.ts';
import {
  archiveResults,
  JOURNAL,
  type Layout,
  listNewestFirst,
  listRunFolders,
  MANIFEST,
  nameRunFolder,
  OWN_FILES,
  PREVIOUS,
  RESULTS,
  readVerdicts,
  restoreRun,
} from './layout.ts';
import { isLockedByUs, lockFolder, unlockFolder } from './lock.ts';
import {
  findEarlier,
  findPredecessor,
  type Manifest,
  matchRun,
  type RunState,
  readManifest,
  updateManifest,
  type Wanted,
  writeManifest,
} from './manifest.ts';

export interface RunRequest extends Wanted, Omit<Layout, 'folder'> {
  root: string;
  /** Part of a new folder's name. */
  label: string;
  outDir: string | undefined;
  /** The folder to take, where watch mode has chosen it. */
  folder?: string;
  /** The folders that watch mode has shown for this eval, the latest first. */
  onScreen?: string[];
  /** `-t`, or a click in the UI, has left out some of the eval's cases. */
  filtered?: boolean;
  baseline?: string;
  gates?: Manifest['gates'];
  command_gates?: string[];
  /** Set when the command has several evals. */
  evalName?: string;
  /** The journal holds reply text, so under `redact` it lives away from the results. */
  redact?: boolean;
  cacheHome: string;
}

export interface RunFolder extends Layout {
  id: string;
  journal: string;
  state: RunState;
  /** The folder was ours to name, so it keeps a copy of the predictions that `out` sends elsewhere. */
  named: boolean;
}

function chooseFolder(results: string, request: RunRequest): string {
  // Two evals of one command may differ only in their gates, and still need a folder each.
  const free = listRunFolders(results, request.identity).filter((folder) => !isLockedByUs(folder));
  return findEarlier(free, request) ?? nameRunFolder(results, request);
}

function locateJournal(
  folder: string,
  id: string,
  { redact, cacheHome }: Pick<RunRequest, 'redact' | 'cacheHome'>,
): string {
  const beside = join(folder, JOURNAL);
  const away = join(cacheHome, 'journals', `${id}.jsonl`);
  if (!redact) return existsSync(away) ? away : beside;
  mkdirSync(dirname(away), { recursive: true });
  if (existsSync(beside)) copyFileSync(beside, away);
  rmSync(beside, { force: true });
  return away;
}

/** Returns the folder whose journal was copied, if any was. */
function inheritJournal(folder: string, id: string, request: RunRequest): string | undefined {
  const earlier = findPredecessor(request.outDir ? join(folder, PREVIOUS) : dirname(folder), request);
  const journal = earlier && locateJournal(earlier.folder, earlier.id, { cacheHome: request.cacheHome });
  if (!journal || !existsSync(journal)) return undefined;
  copyFileSync(journal, locateJournal(folder, id, request));
  return earlier.folder;
}

/** `results/latest` may have come to mean this run's own first attempt, against which it could only pass. */
function refuseOwnBaseline(folder: string, baseline: string | undefined): void {
  if (!baseline || !existsSync(baseline)) return;
  const path = pathWithin(realpathSync(folder), realpathSync(baseline));
  if (path === undefined || /^previous\b/.test(path)) return;
  throw new SetupError(
    `The baseline ${shortPath(baseline)} is an earlier attempt of this very run. Name the run to compare with.`,
  );
}

/** Empties the folder for a run that it does not hold, and brings that run back if it was once moved aside unfinished. */
function clearFolder(layout: Layout, request: RunRequest, notify: Notify): void {
  const { folder } = layout;
  const earlier = readManifest(folder);
  const displaced =
    !matchRun(earlier, request) && findEarlier(listNewestFirst(join(folder, PREVIOUS)), request);
  const moved = archiveResults(layout, earlier?.topologies, [MANIFEST, JOURNAL]);
  if (moved.length > 0) notify(`Earlier results moved to ${moved.map(shortPath).join(', ')}`);
  if (displaced) restoreRun(displaced, folder);
}

function takeFolder(folder: string, request: RunRequest, notify: Notify): RunFolder {
  const { identity, topologies, selection, family, several_models, out, outDir } = request;
  const layout = { folder, out, topologies };
  if ((matchRun(readManifest(folder), request) ?? 'new') === 'new') clearFolder(layout, request, notify);
  else refuseOwnBaseline(folder, request.baseline);
  const earlier = readManifest(folder);
  const state = matchRun(earlier, request) ?? 'new';
  const id = earlier?.id ?? randomUUID();
  const { owner, gates, command_gates, redact, baseline } = request;
  const terms = { owner, gates, command_gates, redact, baseline: baseline && relative(folder, baseline) };

  if (state === 'new') {
    const taken = inheritJournal(folder, id, request);
    if (taken)
      notify(
        `The models have changed, so a new run starts. It reuses the replies in ${shortPath(taken)} that still apply.`,
      );
    else if (request.resume) notify('There is no run with this set-up to resume, so a new one starts.');
    const baseline_folder = request.baseline && pathWithin(dirname(folder), request.baseline)?.split(sep)[0];
    const origin = { eval_name: request.evalName, baseline_folder, family, several_models };
    writeManifest(folder, {
      id,
      identity,
      topologies,
      finished: false,
      stopped_early: false,
      ...origin,
      ...terms,
      selection,
    });
  } else if (state === 'resumed') {
    updateManifest({ folder, id }, { finished: false, open_command: undefined, ...terms });
    archiveResults(layout);
    notify(
      `Resuming the ${earlier?.finished ? '' : 'unfinished '}run in ${shortPath(folder)}: its replies are reused. EVAL_FRESH=1 starts over.`,
    );
  } else {
    notify(
      `Rerunning ${state === 'excerpt' ? 'part of ' : ''}the run in ${shortPath(folder)}. Only requests that failed or have changed are sent.`,
    );
  }
  if (request.redact && existsSync(join(folder, PREVIOUS))) {
    notify(
      `${shortPath(join(folder, PREVIOUS))} holds earlier results, which redact does not change. Leave it out of any upload.`,
    );
  }
  if (!outDir && (state === 'new' || state === 'resumed')) pointLatestAt(folder);
  return { ...layout, id, state, named: !outDir, journal: locateJournal(folder, id, request) };
}

function checkOut({ out, outDir }: RunRequest): void {
  if (out && statSync(out, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SetupError(`out names the predictions file, but ${out} is a folder. Use outDir for a folder.`);
  }
  if (out && dirname(out) === outDir && OWN_FILES.includes(basename(out))) {
    throw new SetupError(
      `out names the predictions file, but the run needs ${out} for something else. Choose another name.`,
    );
  }
}

/** Finds or makes a run's folder, and locks it until `unlockFolder`. */
export function openRun(request: RunRequest, notify: Notify): RunFolder {
  const results = join(request.root, RESULTS);
  let locked: string | undefined;
  try {
    checkOut(request);
    if (request.outDir?.startsWith(results + sep) ?? true) ignoreInGit(results);
    const folder = request.folder ?? request.outDir ?? chooseFolder(results, request);
    if (isLockedByUs(folder)) {
      throw new SetupError(
        `Two evals of this command write to ${shortPath(folder)}. Give each its own outDir.`,
      );
    }
    lockFolder(folder);
    locked = folder;
    return takeFolder(folder, request, notify);
  } catch (error) {
    if (locked) unlockFolder(locked);
    throw toWriteError(request.outDir ?? results, error);
  }
}

/** After a command that gave no verdict, an earlier `pass` in its `outDir` would be read as this command's. */
export function archiveOldPass(folder: string, notify: Notify): void {
  try {
    const topologies = readManifest(folder)?.topologies ?? [];
    if (isLockedByUs(folder) || !readVerdicts(folder, topologies).some(({ verdict }) => verdict === 'pass'))
      return;
    lockFolder(folder);
    const moved = archiveResults({ folder, out: undefined, topologies });
    unlockFolder(folder);
    notify(`Earlier results moved to ${moved.map(shortPath).join(', ')}`);
  } catch {
    // The folder is another run's, or cannot be written. The error that brought us here is the one to show.
  }
}

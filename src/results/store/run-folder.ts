import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { Notify } from '../../core/chat.ts';
import { SetupError } from '../../util/errors.ts';
import { ignoreInGit, toWriteError } from '../../util/files.ts';
import { pathWithin, shortPath } from '../../util/paths.ts';
import { type EarlierRun, findSources, isSameSetup, listRuns, type NewRun, nameHome } from './history.ts';
import { markLatestElsewhere, pointLatestAt } from './latest.ts';
import {
  archiveResults,
  JOURNAL,
  type Layout,
  MANIFEST,
  nameRunFolder,
  OWN_FILES,
  PREVIOUS,
  RESULTS,
  readVerdicts,
  TRIALS,
} from './layout.ts';
import { checkUnlocked, isLockedByUs, lockFolder, unlockFolder } from './lock.ts';
import { type Manifest, readManifest, writeManifest } from './manifest.ts';

export interface RunRequest
  extends NewRun,
    Omit<Layout, 'folder'>,
    Pick<Manifest, 'servers' | 'execution' | 'shard'> {
  /** Part of a new folder's name. */
  label: string;
  /** Under `redact` the journal lives here, away from the results, since it holds reply text. */
  cacheHome: string;
  /** A rerun of some cases in watch mode. It takes the place of no other run. */
  isTrial?: boolean;
}

/** Here the paths are absolute. */
export type RecordedTerms = Pick<
  Manifest,
  'gates' | 'command_gates' | 'redact' | 'baseline' | 'compared_with'
>;

export interface RunFolder extends Layout {
  id: string;
  /** The `outDir` that its eval has. */
  outDir?: string;
  isTrial?: boolean;
  /** It goes on from an earlier run. */
  resumes?: boolean;
}

export interface OpenRun {
  run: RunFolder;
  journal: string;
  /** The runs whose journals it may read, by the path of each. */
  sources: Map<string, EarlierRun>;
}

function locateJournal(
  { folder, id }: { folder: string; id: string },
  cacheHome: string,
  redact = false,
): string {
  const beside = join(folder, JOURNAL);
  const away = join(cacheHome, 'journals', `${id}.jsonl`);
  if (!redact) return existsSync(away) ? away : beside;
  mkdirSync(dirname(away), { recursive: true });
  if (existsSync(beside)) copyFileSync(beside, away);
  rmSync(beside, { force: true });
  return away;
}

function announce(sources: EarlierRun[], request: RunRequest, notify: Notify): void {
  const last = sources.find((run) => run.trial === undefined && isSameSetup(run, request));
  const [before, now] = [last?.servers?.join(', '), request.servers?.join(', ')];
  if (last && !request.onScreen)
    notify(
      `Resuming the ${last.finished ? '' : 'unfinished '}run in ${shortPath(last.folder)}: a request that it made is not paid for again. EVAL_FRESH=1 starts over.`,
    );
  if (before && now && before !== now)
    notify(`Its replies came from ${before}, and the rest will come from ${now}.`);
  if (request.resume && !request.onScreen && sources.length === 0)
    notify('There is no run with this set-up to resume, so a new one starts.');
}

function takeFolder(layout: Layout, request: RunRequest, terms: RecordedTerms, notify: Notify): OpenRun {
  const { folder } = layout;
  const { identity, topologies, parts, selection, owner, caller, eval_name, fresh, servers } = request;
  const { outDir, cacheHome, isTrial } = request;
  const moved = archiveResults(layout, readManifest(folder)?.topologies, [MANIFEST, JOURNAL]);
  if (moved.size > 0) notify(`Earlier results moved to ${[...moved.values()].map(shortPath).join(', ')}`);
  if (terms.redact && existsSync(join(folder, PREVIOUS)))
    notify(
      `${shortPath(join(folder, PREVIOUS))} holds earlier results, which redact does not change. Leave it out of any upload.`,
    );
  const sources = findSources(listRuns(request), request);
  // The same command, while it is still going, would pay for every request a second time.
  for (const run of sources)
    if (isSameSetup(run, request) && String(run.selection) === String(selection)) checkUnlocked(run.folder);
  announce(sources, request, notify);

  function followMove(path: string): string {
    const [inner, target] = [pathWithin(folder, path), moved.get(folder)];
    const hasMoved = target && inner !== undefined && inner.split(sep)[0] !== PREVIOUS;
    return moved.get(path) ?? (hasMoved ? join(target, inner) : path);
  }
  const id = randomUUID();
  writeManifest(folder, {
    id,
    started: new Date().toISOString(),
    identity,
    topologies,
    parts,
    owner,
    caller,
    eval_name,
    fresh,
    servers,
    execution: request.execution,
    eval_key: request.eval_key,
    shard: request.shard,
    ...terms,
    baseline: terms.baseline && relative(folder, terms.baseline),
    compared_with: terms.compared_with && relative(folder, followMove(terms.compared_with)),
    trial: isTrial ? nameHome(request) : undefined,
    finished: false,
    stopped_early: false,
    selection,
  });
  // In watch mode the link moves when the run has results, so that Ctrl-C leaves it on the earlier ones.
  if (!outDir && !request.onScreen) pointLatestAt(folder);
  if (outDir && !isTrial) markLatestElsewhere(request.root, outDir);
  const hides = (run: EarlierRun): boolean =>
    Boolean(terms.redact) && isSameSetup(run, request) && !run.finished;
  return {
    run: { ...layout, id, outDir, isTrial, resumes: sources.length > 0 },
    journal: locateJournal({ folder, id }, cacheHome, terms.redact),
    sources: new Map(sources.map((run) => [locateJournal(run, cacheHome, hides(run)), run])),
  };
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

/** Makes a new run's folder, and locks it until `unlockFolder`. */
export function openRun(request: RunRequest, terms: RecordedTerms, notify: Notify): OpenRun {
  const { outDir, out, topologies, isTrial } = request;
  const results = join(request.root, RESULTS);
  let locked: string | undefined;
  try {
    checkOut(request);
    if (isTrial || !outDir || outDir.startsWith(results + sep)) ignoreInGit(results);
    const folder = isTrial
      ? nameRunFolder(join(results, TRIALS), request)
      : (outDir ?? nameRunFolder(results, request));
    if (isLockedByUs(folder)) {
      throw new SetupError(
        `Two evals of this command write to ${shortPath(folder)}. Give each its own outDir.`,
      );
    }
    lockFolder(folder);
    locked = folder;
    return takeFolder({ folder, topologies, out: isTrial ? undefined : out }, request, terms, notify);
  } catch (error) {
    if (locked) unlockFolder(locked);
    if (locked && locked !== outDir && readdirSync(locked).length === 0) rmdirSync(locked);
    throw toWriteError(outDir ?? results, error);
  }
}

/** Moves a passing run's results to `previous/`. After a command with no verdict, they would be read as its own. */
export function archiveOldPass(folder: string, notify: Notify): void {
  try {
    const topologies = readManifest(folder)?.topologies ?? [];
    if (isLockedByUs(folder) || !readVerdicts(folder, topologies).some(({ verdict }) => verdict === 'pass'))
      return;
    lockFolder(folder);
    const moved = archiveResults({ folder, out: undefined, topologies });
    unlockFolder(folder);
    notify(`Earlier results moved to ${shortPath(moved.get(folder) ?? '')}`);
  } catch {
    // The folder is another run's, or cannot be written. The error that brought us here is the one to show.
  }
}

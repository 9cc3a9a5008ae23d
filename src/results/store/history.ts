import { basename, dirname, join, relative } from 'node:path';
import { listNewestFirst, PREVIOUS, RESULTS, TRIALS } from './layout.ts';
import { isLockedByUs } from './lock.ts';
import { type Manifest, readManifest } from './manifest.ts';

// Which earlier runs a new one may take replies from. A reply is known by its request, so reading a journal is always
// right. These rules only decide when the same command asks anew.

/** Each journal is read whole, so of the runs with another set-up, and of those that were on screen, only so many are. */
const MOST_OTHERS = 5;

export interface EarlierRun extends Manifest {
  folder: string;
}

/** The run that is about to start. */
export interface NewRun
  extends Pick<
    Manifest,
    'identity' | 'parts' | 'selection' | 'owner' | 'eval_key' | 'caller' | 'eval_name' | 'fresh'
  > {
  root: string;
  outDir: string | undefined;
  resume?: boolean;
  earlyStop?: boolean;
  /** A hash of the evals that the command names. */
  command?: string;
  /** The ids of the runs that watch mode has shown for this eval, the latest first. */
  onScreen?: string[];
}

/** What a trial records as the place of the runs that it goes with. */
export function nameHome({ root, outDir }: Pick<NewRun, 'root' | 'outDir'>): string {
  return relative(root, outDir ?? join(root, RESULTS));
}

/** The runs in `outDir`, or else in `results/`, and their trials, newest first. */
export function listRuns(place: Pick<NewRun, 'root' | 'outDir' | 'owner' | 'eval_name'>): EarlierRun[] {
  const { root, outDir, owner = '', eval_name } = place;
  // An eval has a subfolder of `outDir` only when its command names several, as an earlier one may not have done.
  const folders = outDir
    ? [...new Set([outDir, eval_name ? dirname(outDir) : join(outDir, owner)])].flatMap((home) => [
        home,
        ...listNewestFirst(join(home, PREVIOUS)),
      ])
    : listNewestFirst(join(root, RESULTS)).filter((folder) => /^\d{4}-\d\d-\d\dT/.test(basename(folder)));
  return [...folders, ...listNewestFirst(join(root, RESULTS, TRIALS))]
    .flatMap((folder) => {
      const manifest = readManifest(folder);
      return manifest && [undefined, nameHome(place)].includes(manifest.trial) ? { ...manifest, folder } : [];
    })
    .sort((a, b) => Number(a.started < b.started) - Number(a.started > b.started));
}

type Named = Pick<Manifest, 'owner' | 'eval_key' | 'caller'>;

function agree(a: string | undefined, b: string | undefined): boolean {
  return !a || !b || a === b;
}

/** A run that no Vitest eval made may be anyone's. */
function hasSameOwner(a: Named, b: Named): boolean {
  return a.eval_key && b.eval_key ? a.eval_key === b.eval_key : agree(a.owner, b.owner);
}

export function isSameEval(a: Named, b: Named): boolean {
  return hasSameOwner(a, b) && agree(a.caller, b.caller);
}

export function isSameSetup(a: Named & { identity: string }, b: Named & { identity: string }): boolean {
  return a.identity === b.identity && isSameEval(a, b);
}

/** Whether the same command goes on from `run`. */
export function isOpen(run: Manifest, { earlyStop, command }: NewRun): boolean {
  return (
    !run.finished || Boolean((run.stopped_early && !earlyStop) || (command && run.open_command === command))
  );
}

/** Each case by its question, model, topology and repeat. A manifest without `parts` is known by its identity. */
export function listCases({ identity, parts, selection }: Manifest | NewRun, next: NewRun): string[] {
  const names = parts ?? (identity === next.identity ? next.parts : undefined);
  return names
    ? selection.map((item) => item.replace(/(?<=:)\d+(?=:)/, (index) => names[Number(index)] ?? ''))
    : [];
}

/**
 * The runs whose replies `next` may use, the best first. An open run serves until, for each case that is wanted, a
 * later run that had its set-up or used its replies has finished, or has started afresh. A finished run serves only on
 * request.
 */
export function findSources(runs: EarlierRun[], next: NewRun): EarlierRun[] {
  if (next.fresh) return [];
  const wanted = new Set(listCases(next, next));
  const kin = runs
    .filter((run) => hasSameOwner(run, next))
    .map((run) => ({ run, isOwn: isSameSetup(run, next) }));
  const listWanted = (run: Manifest): string[] => listCases(run, next).filter((item) => wanted.has(item));

  function isCovered(run: Manifest, index: number): boolean {
    const left = new Set(listWanted(run));
    for (const { run: later } of kin.slice(0, index).reverse()) {
      if (left.size === 0) break;
      const follows = isSameSetup(later, run) || later.took?.includes(run.id);
      if (follows && (later.fresh || !isOpen(later, next)))
        for (const item of listCases(later, next)) left.delete(item);
    }
    return left.size === 0;
  }

  // `resume` after a change of set-up, such as one more model, means the last run.
  const last = kin.some(({ isOwn }) => isOwn) ? undefined : kin.find(({ run }) => listWanted(run).length > 0);
  const usable = kin.filter((item, index) => {
    const isAsked = isOpen(item.run, next) || (next.resume && (item.isOwn || item === last));
    return isAsked && !isLockedByUs(item.run.folder) && !isCovered(item.run, index);
  });
  const own = usable
    .filter(({ isOwn }) => isOwn)
    .map(({ run }) => ({ run, overlap: listWanted(run).length }));
  const shown = (next.onScreen ?? []).flatMap((id) => runs.find((run) => run.id === id) ?? []);
  return [
    ...new Set([
      ...shown.filter(({ trial }) => trial === undefined).slice(0, MOST_OTHERS),
      ...own.sort((a, b) => b.overlap - a.overlap).map(({ run }) => run),
      ...usable.flatMap(({ run, isOwn }) => (isOwn ? [] : run)).slice(0, MOST_OTHERS),
      ...shown.filter(({ trial }) => trial !== undefined),
    ]),
  ];
}

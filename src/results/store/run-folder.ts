import { randomUUID } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { z } from 'zod';
import type { Notify } from '../../core/chat.ts';
import { SetupError } from '../../core/errors.ts';
import { describeWriteFailure, ignoreInGit, parseJson, writeWhole } from '../../core/files.ts';
import { JOURNAL, type Layout, MANIFEST, setAside, shortPath, timestamp } from './layout.ts';
import { lockFolder } from './lock.ts';

const VERSION = 1;

const manifestSchema = z.object({
  format_version: z.literal(VERSION),
  id: z.uuid(),
  /** A hash of all that shapes a request, the questions aside. */
  identity: z.string(),
  topologies: z.array(z.string().regex(/^[\w-]+$/)),
  /** Every row has a result, and none is an error. */
  finished: z.boolean(),
  /** A hash for each question that each topology is asked. */
  selection: z.array(z.string()),
});

type Manifest = z.infer<typeof manifestSchema>;

export interface RunRequest extends Pick<Manifest, 'identity' | 'topologies' | 'selection'> {
  root: string;
  /** Part of a new folder's name. */
  label: string;
  outDir: string | undefined;
  out: string | undefined;
  baseline?: string;
  fresh: boolean;
  /** Under the UI or watch mode, a run that holds these questions is shown again. */
  watching: boolean;
  /** The journal holds reply text, so under `redact` it lives away from the results. */
  redact: boolean;
  cacheHome: string;
}

export interface RunFolder extends Layout {
  id: string;
  journal: string;
  /** `shown`: a finished run, read again. `excerpt`: some of another run's questions, whose files must stay. */
  state: 'new' | 'resumed' | 'shown' | 'excerpt';
  /** The folder was ours to name, so it keeps a copy of the predictions that `out` sends elsewhere. */
  named: boolean;
}

function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) return undefined;
  const content = parseJson(readFileSync(path, 'utf8')) as Partial<Manifest> | undefined;
  if (Number(content?.format_version) > VERSION) {
    throw new SetupError(`${path} was written by a newer vitest-proctor. Upgrade, or choose another folder.`);
  }
  return manifestSchema.safeParse(content).data;
}

/** How an earlier run relates to this one. Undefined when it is another run altogether. */
function stateOf(earlier: Manifest | undefined, request: RunRequest): RunFolder['state'] | undefined {
  if (request.fresh || earlier?.identity !== request.identity) return undefined;
  const held = new Set(earlier.selection);
  if (!request.selection.every((question) => held.has(question))) return undefined;
  if (request.selection.length < held.size) return request.watching ? 'excerpt' : undefined;
  if (!earlier.finished) return 'resumed';
  return request.watching ? 'shown' : 'new';
}

/** The newest run of this identity if it can be taken up, or else a new folder. */
function chooseFolder(results: string, request: RunRequest): string {
  const suffix = request.identity.slice(0, 8);
  const candidates = readdirSync(results).filter((name) => name.endsWith(suffix));
  for (const name of candidates.sort().reverse()) {
    const state = stateOf(readManifest(join(results, name)), request);
    if (state === 'new') break;
    if (state) return join(results, name);
  }
  return join(results, `${timestamp()}-${request.label.replace(/[^\w-]+/g, '-').slice(0, 60)}-${suffix}`);
}

function pointLatestAt(folder: string): void {
  const latest = join(dirname(folder), 'latest');
  const existing = lstatSync(latest, { throwIfNoEntry: false });
  // A real folder there, say from an unpacked artifact, is somebody's results.
  if (existing && !existing.isSymbolicLink()) renameSync(latest, `${latest}-${timestamp()}`);
  rmSync(latest, { force: true });
  try {
    symlinkSync(basename(folder), latest, 'junction');
  } catch {
    // Another run has just taken the name, or the file system has no links. The summary names the folder anyway.
  }
}

function journalOf(folder: string, id: string, { redact, cacheHome }: RunRequest): string {
  const beside = join(folder, JOURNAL);
  const away = join(cacheHome, 'journals', `${id}.jsonl`);
  if (!redact) return existsSync(away) ? away : beside;
  mkdirSync(dirname(away), { recursive: true });
  if (existsSync(beside)) copyFileSync(beside, away);
  rmSync(beside, { force: true });
  return away;
}

function writeManifest(folder: string, manifest: Manifest): void {
  writeWhole(join(folder, MANIFEST), `${JSON.stringify(manifest)}\n`);
}

/** `results/latest` may have come to mean this run's own first attempt, against which it could only pass. */
function refuseOwnBaseline(folder: string, baseline: string | undefined): void {
  if (!baseline || !existsSync(baseline)) return;
  const path = relative(realpathSync(folder), realpathSync(baseline));
  if (/^(\.\.|previous\b)/.test(path) || isAbsolute(path)) return;
  throw new SetupError(
    `The baseline ${shortPath(baseline)} is an earlier attempt of this very run. Name the run to compare with.`,
  );
}

function takeFolder(folder: string, request: RunRequest, notify: Notify): RunFolder {
  const { identity, topologies, selection, out, outDir } = request;
  const earlier = readManifest(folder);
  const state = stateOf(earlier, request) ?? 'new';
  const layout = { folder, out, topologies };
  const id = earlier && state !== 'new' ? earlier.id : randomUUID();

  if (state === 'new') {
    const moved = setAside(layout, earlier?.topologies, [MANIFEST, JOURNAL]);
    if (moved.length > 0) notify(`Earlier results moved to ${moved.map(shortPath).join(', ')}`);
    writeManifest(folder, { format_version: VERSION, id, identity, topologies, finished: false, selection });
  } else if (state === 'resumed') {
    refuseOwnBaseline(folder, request.baseline);
    setAside(layout);
    notify(
      `Resuming the unfinished run in ${shortPath(folder)}: its replies are reused. EVAL_FRESH=1 starts over.`,
    );
  } else {
    notify(
      `Showing the run in ${shortPath(folder)} again, from its stored replies. EVAL_FRESH=1 asks the model anew.`,
    );
  }
  if (!outDir && (state === 'new' || state === 'resumed')) pointLatestAt(folder);
  return { ...layout, id, state, named: !outDir, journal: journalOf(folder, id, request) };
}

/** Finds or makes a run's folder, and locks it until `unlockFolder`. */
export function openRun(request: RunRequest, notify: Notify): RunFolder {
  if (request.out && statSync(request.out, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SetupError(
      `out names the predictions file, but ${request.out} is a folder. Use outDir for a folder.`,
    );
  }
  const results = join(request.root, 'results');
  if (request.outDir?.startsWith(results + sep) ?? true) ignoreInGit(results);
  const folder = request.outDir ?? chooseFolder(results, request);
  const unlock = lockFolder(folder);
  try {
    return takeFolder(folder, request, notify);
  } catch (error) {
    unlock();
    throw new SetupError(describeWriteFailure(folder, error));
  }
}

/** An unfinished run is resumed by the same command, and a finished one is run anew. */
export function setFinished({ folder, id }: RunFolder, finished: boolean): void {
  const manifest = readManifest(folder);
  if (manifest?.id === id && manifest.finished !== finished) writeManifest(folder, { ...manifest, finished });
}

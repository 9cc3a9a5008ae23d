import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { SetupError } from '../../util/errors.ts';
import { parseJson, writeAtomically } from '../../util/files.ts';
import { listNewestFirst, MANIFEST, readVerdicts } from './layout.ts';

const VERSION = 1;
/** How far back a new run looks for one to take over from. */
const RECENT_RUNS = 10;

const manifestSchema = z.object({
  id: z.uuid(),
  /** A hash of all that shapes a request, the questions aside. */
  identity: z.string(),
  /** The names of its parts, none of which leads out of the folder. */
  topologies: z.array(z.string().regex(/^[^./\\][^/\\]*(\/[\w-]+)?$/)),
  /** It reached pass or fail, or has nothing left to ask. */
  finished: z.boolean(),
  /** Only the first release leaves this out. */
  stopped_early: z.boolean().optional(),
  /** A command that finished this run but not its other evals. Resuming that command reuses this run. */
  open_command: z.string().optional(),
  /** The eval's name, when its command had several. */
  eval_name: z.string().optional(),
  /** The Vitest eval that last ran it. Two evals may have one identity, and still differ in their code or gates. */
  owner: z.string().optional(),
  /** Its gates, with a hash of the baseline's outcomes for that one. The first release has none. */
  gates: z.record(z.string(), z.union([z.number(), z.string(), z.record(z.string(), z.number())])).optional(),
  /** The gates that variables or flags set, which watch mode keeps to, as it does to `redact`. */
  command_gates: z.array(z.string()).optional(),
  redact: z.boolean().optional(),
  /** The neighbouring folder that was its baseline. */
  baseline_folder: z.string().optional(),
  /** The baseline that its eval names, from this folder. */
  baseline: z.string().optional(),
  /** A hash of its questions alone. */
  family: z.string().optional(),
  several_models: z.boolean().optional(),
  /** A hash for each question that each topology is asked. */
  selection: z.array(z.string()),
});

/** `run.json`. */
export type Manifest = z.infer<typeof manifestSchema>;

export interface Wanted
  extends Pick<Manifest, 'identity' | 'selection' | 'family' | 'several_models' | 'owner'> {
  fresh: boolean;
  resume?: boolean;
  earlyStop?: boolean;
  /** A hash of the evals that the command names. */
  command?: string;
  /** Under the UI or watch mode, a run that holds these questions is shown again. */
  watching?: boolean;
}

/**
 * `shown`: a finished run, in watch mode again. `excerpt`: some of another run's questions, whose files must stay.
 * `retried`: an excerpt that cured an error, and was made whole so that the files can follow.
 */
export type RunState = 'new' | 'resumed' | 'shown' | 'excerpt' | 'retried';

export function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) return undefined;
  const content = parseJson(readFileSync(path, 'utf8')) as { format_version?: number } | undefined;
  if (Number(content?.format_version) > VERSION) {
    throw new SetupError(`${path} was written by a newer vitest-proctor. Upgrade, or choose another folder.`);
  }
  const manifest = manifestSchema.safeParse(content).data;
  return manifest && manifest.stopped_early === undefined ? migrate(manifest, folder) : manifest;
}

/** The first release called a run unfinished when it had errors or stopped early, even with a verdict. */
function migrate(manifest: Manifest, folder: string): Manifest {
  const summaries = readVerdicts(folder, manifest.topologies);
  const judged =
    summaries.length === manifest.topologies.length &&
    summaries.every(({ verdict }) => verdict === 'pass' || verdict === 'fail') &&
    summaries.some(({ n_errors, stopped_early }) => n_errors || stopped_early);
  const stopped_early = summaries.some((summary) => summary.stopped_early);
  return { ...manifest, finished: manifest.finished || judged, stopped_early };
}

export function writeManifest(folder: string, manifest: Manifest): void {
  writeAtomically(join(folder, MANIFEST), `${JSON.stringify({ format_version: VERSION, ...manifest })}\n`);
}

/** How an earlier run relates to this one. Undefined when it is another run altogether. */
export function matchRun(earlier: Manifest | undefined, wanted: Wanted): RunState | undefined {
  if (wanted.fresh || earlier?.identity !== wanted.identity) return undefined;
  if (
    wanted.watching &&
    wanted.owner &&
    (earlier.owner ?? earlier.eval_name ?? wanted.owner) !== wanted.owner
  )
    return undefined;
  const held = new Set(earlier.selection);
  if (!wanted.selection.every((question) => held.has(question))) return undefined;
  if (wanted.selection.length < held.size) return wanted.watching ? 'excerpt' : undefined;
  if (!earlier.finished || wanted.resume || (earlier.stopped_early && !wanted.earlyStop)) return 'resumed';
  if (wanted.watching) return 'shown';
  return wanted.command && earlier.open_command === wanted.command ? 'resumed' : 'new';
}

/** The first of `folders` that holds this run, if it can be taken up. */
export function findEarlier(folders: string[], wanted: Wanted): string | undefined {
  for (const folder of folders) {
    const state = matchRun(readManifest(folder), wanted);
    if (state) return state === 'new' ? undefined : folder;
  }
  return undefined;
}

/**
 * The run whose replies a new one takes over, so that correcting, adding or dropping one model does not pay for the
 * others again. Only the newest on the same questions counts, or an abandoned run would answer for ever.
 */
export function findPredecessor(parent: string, wanted: Wanted): { folder: string; id: string } | undefined {
  if (wanted.fresh || !wanted.family) return undefined;
  const recent = listNewestFirst(parent).filter((folder) => /^\d{4}-/.test(basename(folder)));
  for (const folder of recent.slice(0, RECENT_RUNS)) {
    const earlier = readManifest(folder);
    if (earlier?.family !== wanted.family) continue;
    const isOpen = !earlier.finished || wanted.resume;
    return isOpen && (earlier.several_models || wanted.several_models)
      ? { folder, id: earlier.id }
      : undefined;
  }
  return undefined;
}

/** Does nothing when the folder has since been given to another run. */
export function updateManifest(
  { folder, id }: { folder: string; id: string },
  changes: Partial<Manifest>,
): void {
  const manifest = readManifest(folder);
  if (manifest?.id === id) writeManifest(folder, { ...manifest, ...changes });
}

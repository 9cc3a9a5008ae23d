import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { SetupError } from '../../util/errors.ts';
import { parseJson, writeAtomically } from '../../util/files.ts';
import { JOURNAL, MANIFEST, PREVIOUS, readVerdicts } from './layout.ts';

const VERSION = 1;

const texts = z.array(z.string());

const manifestSchema = z.object({
  id: z.uuid(),
  started: z.string().default(''),
  /** A hash of all that shapes a request, the questions aside. */
  identity: z.string(),
  /** The names of its parts, none of which leads out of the folder. */
  topologies: z.array(z.string().regex(/^[^./\\][^/\\]*(\/[\w-]+)?$/)),
  /** A hash of each part's model and topology. */
  parts: texts.optional(),
  /** Each case, as `<hash of its question>:<index of its part>:<repeat>`. */
  selection: z.custom<string[]>(Array.isArray),
  /** The Vitest eval that made it. */
  owner: z.string().optional(),
  /** Its file, task and agent, which still tell it once it has another place in that file. */
  eval_key: z.string().optional(),
  shard: z.boolean().optional(),
  /** The call of `runEval` that made it, where that gave an agent. */
  caller: z.string().optional(),
  /** The eval's name, when its command had several. */
  eval_name: z.string().optional(),
  /** Set for a trial, to the folder whose runs it goes with. */
  trial: z.string().optional(),
  /** The same for all the evals of one command. */
  execution: z.string().optional(),
  fresh: z.boolean().optional(),
  /** The origins of its models' servers. */
  servers: texts.optional(),

  /** Its gates, with a hash of the baseline's outcomes for that one, and the names of those that the command set. */
  gates: z.record(z.string(), z.unknown()).optional(),
  command_gates: texts.optional(),
  redact: z.boolean().optional(),
  /** The baseline that its eval names, and where that run is now if the name leads to each new run in turn. */
  baseline: z.string().optional(),
  compared_with: z.string().optional(),

  /** It reached pass or fail, or has nothing left to ask. */
  finished: z.boolean(),
  stopped_early: z.boolean().optional(),
  /** A command that finished this run but not its other evals. Resuming that command reuses this run. */
  open_command: z.string().optional(),
  /** The ids of the runs whose replies it used. */
  took: texts.optional(),
  /** It has been accepted as a baseline, or has used the replies of a run that had. */
  accepted: z.boolean().optional(),
});

/** `run.json`. Its paths start at the run's folder. */
export type Manifest = z.infer<typeof manifestSchema>;

/** Fills in what a `run.json` without `started` says in another way. */
function migrate(manifest: Manifest, { baseline_folder }: Record<string, unknown>, folder: string): Manifest {
  const { topologies, finished, eval_name, owner = eval_name, baseline } = manifest;
  const { redact = !existsSync(join(folder, JOURNAL)) } = manifest;
  const compared_with = baseline_folder ? (baseline ?? `../${baseline_folder}`) : undefined;
  if (manifest.stopped_early !== undefined) return { ...manifest, owner, redact, compared_with };
  // Without `stopped_early`, a run that had errors or stopped early is marked unfinished even with a verdict.
  const summaries = readVerdicts(folder, topologies);
  const judged =
    summaries.length === topologies.length &&
    summaries.every(({ verdict }) => verdict === 'pass' || verdict === 'fail') &&
    summaries.some(({ n_errors, stopped_early }) => n_errors || stopped_early);
  const stopped_early = summaries.some((summary) => summary.stopped_early);
  return { ...manifest, redact, finished: finished || judged, stopped_early };
}

export function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) return undefined;
  const content = Object(parseJson(readFileSync(path, 'utf8')));
  if (Number(content.format_version) > VERSION) {
    throw new SetupError(`${path} was written by a newer vitest-proctor. Upgrade, or choose another folder.`);
  }
  const manifest = manifestSchema.safeParse(content).data;
  return manifest && !manifest.started ? migrate(manifest, content, folder) : manifest;
}

export function writeManifest(folder: string, manifest: Manifest): void {
  writeAtomically(join(folder, MANIFEST), `${JSON.stringify({ format_version: VERSION, ...manifest })}\n`);
}

/** Records how a run ended. Does nothing when the folder has since been given to another run. */
export function updateManifest(
  { folder, id }: { folder: string; id: string },
  changes: Partial<Pick<Manifest, 'finished' | 'stopped_early' | 'open_command' | 'took' | 'accepted'>>,
): void {
  const manifest = readManifest(folder);
  if (manifest?.id === id) writeManifest(folder, { ...manifest, ...changes });
}

/** A path in the manifest of the run in `folder`, which may since have moved to `previous/`. */
export function resolveFromRun(folder: string, path: string): string {
  return resolve(basename(dirname(folder)) === PREVIOUS ? dirname(dirname(folder)) : folder, path);
}

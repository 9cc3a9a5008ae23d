import { join, relative } from 'node:path';
import type { SetupRecord } from '../core/case-result.ts';
import type { StatusLine } from '../core/chat.ts';
import { listScorers } from '../core/score.ts';
import { identifyQuestion, type Question, type Task } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import type { Variables } from '../options/environment.ts';
import { GATES } from '../options/gates.ts';
import { type OptionLayer, resolveSettings, type Settings } from '../options/resolve.ts';
import { isRollingBaseline, readBaseline } from '../results/baseline.ts';
import type { ComparisonSide } from '../results/comparison.ts';
import { type RunFolder, resolveLatestBaseline } from '../results/store/run-folder.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { pathWithin } from '../util/paths.ts';
import { createRandom, shuffled } from '../util/random.ts';
import { checkGroups } from './groups.ts';
import type { ModelSettings } from './model.ts';
import { loadDataset, select } from './questions.ts';
import { recordSetup, recordTask } from './setup-record.ts';
import { checkExpected, checkQuestions, configureTask, planVariants } from './variants.ts';

const MAX_CASES = 200_000;

/** The version of what blobs carry. Version 1 differs only in that every case has its trace. */
export const BLOB_VERSION = 2;

/** What the caller's command says of all its evals. Plain JSON, since it crosses to Vitest's worker. */
export interface Command {
  root: string;
  flags: OptionLayer;
  pluginOptions?: OptionLayer;
  /** Variables to read in place of the process's. */
  variables?: Variables;
  /** Where `results/latest` led when the command began. */
  latest?: string;
  /** Tells this command from others, when it has several evals to resume as a whole. */
  key?: string;
  watching?: boolean;
  shard?: { index: number; count: number };
  /** A blob is being written, so a merge can judge this shard. */
  blob?: boolean;
  /** The `-t` filter, on which the shards of one run must agree. */
  pattern?: string;
}

/** One variant's share of a run. */
export interface VariantProgress {
  setup: SetupRecord;
  /** Questions left after every filter. */
  selected: number;
  seconds: number;
  early?: 'pass' | 'fail';
}

/** What it takes to judge an eval, or to merge its shards. It holds no question text. */
export interface EvalHeader {
  format_version: number;
  /** Tells it from the other evals of its command. */
  name: string;
  /** Equal in all shards of one run: a hash of the set-up and of the questions before they were split. */
  fingerprint: string;
  shard: Command['shard'];
  /** Gate and output options, which the merge step may override. */
  options: OptionLayer;
  available: number;
  skipped: number;
  demo: boolean;
  parts: VariantProgress[];
  /** Absent until the first case starts. */
  run?: RunFolder;
}

export interface EvalCase {
  variant: Variant;
  part: VariantProgress;
  question: Question;
  /** The question's place in the selection, and a hash of its content. */
  position: number;
  content: string;
  repeat: number;
}

/** An eval that has been checked and laid out, and has cost nothing yet. */
export interface EvalPlan {
  command: Command;
  settings: ModelSettings;
  header: EvalHeader;
  /** By topology. */
  baselines: Map<string, ComparisonSide>;
  earlyStop: boolean;
  /** The `meta` keys to break accuracy down by. */
  by: string[];
  /** Variant by variant, in the order to ask them. */
  cases: EvalCase[];
}

/** `own` are the options that the eval itself was given. */
export function resolveEvalSettings(
  { root, flags, pluginOptions = {}, variables }: Command,
  own: OptionLayer,
): Settings {
  return resolveSettings({ root, flags, code: [own, pluginOptions], restored: variables });
}

function checkGates(task: Task, { options, setBy, fallback }: ModelSettings, { shard, blob }: Command): void {
  const scorers = listScorers(task);
  const stray = Object.keys(options.minScore ?? {}).find((name) => !scorers.includes(name));
  const gate = GATES.map((name) => setBy[name]).find(Boolean);
  const problem = [
    gate &&
      fallback &&
      `${gate} is set, but no model is, and a gate never judges the demo. Set MODEL_ID and an endpoint, or MODEL_ID=local.`,
    gate &&
      shard &&
      !blob &&
      `${gate} is set, but a shard is judged only when its blob is merged. Add --reporter=blob, then run vitest --merge-reports.`,
    options.fresh &&
      options.resume &&
      `${setBy.fresh} starts over and ${setBy.resume} goes on. Set one of them.`,
    options.earlyStop &&
      options.minAccuracy === undefined &&
      `${setBy.earlyStop} needs minAccuracy: that is the verdict which it settles.`,
    setBy.maxDrop &&
      !options.baseline &&
      !shard &&
      `${setBy.maxDrop} needs a baseline to drop from. Set EVAL_BASELINE.`,
    stray !== undefined &&
      `${setBy.minScore} names ${stray}, which is no scorer of ${task.name}. Its scorers: ${scorers.join(', ')}.`,
  ].find(Boolean);
  if (problem) throw new SetupError(problem, 'INVALID_OPTION');
}

function stopsEarly({ options }: Settings, { shard }: Command, { notify }: StatusLine): boolean {
  const obstacle =
    (shard && 'a shard') ||
    (options.baseline && 'a baseline') ||
    (options.minExtractionRate && 'minExtractionRate') ||
    (options.minScore && 'minScore');
  if (options.earlyStop && obstacle)
    notify(`earlyStop cannot settle a run with ${obstacle}, so every question is asked.`);
  return options.earlyStop && !obstacle;
}

/**
 * `results/latest` means the folder that it led to when the command began, before any of the command's own evals moved
 * it. `options.baseline` is set to that folder, so that later checks see the same one.
 */
export async function readBaselines(
  { options, root }: Settings,
  { latest }: Command,
  { name, parts }: Pick<EvalHeader, 'name' | 'parts'>,
): Promise<EvalPlan['baselines']> {
  const baselines: EvalPlan['baselines'] = new Map();
  if (!options.baseline || parts.length === 0) return baselines;
  const rolling = isRollingBaseline(options, root);
  const inLatest = pathWithin(join(root, 'results', 'latest'), options.baseline);
  if (latest && inLatest !== undefined)
    options.baseline = join(resolveLatestBaseline(latest, name), inLatest);
  for (const { setup } of parts)
    baselines.set(setup.topology, await readBaseline(options.baseline, setup.topology, { rolling }));
  return baselines;
}

/** What the merge step needs of the options. Its machine may differ, so only the eval's own paths carry over. */
function listPortableOptions({ options, root }: Settings, { outDir, out }: OptionLayer): OptionLayer {
  const gates = Object.fromEntries(GATES.map((name) => [name, options[name]]));
  const baseline = options.baseline && relative(root, options.baseline);
  return { ...gates, baseline, redact: options.redact, outDir, out };
}

/** Refuses all that can be refused before a request. */
export async function planEval(
  given: Task,
  settings: ModelSettings,
  { command, name, own, status }: { command: Command; name: string; own: OptionLayer; status: StatusLine },
): Promise<EvalPlan> {
  const { shard } = command;
  const { options } = settings;
  const task = configureTask(given, options);
  checkGates(task, settings, command);
  const variants = planVariants(task, settings, status.notify);
  const dataset = await loadDataset(task, settings, status.notify);
  const selected = select(dataset, options, status.notify);
  for (const variant of variants) checkQuestions(variant, selected);
  checkExpected(task, selected);
  const by = checkGroups(dataset.questions, options.by);
  const taskRecord = recordTask(task, selected);
  const questions = selected.map((question, position) => {
    return { question, position, content: hashJson(identifyQuestion(question)) };
  });
  const total = questions.length * options.repeats * variants.length;
  if (total > MAX_CASES) {
    throw new SetupError(
      `Questions, repeats and topologies make ${total} cases, over the limit of ${MAX_CASES}. Narrow the run.`,
    );
  }

  const earlyStop = stopsEarly(settings, command, status);
  const asked = questions
    .filter(({ position }) => !shard || position % shard.count === shard.index - 1)
    .flatMap((item) => Array.from({ length: options.repeats }, (_, repeat) => ({ ...item, repeat })));
  // Only a random order makes the first answers a fair sample.
  const ordered = earlyStop ? shuffled(asked, createRandom('early stop', options.seed)) : asked;
  const shares = variants.map((variant) => {
    return {
      variant,
      part: { setup: recordSetup(variant, settings, dataset.name, taskRecord), selected: 0, seconds: 0 },
    };
  });
  const parts = shares.map(({ part }) => part);
  const portable = listPortableOptions(settings, own);
  const header: EvalHeader = {
    format_version: BLOB_VERSION,
    name,
    fingerprint: hashJson([
      parts.map(({ setup }) => setup),
      questions.map(({ content }) => content),
      command.pattern,
      GATES.map((gate) => portable[gate]),
    ]),
    shard,
    options: portable,
    available: dataset.questions.length,
    skipped: dataset.skipped,
    demo: settings.fallback,
    parts,
  };
  // Read now, since the run may be about to move that very file aside.
  const baselines = await readBaselines(settings, command, { name, parts: shard ? [] : parts });
  const cases = shares.flatMap((share) => ordered.map((item) => ({ ...item, ...share })));
  return { command, settings, header, baselines, earlyStop, by, cases };
}

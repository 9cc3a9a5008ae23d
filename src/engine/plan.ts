import { relative } from 'node:path';
import type { Notify, StatusLine } from '../core/chat.ts';
import { countJudges, listScorers } from '../core/score.ts';
import { type BuiltTask, identifyQuestion, type Question, type Task } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import type { Ledger } from '../models/metering.ts';
import type { Variables } from '../options/environment.ts';
import { GATES } from '../options/gates.ts';
import { type OptionLayer, resolveSettings, type Settings } from '../options/resolve.ts';
import type { EarlyVerdicts } from '../results/gate-evidence.ts';
import { isNamed } from '../results/gate-thresholds.ts';
import { nameParts, type PartKey } from '../results/parts.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { formatList, oneLine } from '../util/text.ts';
import { openLedger } from './connect.ts';
import { hasSimulatedUser } from './conversation-check.ts';
import { orderCases, stopsEarly } from './early-stopping.ts';
import { chooseModels, LOCAL, listModels, type ModelSettings } from './model.ts';
import { checkGroups } from './question-meta.ts';
import { loadDataset, select } from './questions.ts';
import { recordSetup, recordTask } from './setup-record.ts';
import { checkExpected, checkQuestions, configureTask, planVariants } from './variants.ts';

const MAX_CASES = 200_000;
/** The gates that `earlyStop` can settle. */
const SETTLED = [
  'minAccuracy',
  'minPassAll',
  'minExtractionRate',
  'minScore',
  'baseline',
  'mustPass',
] as const;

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
  /** Tells a call of `runEval` from others on the same task. */
  caller?: string;
  /** Tells this execution of the command from every other. */
  execution?: string;
  watching?: boolean;
  /** By eval, the ids of the runs that watch mode has shown, the latest first. An eval that it has not yet opened is absent. */
  onScreen?: Record<string, string[]>;
  shard?: { index: number; count: number };
  /** A blob is being written, so a merge can judge this shard. */
  blob?: boolean;
  /** The `-t` filter, on which the shards of one run must agree. */
  pattern?: string;
  /** Vitest's `--lastFailed` chooses the questions. */
  lastFailed?: boolean;
  /** Dollars that its earlier evals have paid. */
  spent?: number;
}

/** One variant's share of a run, on one model. */
export interface VariantProgress extends PartKey {
  /** Questions left after every filter. */
  selected: number;
  seconds: number;
  early?: EarlyVerdicts;
  /** Why `maxCost` stopped it. */
  overBudget?: string;
}

/** What it takes to judge an eval, or to merge its shards. It holds no question text. */
export interface EvalHeader {
  format_version: number;
  /** Tells it from the other evals of its command. */
  name: string;
  /** Under Vitest, its file, task and agent, and its number among the evals that have all three in common. */
  key?: string;
  /** Equal in all shards of one run: a hash of the set-up and of the questions before they were split. */
  fingerprint: string;
  shard: Command['shard'];
  /** Gate and output options, which the merge step may override. */
  options: OptionLayer;
  available: number;
  skipped: number;
  demo: boolean;
  lastFailed?: boolean;
  /** One of its models runs inside this process. */
  embedded?: boolean;
  parts: VariantProgress[];
  /** Absent until the first case starts. */
  run?: RunFolder;
}

export interface EvalCase {
  variant: Variant;
  model: ModelSettings;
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
  /** What holds for all its models. */
  settings: Settings;
  models: ModelSettings[];
  ledger: Ledger;
  header: EvalHeader;
  earlyStop: boolean;
  /** The `meta` keys to break accuracy down by. */
  by: string[];
  /** Variant by variant, in the order to ask them. */
  cases: EvalCase[];
  /** The cases that `-t`, or a click in the UI, has taken out of `cases`. */
  leftOut: EvalCase[];
}

/** `own` are the options that the eval itself was given. */
export function resolveEvalSettings(
  { root, flags, pluginOptions = {}, variables }: Command,
  own: OptionLayer,
): Settings {
  return resolveSettings({ root, flags, code: [own, pluginOptions], restored: variables });
}

function checkGates(
  task: BuiltTask,
  { options, setBy, fallback }: ModelSettings,
  { shard, blob }: Command,
): void {
  const scorers = listScorers(task);
  const scored = [...Object.keys(options.minScore ?? {}), ...(options.gateScorers ?? [])];
  const stray = scored.find((name) => !scorers.includes(name));
  const comparing = setBy.maxDrop ?? setBy.gateScorers ?? setBy.maxCostIncrease ?? setBy.maxLatencyIncrease;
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
      !SETTLED.some((name) => options[name] !== undefined) &&
      !shard &&
      `${setBy.earlyStop} needs minAccuracy, a baseline or another gate on the answers: that is the verdict which it settles.`,
    comparing && !options.baseline && !shard && `${comparing} needs a baseline. Set EVAL_BASELINE.`,
    stray !== undefined &&
      `${options.gateScorers?.includes(stray) ? setBy.gateScorers : setBy.minScore} names ${stray}, which is no scorer of ${task.name}. Its scorers: ${scorers.join(', ')}.`,
  ].find(Boolean);
  if (problem) throw new SetupError(problem, 'INVALID_OPTION');
}

/** Refuses a scorer that would skip every case, as a misspelt key of `byField` does. */
function checkScorersApply({ scorers }: BuiltTask, questions: Question[]): void {
  const idle = Object.keys(scorers).find((name) =>
    questions.every(({ given }) => scorers[name]?.appliesTo?.(given?.expected) === false),
  );
  if (idle !== undefined)
    throw new SetupError(
      `The scorer ${idle} applies to no question, as when no expected answer has that field. Check its name.`,
      'INVALID_DATA',
    );
}

function checkMustPass(questions: Question[], { options, setBy }: Settings): void {
  const unknown = (options.mustPass ?? []).filter(
    (name) => !questions.some((question) => isNamed(question, [name])),
  );
  if (unknown.length === 0) return;
  const domains = formatList([...new Set(questions.map(({ domain }) => domain))]);
  throw new SetupError(
    oneLine(
      `${setBy.mustPass} names ${formatList(unknown)}, which is no id or domain of the data. Its domains: ${domains}.`,
    ),
    'INVALID_OPTION',
  );
}

/** What the merge step needs of the options. Its machine may differ, so only the eval's own paths carry over. */
function listPortableOptions({ options, root }: Settings, own: OptionLayer): OptionLayer {
  const { outDir, out } = own;
  const gates = Object.fromEntries(GATES.map((name) => [name, options[name]]));
  const baseline = options.baseline && relative(root, options.baseline);
  return { ...gates, baseline, baseRef: own.baseRef, redact: options.redact, outDir, out };
}

/** Drops a message that has been said before, as happens with several models. */
function onceEach(notify: Notify): Notify {
  const said = new Set<string>();
  return (message) => {
    if (!said.has(message)) notify(message);
    said.add(message);
  };
}

/** Refuses all that can be refused before a request. */
export async function planEval(
  given: Task,
  base: Settings,
  {
    command,
    name,
    key,
    own,
    status,
  }: { command: Command; name: string; key?: string; own: OptionLayer; status: StatusLine },
): Promise<EvalPlan> {
  const { shard } = command;
  const notify = onceEach(status.notify);
  const models = chooseModels(base, notify);
  const settings = models.length > 1 ? base : models[0];
  const { options } = settings;
  const task = configureTask(given, options);
  checkGates(task, models[0], command);
  const variants = models.flatMap((model) =>
    planVariants(task, model, notify).map((variant) => ({ model, variant })),
  );
  if (models.length > 1 && countJudges(task) > 0 && !options.roleModels?.judge)
    notify('Each model judges its own answers. For a fair comparison, name one judge in roleModels.');
  const ledger = await openLedger(models);
  const dataset = await loadDataset(task, settings, status.notify);
  const selected = select(dataset, options, status.notify);
  for (const { variant, model } of variants) checkQuestions(variant, model, selected);
  if (models.length > 1 && hasSimulatedUser(selected) && !options.roleModels?.simulated_user)
    notify('Each model plays its own user. For a fair comparison, name one simulated_user in roleModels.');
  checkExpected(task, selected);
  checkScorersApply(task, dataset.questions);
  checkMustPass(dataset.questions, settings);
  const by = checkGroups(dataset.questions, options.by);
  const taskRecord = recordTask(task, selected);
  const questions = selected.map((question, position) => {
    return { question, position, content: hashJson(identifyQuestion(question)) };
  });
  const total = questions.length * options.repeats * variants.length;
  if (total > MAX_CASES) {
    throw new SetupError(
      `Questions, repeats, topologies and models make ${total} cases, over the limit of ${MAX_CASES}. Narrow the run.`,
    );
  }

  const earlyStop = stopsEarly(settings, Boolean(shard), notify);
  const asked = questions.filter(({ position }) => !shard || position % shard.count === shard.index - 1);
  const ordered = orderCases(asked, settings, earlyStop);
  const parts = nameParts(
    variants.map(({ variant, model }) => ({
      setup: recordSetup(variant, model, dataset.name, taskRecord),
      modelName: model.name,
      selected: 0,
      seconds: 0,
    })),
  );
  const shares = variants.map((share, index) => ({ ...share, part: parts[index] as VariantProgress }));
  const portable = listPortableOptions(settings, own);
  const header: EvalHeader = {
    format_version: BLOB_VERSION,
    name,
    key,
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
    demo: models[0].fallback,
    lastFailed: command.lastFailed,
    embedded: listModels(models).some((model) => model.modelId === LOCAL),
    parts,
  };
  const cases = shares.flatMap((share) => ordered.map((item) => ({ ...item, ...share })));
  return { command, settings, models, ledger, header, earlyStop, by, cases, leftOut: [] };
}

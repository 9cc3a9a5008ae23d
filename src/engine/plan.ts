import { basename, join, relative } from 'node:path';
import { createStatusLine } from '../../reporters/status-line.ts';
import type { StatusLine } from '../core/chat.ts';
import type { Question, Task } from '../core/task.ts';
import { GATES } from '../options/gates.ts';
import { type OptionLayer, resolveSettings, type Settings } from '../options/resolve.ts';
import { isRollingBaseline, readBaseline } from '../results/baseline.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { pathWithin } from '../util/paths.ts';
import { createRandom, shuffled } from '../util/random.ts';
import { oneLine } from '../util/text.ts';
import {
  type Context,
  EVAL_SUFFIX,
  HEADER_VERSION,
  type Header,
  type Part,
} from '../vitest/worker-protocol.ts';
import { loadDataset } from './data.ts';
import { chooseModel, type ModelSettings } from './model.ts';
import { select } from './select.ts';
import { planVariants, recordSetup, type Variant } from './variants.ts';

const MAX_CASES = 200_000;

export interface Case {
  plan: Variant;
  part: Part;
  question: Question;
  /** The question's place in the selection, and a hash of its content. */
  position: number;
  content: string;
  repeat: number;
}

interface Configured {
  title: string;
  context: Context;
  settings: ModelSettings;
  status: StatusLine;
  /** What `describeEval` itself was given. */
  own: OptionLayer;
}

/** An eval that has been checked and laid out, and has cost nothing yet. */
export interface Prepared extends Configured {
  earlyStop: boolean;
  header: Header;
  teams: { plan: Variant; cases: Case[] }[];
}

function checkGates({ options, setBy, fallback }: ModelSettings, { shard, blob }: Context): void {
  const gate = GATES.find((name) => name in setBy);
  if (gate && fallback) {
    throw new SetupError(
      `${setBy[gate]} is set, but no model is, and a gate never judges the demo. Set MODEL_ID and an endpoint, or MODEL_ID=local.`,
    );
  }
  if (gate && shard && !blob) {
    throw new SetupError(
      `${setBy[gate]} is set, but a shard is judged only when its blob is merged. Add --reporter=blob, then run vitest --merge-reports.`,
    );
  }
  if (options.fresh && options.resume) {
    throw new SetupError(`${setBy.fresh} starts over and ${setBy.resume} goes on. Set one of them.`);
  }
  if (options.earlyStop && options.minAccuracy === undefined) {
    throw new SetupError(`${setBy.earlyStop} needs minAccuracy: that is the verdict which it settles.`);
  }
  if (options.maxDrop !== undefined && !options.baseline && !shard) {
    throw new SetupError(`${setBy.maxDrop} needs a baseline to drop from. Set EVAL_BASELINE.`);
  }
}

function stopsEarly({ options }: ModelSettings, sharded: boolean, { notify }: StatusLine): boolean {
  const obstacle =
    (sharded && 'a shard') ||
    (options.baseline && 'a baseline') ||
    (options.minExtractionRate && 'minExtractionRate');
  if (options.earlyStop && obstacle)
    notify(`earlyStop cannot settle a run with ${obstacle}, so every question is asked.`);
  return options.earlyStop && !obstacle;
}

export function nameOf(root: string, file: string, ordinal: number): string {
  const stem = (pathWithin(root, file) ?? basename(file)).replace(EVAL_SUFFIX, '');
  return stem.replace(/^evals[/\\]/, '').replace(/[/\\]/g, '-') + (ordinal > 0 ? `-${ordinal + 1}` : '');
}

/** Whether `describeEval` itself chose where the files go. A wider choice is shared by all the command's evals. */
export function ownsDestination({ setBy }: Settings, own: OptionLayer): boolean {
  return (['outDir', 'out'] as const).every((name) => !setBy[name] || (setBy[name] === name && own[name]));
}

/** `results/latest` as it was when the command began, before any of its own evals moved it. */
function pinned(baseline: string | undefined, { root, latest }: Context): string | undefined {
  const path = baseline && pathWithin(join(root, 'results', 'latest'), baseline);
  return path === undefined || !latest ? baseline : join(latest, path);
}

/** What the merge step needs of the options. Its machine may differ, so only the eval file's own paths carry over. */
function carried({ options, root }: ModelSettings, { outDir, out }: OptionLayer): OptionLayer {
  const gates = Object.fromEntries(GATES.map((name) => [name, options[name]]));
  return {
    ...gates,
    baseline: options.baseline && relative(root, options.baseline),
    redact: options.redact,
    outDir,
    out,
  };
}

/** The part of the preparation that needs no waiting, and gives the suite its title. */
export function configureEval(own: OptionLayer, context: Context): Configured {
  const { root, flags, pluginOptions, columns } = context;
  const given = resolveSettings({ root, flags, code: [own, pluginOptions], restored: context.shadowed });
  const status = createStatusLine({ columns, quiet: given.options.quiet });
  const settings = chooseModel(given, status.notify);
  return { title: oneLine(basename(settings.options.data)), context, settings, status, own };
}

/** Refuses all that can be refused before a request. */
export async function prepareEval(
  task: Task,
  configured: Configured,
  { file, ordinal }: { file: string; ordinal: number },
): Promise<Prepared> {
  const { context, settings, status, own } = configured;
  const { root, shard } = context;
  const { options } = settings;
  const rolling = isRollingBaseline(options, root);
  const merged = carried(settings, own);
  options.baseline = pinned(options.baseline, context);
  checkGates(settings, context);
  const plans = planVariants(task, options, status.notify);
  const dataset = await loadDataset(task, settings, status.notify);
  const questions = select(dataset, options).map((question, position) => ({
    question,
    position,
    content: hashJson(question),
  }));
  const total = questions.length * options.repeats * plans.length;
  if (total > MAX_CASES) {
    throw new SetupError(
      `Questions, repeats and topologies make ${total} cases, over the limit of ${MAX_CASES}. Narrow the run.`,
    );
  }

  const earlyStop = stopsEarly(settings, Boolean(shard), status);
  const share = questions.filter(({ position }) => !shard || position % shard.count === shard.index - 1);
  const asked = share.flatMap((item) =>
    Array.from({ length: options.repeats }, (_, repeat) => ({ ...item, repeat })),
  );
  // Only a random order makes the first answers a fair sample.
  const ordered = earlyStop ? shuffled(asked, createRandom('early stop', options.seed)) : asked;

  const parts: Part[] = [];
  const teams: Prepared['teams'] = [];
  for (const plan of plans) {
    // Read now, since the run may be about to move that very file aside.
    const baseline =
      options.baseline && !shard
        ? await readBaseline(options.baseline, plan.topology.name, { rolling })
        : undefined;
    const part = { setup: recordSetup(plan, settings, dataset.name), baseline, selected: 0, seconds: 0 };
    parts.push(part);
    teams.push({ plan, cases: ordered.map((item) => ({ ...item, plan, part })) });
  }

  const header: Header = {
    format_version: HEADER_VERSION,
    name: nameOf(root, file, ordinal),
    fingerprint: hashJson([
      parts.map(({ setup }) => setup),
      questions.map(({ content }) => content),
      context.pattern,
      GATES.map((name) => merged[name]),
    ]),
    shard,
    options: merged,
    available: dataset.questions.length,
    skipped: dataset.skipped,
    demo: settings.fallback,
    parts,
  };
  return { ...configured, earlyStop, header, teams };
}

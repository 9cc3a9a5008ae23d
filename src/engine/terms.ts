import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Notify } from '../core/chat.ts';
import { GATES } from '../options/gates.ts';
import type { Options } from '../options/schema.ts';
import { isRollingBaseline, nameBaseline, readBaseline } from '../results/baseline.ts';
import type { Comparison } from '../results/comparison.ts';
import { namePart } from '../results/parts.ts';
import type { ComparisonSide } from '../results/sides.ts';
import {
  type EarlierRun,
  findSources,
  isOpen,
  isSameSetup,
  listRuns,
  type NewRun,
} from '../results/store/history.ts';
import { findLatestRun } from '../results/store/latest.ts';
import { latestPath } from '../results/store/layout.ts';
import { readManifest, resolveFromRun } from '../results/store/manifest.ts';
import type { RecordedTerms } from '../results/store/run-folder.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { pathWithin, shortPath } from '../util/paths.ts';
import { compareWithRef } from './base-ref.ts';
import type { EvalPlan } from './plan.ts';

type GateName = (typeof GATES)[number];

/** What a run is judged and written under. */
export interface Terms {
  gates: Partial<Pick<Options, GateName>>;
  /** The gates that variables or flags set. */
  byCommand: string[];
  redact: boolean;
  /** By the name of a part. */
  baselines: Map<string, ComparisonSide>;
  /** With `baseRef`, how each has changed since. */
  baselineChanges?: Map<string, Comparison | undefined>;
  /** Where they were read from, if `gates.baseline` is a path that each run takes over. */
  comparedWith?: string;
}

/**
 * The terms that the settings give, and those that the command of the run on screen set and this one does not. People
 * open the UI without those variables, and the run must not lose its verdict or gain its text for that.
 */
export function chooseTerms(
  { settings, header }: Pick<EvalPlan, 'settings' | 'header'>,
  shown?: EarlierRun,
): Terms {
  const { options, setBy } = settings;
  const terms: Terms = {
    gates: {},
    byCommand: [],
    redact: options.redact || Boolean(shown?.redact),
    baselines: new Map(),
  };
  for (const name of GATES) {
    // Code sets an option under its own name.
    const isSet = (setBy[name] ?? name) !== name;
    const isKept = !isSet && shown?.command_gates?.includes(name);
    const kept =
      name === 'baseline'
        ? shown && resolveFromRun(shown.folder, shown.baseline ?? '')
        : shown?.gates?.[name];
    const value = isKept ? kept : options[name];
    if (value !== undefined) Object.assign(terms.gates, { [name]: value });
    if (isSet || isKept) terms.byCommand.push(name);
  }
  terms.gates.baseline &&= nameBaseline(terms.gates.baseline, header.name);
  return terms;
}

/** The terms as `run.json` keeps them. */
export function recordTerms({ gates, baselines, byCommand, redact, comparedWith }: Terms): RecordedTerms {
  const outcomes = [...baselines.values()].map(({ questions }) => questions);
  return {
    gates: { ...gates, ...(gates.baseline && { baseline: hashJson(outcomes).slice(0, 16) }) },
    command_gates: byCommand,
    redact,
    baseline: gates.baseline,
    compared_with: comparedWith,
  };
}

/** A run that goes on from another is compared with the baseline that that one had, and never with that run itself. */
function followRolling(
  baseline: string,
  plan: Pick<EvalPlan, 'command'>,
  next: NewRun,
  shown?: EarlierRun,
): string {
  const runs = listRuns(next);
  const attempts = findSources(runs, next).filter((run) => run.trial === undefined && isSameSetup(run, next));
  const kept = (shown ? [shown] : attempts).find((run) => run.compared_with !== undefined);
  if (kept) return resolveFromRun(kept.folder, kept.compared_with ?? '');

  const inLatest = pathWithin(latestPath(next.root), baseline);
  const folder =
    shown?.folder ??
    (inLatest === undefined ? next.outDir : undefined) ??
    findLatestRun(plan.command.latest, next, inLatest !== undefined);
  const holder = folder && readManifest(folder);
  const path = folder && inLatest !== undefined ? join(folder, inLatest) : baseline;
  if (!holder || shown) return path;
  // While the last run is unfinished, use the baseline that it had.
  if (holder.compared_with !== undefined && (isOpen(holder, next) || holder.open_command))
    return resolveFromRun(folder, holder.compared_with);
  if (!attempts.some(({ id }) => id === holder.id || holder.took?.includes(id))) return path;
  throw new SetupError(
    `The baseline ${shortPath(baseline)} is an earlier attempt of this very run. Name the run to compare with.`,
  );
}

/** Adds the baseline of each part. It must be read before the run starts, which may move that very file aside. */
export async function readBaselines(
  terms: Terms,
  plan: Pick<EvalPlan, 'settings' | 'command' | 'header'>,
  { next, shown, notify }: { next: NewRun; shown?: EarlierRun; notify: Notify },
): Promise<Terms> {
  const { options, root, variables } = plan.settings;
  const { baseline } = terms.gates;
  if (!baseline || plan.header.shard) return terms;
  const rolling = isRollingBaseline({ ...options, baseline }, root);
  // Somebody has to make the first baseline, but in CI nobody is there to accept it.
  if (!rolling && !existsSync(baseline)) {
    const missing = `The baseline ${shortPath(baseline)} does not exist`;
    if (/^(?!0$|false$)./i.test(variables.CI ?? ''))
      throw new SetupError(
        `${missing}. Run the eval outside CI, then npx proctor accept, and commit that file.`,
        'INVALID_BASELINE',
      );
    notify(`${missing} yet, so this run cannot pass. It can become the baseline.`);
    return terms;
  }
  const path = rolling ? followRolling(baseline, plan, next, shown) : baseline;
  const baselines: Terms['baselines'] = new Map();
  const baselineChanges: Terms['baselineChanges'] = new Map();
  for (const part of plan.header.parts) {
    const side = await readBaseline(path, part, { rolling });
    baselines.set(namePart(part), side);
    if (options.baseRef && !rolling)
      baselineChanges.set(
        namePart(part),
        await compareWithRef({ root, ref: options.baseRef, path }, part, side),
      );
  }
  return { ...terms, baselines, baselineChanges, comparedWith: rolling ? path : undefined };
}

import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { GATES } from '../options/gates.ts';
import type { Settings } from '../options/resolve.ts';
import { JOURNAL, latestPath, listNewestFirst, PREVIOUS } from '../results/store/layout.ts';
import { type Manifest, readManifest } from '../results/store/manifest.ts';
import { hashJson } from '../util/hash.ts';
import { pathWithin } from '../util/paths.ts';
import type { EvalPlan } from './plan.ts';

// People open the UI without the variables that gated or redacted a run. The run must not lose its verdict, or gain
// its text, for that. So `run.json` keeps those terms.

type Gated = Pick<EvalPlan, 'settings' | 'baselines'>;

/** Code sets an option under its own name. */
function isSetByCommand({ setBy }: Settings, name: (typeof GATES)[number]): boolean {
  return (setBy[name] ?? name) !== name;
}

export function recordGates({
  settings,
  baselines,
}: Gated): Required<Pick<Manifest, 'gates' | 'command_gates'>> {
  const set = GATES.filter((name) => settings.options[name] !== undefined);
  const hashBaselines = (): string =>
    hashJson([...baselines.values()].map(({ questions }) => questions)).slice(0, 16);
  return {
    gates: Object.fromEntries(
      set.map((name) => [name, name === 'baseline' ? hashBaselines() : (settings.options[name] as number)]),
    ),
    command_gates: set.filter((name) => isSetByCommand(settings, name)),
  };
}

export function hasOtherGates(plan: Gated, folder: string): boolean {
  const { gates } = readManifest(folder) ?? {};
  return gates !== undefined && hashJson(gates) !== hashJson(recordGates(plan).gates);
}

/** Takes over what the command of the run in `folder` set, and this one does not. Gates in code are read from the code. */
export function adoptTerms(settings: Settings, folder: string): void {
  const { gates, command_gates = [], baseline = '', redact } = readManifest(folder) ?? {};
  // The first release did not record `redact`, which kept the journal elsewhere.
  settings.options.redact ||= redact ?? !existsSync(join(folder, JOURNAL));
  for (const name of GATES) {
    if (!command_gates.includes(name) || isSetByCommand(settings, name)) continue;
    Object.assign(settings.options, {
      [name]: name === 'baseline' ? resolve(folder, baseline) : gates?.[name],
    });
    settings.setBy[name] = `The run's ${name}`;
  }
}

/** `results/latest` or `outDir` may by now hold the very run in `folder`. Its baseline is the one that it had. */
export function keepOwnBaseline({ options, root }: Settings, folder: string): void {
  if (!options.baseline) return;
  const { baseline } = readManifest(folder) ?? {};
  if (pathWithin(latestPath(root), options.baseline) !== undefined)
    options.baseline = baseline === undefined ? undefined : resolve(folder, baseline);
  const inner = options.baseline && pathWithin(folder, options.baseline);
  if (inner === undefined || inner.split(sep)[0] === PREVIOUS) return;
  const displaced = listNewestFirst(join(folder, PREVIOUS)).find(readManifest);
  if (displaced) options.baseline = join(displaced, inner);
}

import { resolve } from 'node:path';
import type { Notify } from '../core/chat.ts';
import { findGate } from '../options/gates.ts';
import { RESULTS } from '../results/store/layout.ts';
import { readManifest } from '../results/store/manifest.ts';
import type { RunRequest } from '../results/store/run-folder.ts';
import { findShownRun, placeRerun } from '../results/store/watch.ts';
import { pathWithin } from '../util/paths.ts';
import { readBaselines } from './baselines.ts';
import type { EvalPlan } from './plan.ts';
import { describeRunRequest } from './run-request.ts';

/**
 * People open the UI without the variables that gated or redacted the run. Its files must not lose their verdict, or
 * gain their text, for that.
 */
function adoptTerms({ settings: { options }, command }: EvalPlan, folder: string): void {
  const { gates, baseline, redact = false } = readManifest(folder) ?? {};
  const own = baseline === undefined ? undefined : resolve(folder, baseline);
  const isLatest =
    options.baseline && pathWithin(resolve(command.root, RESULTS, 'latest'), options.baseline) !== undefined;
  options.redact ||= redact;
  if (!findGate({}, options)) Object.assign(options, gates, { baseline: own });
  // By now `results/latest` may lead to this very run.
  else if (isLatest && own) options.baseline = own;
}

/** Finds the run that watch mode is rerunning, completes `plan` from it, and says where the rerun goes. */
export async function prepareRerun(plan: EvalPlan, shared: boolean, notify: Notify): Promise<RunRequest> {
  const shown = findShownRun(describeRunRequest(plan, shared));
  if (shown) adoptTerms(plan, shown);
  plan.baselines = await readBaselines(plan.settings, plan.command, plan.header, notify);
  return placeRerun(describeRunRequest(plan, shared), shown);
}

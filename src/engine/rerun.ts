import type { Notify } from '../core/chat.ts';
import type { RunRequest } from '../results/store/run-folder.ts';
import { findShownRun, placeRerun } from '../results/store/watch.ts';
import { SetupError } from '../util/errors.ts';
import { shortPath } from '../util/paths.ts';
import { readBaselines } from './baselines.ts';
import type { EvalPlan } from './plan.ts';
import { describeRunRequest } from './run-request.ts';
import { adoptTerms, keepOwnBaseline } from './run-terms.ts';

/** Finds the run that watch mode is rerunning, completes `plan` from it, and says where the rerun goes. */
export async function prepareRerun(plan: EvalPlan, shared: boolean, notify: Notify): Promise<RunRequest> {
  const { settings, command, header } = plan;
  const shown = findShownRun(describeRunRequest(plan, shared));
  // After an edit that makes it another run, the one on screen still sets the terms.
  const source = shown ?? command.onScreen?.[header.name]?.[0];
  if (source) adoptTerms(settings, source);
  if (shown) keepOwnBaseline(settings, shown);
  const { baseline, out } = settings.options;
  if (shown && baseline && baseline === out)
    throw new SetupError(
      `The baseline ${shortPath(baseline)} now holds this very run. Name the run to compare with.`,
    );
  plan.baselines = await readBaselines(settings, command, header, notify);
  return placeRerun(describeRunRequest(plan, shared), shown);
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Notify } from '../core/chat.ts';
import type { Settings } from '../options/resolve.ts';
import { isRollingBaseline, readBaseline } from '../results/baseline.ts';
import { namePart } from '../results/parts.ts';
import { resolveLatestBaseline } from '../results/store/latest.ts';
import { latestPath } from '../results/store/layout.ts';
import { SetupError } from '../util/errors.ts';
import { pathWithin, shortPath } from '../util/paths.ts';
import type { Command, EvalHeader, EvalPlan } from './plan.ts';

/**
 * `results/latest` means the folder that it led to when the command began, before any of the command's own evals moved
 * it. `options.baseline` is set to that folder, so that later checks see the same one.
 */
export async function readBaselines(
  { options, root, variables }: Settings,
  { latest }: Command,
  { name, parts }: Pick<EvalHeader, 'name' | 'parts'>,
  notify: Notify,
): Promise<EvalPlan['baselines']> {
  const baselines: EvalPlan['baselines'] = new Map();
  if (!options.baseline || parts.length === 0) return baselines;
  const rolling = isRollingBaseline(options, root);
  const inLatest = pathWithin(latestPath(root), options.baseline);
  // Somebody has to make the first baseline, but in CI nobody is there to accept it.
  if (!rolling && !existsSync(options.baseline)) {
    const missing = `The baseline ${shortPath(options.baseline)} does not exist`;
    if (/^(?!0$|false$)./i.test(variables.CI ?? ''))
      throw new SetupError(
        `${missing}. Run the eval outside CI, then npx proctor accept, and commit that file.`,
        'INVALID_BASELINE',
      );
    notify(`${missing} yet, so this run cannot pass. It can become the baseline.`);
    return baselines;
  }
  if (latest && inLatest !== undefined)
    options.baseline = join(resolveLatestBaseline(latest, name), inLatest);
  for (const part of parts)
    baselines.set(namePart(part), await readBaseline(options.baseline, part, { rolling }));
  return baselines;
}

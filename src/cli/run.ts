import { SetupError } from '../core/errors.ts';
import { type Layer, resolveSettings } from '../options/resolve.ts';
import { OPTIONS, type OptionName } from '../options/schema.ts';

/** Without `--batch` these would do nothing, and a gate that does nothing must not exit 0. */
const BATCH_ONLY: OptionName[] = [
  'data',
  'split',
  'only',
  'offset',
  'limit',
  'repeats',
  'outDir',
  'out',
  'minAccuracy',
  'minExtractionRate',
  'minQuestions',
  'baseline',
  'maxDrop',
  'earlyStop',
];

export async function run(flags: Layer, { batch, ui }: { batch?: boolean; ui?: boolean }): Promise<number> {
  const settings = resolveSettings({ root: process.cwd(), flags });
  if (batch) return (await import('../vitest/start.ts')).startEvals(settings.root, flags, Boolean(ui));

  const misplaced = ui
    ? '--ui'
    : OPTIONS.find(({ name }) => BATCH_ONLY.includes(name) && name in flags)?.flag;
  if (misplaced)
    throw new SetupError(
      `${misplaced} needs --batch. Without it, proctor run answers one built-in question.`,
    );
  return (await import('./run-one.ts')).runOne(settings);
}

import { findGate } from '../options/gates.ts';
import { findOutDir, type OptionLayer, resolveSettings, type Settings } from '../options/resolve.ts';
import { OPTIONS, type OptionName } from '../options/schema.ts';
import { archiveOldPass } from '../results/store/run-folder.ts';
import { SetupError } from '../util/errors.ts';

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
  'resume',
  'minAccuracy',
  'minExtractionRate',
  'minQuestions',
  'baseline',
  'maxDrop',
  'earlyStop',
];

function readSettings(root: string, flags: OptionLayer, batch: boolean): Settings {
  try {
    return resolveSettings({ root, flags });
  } catch (error) {
    const outDir = batch && findOutDir(root, flags);
    if (outDir) archiveOldPass(outDir, console.error);
    throw error;
  }
}

export async function run(
  flags: OptionLayer,
  { batch = false, ui }: { batch?: boolean; ui?: boolean },
): Promise<number> {
  const settings = readSettings(process.cwd(), flags, batch);
  if (batch) return (await import('../vitest/start.ts')).startEvals(settings.root, flags, Boolean(ui));

  const misplaced = ui
    ? '--ui'
    : (OPTIONS.find(({ name }) => BATCH_ONLY.includes(name) && name in flags)?.flag ??
      findGate(settings.variables, {}));
  if (misplaced)
    throw new SetupError(
      `${misplaced} needs --batch. Without it, proctor run answers one built-in question.`,
    );
  return (await import('./run-one.ts')).runOne(settings);
}

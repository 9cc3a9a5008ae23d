import { formatCalibration } from '../../reporters/calibration.ts';
import { RESULTS_VERSION } from '../core/case-result.ts';
import { calibrateScorer } from '../results/calibration.ts';
import { readRunToLabel } from '../results/labelling.ts';
import { printable } from '../util/text.ts';
import { readLabels } from './labels-file.ts';

/** Holds a scorer against labels. It reports and never gates, so a poor judge is still exit code 0. */
export async function calibrate(
  path: string,
  labelsPath: string,
  { scorer, json, redact }: { scorer?: string; json?: boolean; redact?: boolean },
): Promise<number> {
  const { run, cases } = await readRunToLabel(path);
  const calibration = calibrateScorer(run, cases, await readLabels(labelsPath), scorer);
  if (redact)
    calibration.disagreements = calibration.disagreements.map(
      ({ output: _, explanation: __, ...rest }) => rest,
    );
  console.log(
    json
      ? printable(JSON.stringify({ format_version: RESULTS_VERSION, ...calibration }, null, 2))
      : formatCalibration(calibration),
  );
  return 0;
}

import { type Calibration, formatLeftOut } from '../src/results/calibration.ts';
import { formatInterval } from '../src/results/format-numbers.ts';
import { clip, excerpt, formatCount, formatPercent, oneLine, pluralize } from '../src/util/text.ts';
import { alignColumns, formatField } from './columns.ts';

const MAX_OUTPUT_LENGTH = 200;
const MAX_EXPLANATION_LENGTH = 600;

/** The disagreements come first, so that the figures stay on the screen. */
export function formatCalibration(calibration: Calibration): string {
  const { scorer, n, table, kappa, disagreements, corrected_accuracy, corrected_ci95 } = calibration;
  const listed = disagreements.map(({ id, repeat, verdict, label, output, explanation }) => [
    oneLine(`${id}${repeat > 0 ? `, repeat ${repeat}` : ''}: ${scorer} says ${verdict}, the label ${label}`),
    ...(output ? [`  output: ${oneLine(excerpt(output, MAX_OUTPUT_LENGTH))}`] : []),
    ...(explanation ? [`  reason: ${oneLine(clip(explanation, MAX_EXPLANATION_LENGTH))}`] : []),
  ]);
  const rows = Object.entries(table).map(([verdict, counts]) => ({
    '': oneLine(`${scorer} says ${verdict}`),
    'labelled pass': formatCount(counts.labelled_pass),
    'labelled fail': formatCount(counts.labelled_fail),
    'in the run': formatCount(counts.cases),
  }));
  const leftOut = formatLeftOut(calibration.left_out);
  const figures = [
    formatField('agreement', `${formatPercent(calibration.agreement)} of ${pluralize(n, 'label')}`),
    formatField('kappa', kappa?.toFixed(2) ?? 'none'),
    formatField('accuracy', formatPercent(calibration.accuracy)),
    formatField(
      'corrected',
      `${formatPercent(corrected_accuracy)}, 95% interval ${formatInterval(corrected_ci95)}`,
    ),
    ...(leftOut ? [formatField('left out', leftOut)] : []),
  ];
  return [...listed, alignColumns(rows), figures, calibration.notes.map(oneLine)]
    .map((lines) => lines.join('\n'))
    .join('\n\n')
    .trimEnd();
}

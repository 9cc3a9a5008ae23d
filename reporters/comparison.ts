import type { Comparison } from '../src/results/comparison.ts';
import { formatPoints, formatPValue, formatScore } from '../src/results/format-numbers.ts';
import { MEASURE_WORDS } from '../src/results/gate-baseline.ts';
import { MEASURES } from '../src/results/question-facts.ts';
import { formatList, formatPercent, oneLine, pluralize } from '../src/util/text.ts';

const UNCHECKED =
  'One run holds no question hashes, so a rewritten question would go unnoticed. Record that run again.';

const LOSSES = {
  wrong: 'wrong',
  unextracted: 'with no answer that could be read',
  truncated: 'cut short',
  refused: "refused by the provider's filter",
};

function formatOverlap({
  n_questions,
  n_shared,
  n_changed,
  n_overlap,
  added,
  repeats,
  repeats_before,
  copy_of,
}: Comparison): string {
  const notes = [
    added.length > 0 && `${added.length} not in the other run`,
    n_changed > 0 && `${n_changed} rewritten`,
    n_overlap < n_shared && `${n_shared - n_overlap} unasked or left out for errors`,
    repeats !== repeats_before && !copy_of && `${pluralize(repeats, 'repeat')} against ${repeats_before}`,
    copy_of && `this run replays run ${copy_of} of the baseline, and is compared with that alone`,
  ].filter(Boolean);
  return `Overlap: ${n_overlap} of ${pluralize(n_questions, 'question')}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}.`;
}

function formatScorers({ metrics = {}, difference: accuracyChange }: Comparison): string[] {
  const signed = (value: number): string => `${value > 0 ? '+' : ''}${formatScore(value)}`;
  return Object.entries(metrics)
    .filter(([, { difference }], index) => index > 0 || Math.abs(difference - accuracyChange) > 1e-9)
    .map(([name, { mean_before, mean_after, difference, difference_ci95, p_two_sided }]) => {
      const change = `${formatScore(mean_before)} → ${formatScore(mean_after)}, ${signed(difference)}`;
      return `Mean ${name}: ${change} (95% interval ${difference_ci95.map(signed).join(' to ')}, two-sided ${formatPValue(p_two_sided)}).`;
    });
}

/** What the lost questions became, unless all are plainly wrong. Each kind of miss has its own cure. */
function formatLosses({ lost, lost_as }: Comparison): string[] {
  if ((lost_as.wrong ?? 0) === lost.length) return [];
  const parts = Object.entries(LOSSES).flatMap(([status, words]) => {
    const count = lost_as[status as keyof typeof LOSSES];
    return count ? `${count} ${words}` : [];
  });
  return [`Of those lost: ${parts.join(', ')}.`];
}

function formatIds(label: string, ids: string[], most: number): string[] {
  return ids.length > 0 ? [`${label} ${ids.length}: ${formatList(ids, most)}`] : [];
}

function formatMeasures(comparison: Comparison): string[] {
  return MEASURES.flatMap((measure) => {
    const [before, after] = [comparison[`${measure}_before`], comparison[`${measure}_after`]];
    const [subject, format] = MEASURE_WORDS[measure];
    const show = (value: number | null): string => (value === null ? 'unknown' : format(value));
    return before === null && after === null ? [] : `${subject}: ${show(before)} → ${show(after)}.`;
  });
}

/** What was gained and given up, naming at most `most` ids of each kind. */
export function formatBaselineChange(comparison: Comparison, most = 20): string[] {
  const { name, difference, difference_ci95, lost, lost_flaky, won, setup_changes, n_overlap } = comparison;
  const change = `${formatPercent(comparison.accuracy_before)} → ${formatPercent(comparison.accuracy_after)}`;
  const flaky = new Set(lost_flaky);
  const steady = lost.filter((id) => !flaky.has(id));
  return [
    n_overlap === 0
      ? `Against ${name}: no question was answered in both runs.`
      : `Against ${name}: ${change}, ${formatPoints(difference)} points (95% interval ${difference_ci95.map(formatPoints).join(' to ')}).`,
    ...formatScorers(comparison),
    ...formatIds(
      comparison.repeats_before > 1 && !comparison.copy_of ? 'Lost, and steady before,' : 'Lost',
      steady,
      most,
    ),
    ...formatIds('Lost, but flaky before,', lost_flaky, most),
    ...formatLosses(comparison),
    ...formatIds('Won', won, most),
    ...formatIds('New', comparison.added, most),
    ...formatIds('Removed', comparison.removed, most),
    ...formatIds('Rewritten', comparison.rewritten, most),
    ...formatMeasures(comparison),
    `Set-up changes: ${setup_changes ? setup_changes.join('; ') || 'none' : 'unknown, as a predictions file alone records no set-up'}.`,
  ].map(oneLine);
}

/** A comparison as a few lines of plain text. */
export function formatComparison(comparison: Comparison, most = 8): string[] {
  const { detectable_drop, questions_checked, n_overlap } = comparison;
  const power =
    detectable_drop === null
      ? 'These are too few right answers for the test to detect any drop.'
      : `Smallest detectable drop: about ${(detectable_drop * 100).toFixed(1)} points (80% power).`;
  return [
    ...formatBaselineChange(comparison, most),
    formatOverlap(comparison),
    ...(questions_checked ? [] : [UNCHECKED]),
    ...(n_overlap > 0 ? [power] : []),
  ];
}

/** What the baseline itself has given up since `baseRef`. */
export function formatMovedBaseline({ baseline_change }: { baseline_change?: Comparison }): string[] {
  return baseline_change
    ? ['The baseline itself has changed, which no gate judges:', ...formatBaselineChange(baseline_change)]
    : [];
}

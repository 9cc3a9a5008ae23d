import type { Comparison } from '../src/results/comparison.ts';
import { formatDollars, formatPoints, formatPValue, formatScore } from '../src/results/format-numbers.ts';
import { formatCount, formatList, formatPercent, oneLine, pluralize } from '../src/util/text.ts';

const UNCHECKED =
  'An older run holds no question hashes, so a rewritten question would go unnoticed. Record that run again.';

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
  repeats,
  unpaired_repeats,
}: Comparison): string {
  const notes = [
    n_shared + n_changed < n_questions && `${n_questions - n_shared - n_changed} not in the other run`,
    n_changed > 0 && `${n_changed} rewritten`,
    n_overlap < n_shared && `${n_shared - n_overlap} left out for errors`,
    unpaired_repeats > 0 && `only the ${pluralize(repeats, 'repeat')} that both runs have`,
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

/** A lost answer line and a lost argument call for different cures. Nothing when all are plainly wrong. */
function formatLosses({ lost, lost_as }: Comparison): string[] {
  if ((lost_as.wrong ?? 0) === lost.length) return [];
  const parts = Object.entries(LOSSES).flatMap(([status, words]) => {
    const count = lost_as[status as keyof typeof LOSSES];
    return count ? `${count} ${words}` : [];
  });
  return [`Of those lost: ${parts.join(', ')}.`];
}

/** A comparison as a few lines of plain text, naming at most `most` of the ids that flipped each way. */
export function formatComparison(comparison: Comparison, most = 8): string[] {
  const {
    name,
    difference,
    difference_ci95,
    lost,
    won,
    detectable_drop,
    setup_changes,
    cost_before,
    cost_after,
  } = comparison;
  const { tokens_before, tokens_after } = comparison;
  if (comparison.n_overlap === 0) {
    return [oneLine(`Against ${name}: no question was answered in both runs.`), formatOverlap(comparison)];
  }
  const change = `${formatPercent(comparison.accuracy_before)} → ${formatPercent(comparison.accuracy_after)}`;
  return [
    `Against ${name}: ${change}, ${formatPoints(difference)} points (95% interval ${difference_ci95.map(formatPoints).join(' to ')}).`,
    ...formatScorers(comparison),
    ...(lost.length > 0 ? [`Lost ${lost.length}: ${formatList(lost, most)}`] : []),
    ...formatLosses(comparison),
    ...(won.length > 0 ? [`Won ${won.length}: ${formatList(won, most)}`] : []),
    ...(cost_before === null && cost_after === null
      ? []
      : [`Cost an answer: ${formatDollars(cost_before)} → ${formatDollars(cost_after)}.`]),
    ...(tokens_before && tokens_after
      ? [
          `Tokens an answer: ${formatCount(Math.round(tokens_before))} → ${formatCount(Math.round(tokens_after))}.`,
        ]
      : []),
    `Set-up changes: ${setup_changes ? setup_changes.join('; ') || 'none' : 'unknown, as a predictions file alone records no set-up'}.`,
    formatOverlap(comparison),
    ...(comparison.questions_checked ? [] : [UNCHECKED]),
    detectable_drop === null
      ? 'These are too few right answers for the test to detect any drop.'
      : `Smallest detectable drop: about ${(detectable_drop * 100).toFixed(1)} points (80% power).`,
  ].map(oneLine);
}

import { sumUsage } from '../src/core/chat.ts';
import {
  type Bundle,
  type CurvePoint,
  type Optimization,
  readArtifact,
  type Selection,
  type Test,
} from '../src/optimize/artifacts.ts';
import type { JobProgress, JobRequest } from '../src/optimize/protocol.ts';
import { curvePath } from '../src/optimize/search-log.ts';
import { diffPrompts } from '../src/optimize/selection.ts';
import { formatDollars, formatPoints, formatPValue, SIGNIFICANCE } from '../src/results/format-numbers.ts';
import type { Interval } from '../src/results/statistics.ts';
import { shortPath } from '../src/util/paths.ts';
import { formatList, formatPercent, pluralize } from '../src/util/text.ts';

const BAR = 30;
const CURVE_ROWS = 8;

/** Gives the ids of the questions that a text quotes. */
type Quotes = (text: string) => string[];

/** A diff as far as its first quotation, since question text stays out of terminals and their logs. */
function withoutQuotes(diff: string, quotes: Quotes, file: string): string {
  const lines = diff.trimEnd().split('\n');
  if (quotes(diff).length === 0) return lines.join('\n');
  // A quotation may span lines. Find the line on which the first one is complete, then go back to where it starts.
  const end = lines.findIndex(
    (_, index) => quotes(lines.slice(Math.max(0, index - 20), index + 1).join('\n')).length > 0,
  );
  const start = lines.findLastIndex(
    (_, index) => index <= end && quotes(lines.slice(index, end + 1).join('\n')).length > 0,
  );
  const shown = lines.slice(0, Math.max(2, start));
  return [
    ...shown,
    `(${pluralize(lines.length - shown.length, 'more line')}, with question text, in ${file})`,
  ].join('\n');
}

/** The incumbent's score where it changed, thinned to a few rows, and at the end. */
function formatCurve(curve: CurvePoint[], { budget, stop_reason }: Optimization): string[] {
  const changes = curve.filter((point, index) => point.best_score !== curve[index - 1]?.best_score);
  const every = Math.ceil(changes.length / CURVE_ROWS);
  const rows = [...changes.filter((_, index) => index % every === 0), ...curve.slice(-1)];
  const bars = [...new Set(rows)].map(({ rollouts, best_score }) => {
    const bar = '#'.repeat(Math.round(best_score * BAR)).padEnd(BAR, '.');
    return `${String(rollouts).padStart(6)}  ${bar}  ${formatPercent(best_score)}`;
  });
  return [
    ...(bars.length > 0
      ? ["Learning curve (rollouts spent, and the incumbent's score in the search):", ...bars]
      : []),
    `Search: ${budget.charged} of ${pluralize(budget.maximum, 'rollout')} spent (${stop_reason}).`,
  ];
}

function formatChange(before: number, after: number, interval: Interval): string {
  // Only the same prompts, which are scored once, have such an interval.
  if (interval[0] === interval[1]) return `${formatPercent(before)}, with the same prompts`;
  const spread = interval.map(formatPoints).join(' to ');
  return `${formatPercent(before)} → ${formatPercent(after)}, ${formatPoints(after - before)} points (95% paired interval ${spread})`;
}

function formatSelection(selection: Selection): string {
  const { baseline_validation_score: before, incumbent_validation_score: after, fallback_reason } = selection;
  const decision = fallback_reason
    ? `The seed prompts stay (${fallback_reason}).`
    : 'The new prompts are deployed.';
  return `Validation: ${formatChange(before, after, selection.validation_delta_ci95)}. ${decision}`;
}

/** Nothing when the test has no figures. */
function formatTest({ fallback_reason }: Selection, test: Test): string[] {
  const { baseline_mean: before, deployed_mean: after, delta_pp_ci95: interval, mcnemar_p: p } = test;
  if (before === null || after === null || interval === null || p === null) return [];
  const heading = `Test, on ${pluralize(test.example_ids.length, 'question')}`;
  if (fallback_reason) return [`${heading}: ${formatPercent(before)}. No gain: the prompts are unchanged.`];
  const significant = after > before ? 'A significant gain' : 'A significant loss';
  const verdict = p < SIGNIFICANCE ? significant : 'No significant gain';
  return [
    `${heading}: ${formatChange(before, after, [interval[0] / 100, interval[1] / 100])}. ${verdict} (McNemar ${formatPValue(p)}).`,
  ];
}

export function formatJobReport(
  { folder, variant, team, ownCode, ledger }: JobRequest,
  progress: JobProgress,
  quotes: Quotes,
): string[] {
  const { job, optimization, selection, test } = progress;
  const curve = formatCurve(
    readArtifact(curvePath(folder.search), 'learning_curve')?.points ?? [],
    optimization,
  );
  const searched = sumUsage(Object.values(optimization.usage)).cost_usd;
  const cost = `Cost: ${formatDollars(searched)} for the search. This command paid ${ledger.blind ? 'an unknown sum' : formatDollars(ledger.spent)} in all.`;
  if (!selection) return [...curve, cost];
  const topology =
    team.family === 'agent' || team.family === 'custom' ? '' : ` and EVAL_TOPOLOGY=${variant.topology.name}`;
  const diffs = diffPrompts(selection.seed_bundle, selection.deployed_bundle);
  return [
    ...diffs.map((diff) => `${withoutQuotes(diff, quotes, shortPath(folder.diff))}\n`),
    ...curve,
    formatSelection(selection),
    ...(test ? formatTest(selection, test) : []),
    cost,
    ...(job.nonconformities.length > 0 && !ownCode
      ? [`Not protocol-conformant: ${job.nonconformities.join(', ')}.`]
      : []),
    `To run the deployed prompts, set EVAL_PROMPTS=${shortPath(folder.prompts)}${topology}.`,
  ];
}

/** One line for each of a bundle's prompts that quotes a question. */
export function warnOfQuotes({ roles }: Bundle, quotes: Quotes, confidential: boolean): string[] {
  return Object.entries(roles).flatMap(([role, prompt]) => {
    const ids = formatList(quotes(prompt), 3);
    if (!ids) return [];
    return confidential
      ? `Warning: the new ${role} prompt quotes GPQA text (${ids}), which must not be published. Keep it and the job folder out of public places.`
      : `Warning: the new ${role} prompt quotes questions (${ids}). Publish it only if they may be published.`;
  });
}

import {
  formatDollars,
  formatInterval,
  formatScore,
  formatScoreInterval,
} from '../src/results/format-numbers.ts';
import { combineVerdicts } from '../src/results/gate.ts';
import type { Verdict } from '../src/results/gate-evidence.ts';
import { type Accuracy, listBreakdowns } from '../src/results/metrics.ts';
import { listFurtherMetrics, listModelNames, type Summary } from '../src/results/summary.ts';
import { formatCount, formatList, formatPercent, oneLine, pluralize } from '../src/util/text.ts';
import { formatComparison, formatMovedBaseline } from './comparison.ts';
import { formatScored, listReliability } from './figures.ts';
import {
  formatCost,
  formatUnmetered,
  hasAnswers,
  hasSeveralModels,
  isUnmetered,
  listDifferences,
  listServedWarnings,
  listTaskFacts,
  nameData,
  nameModels,
} from './phrases.ts';

const BADGES: Record<Verdict, string> = {
  fail: '❌ fail',
  inconclusive: '⚠️ inconclusive',
  pass: '✅ pass',
  ungated: '➖ ungated',
};

/** Keeps ids, domains and names from being read as markup. An underscore inside a word is none, and stays searchable. */
function escapeMarkdown(text: string): string {
  return oneLine(text).replace(/[\\`*[\]<>|~&$@#]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\S)|(?<=www)\./gi, '\\$&');
}

function formatRow(cells: (string | number)[]): string {
  return `| ${cells.join(' | ')} |`;
}

function formatSummaryRow(summary: Summary, difference: string[]): string {
  const { name, verdict, accuracy, partial, n, n_correct, by_status } = summary;
  return formatRow([
    escapeMarkdown(name),
    BADGES[verdict],
    hasAnswers(summary) ? `**${formatPercent(accuracy)}**${partial ? ' (partial)' : ''}` : '-',
    hasAnswers(summary) ? formatInterval(summary.accuracy_ci95) : '-',
    ...difference,
    `${n_correct}/${n}`,
    by_status.unextracted,
    by_status.truncated,
    by_status.refused,
    by_status.error,
    isUnmetered(summary) ? 'unknown' : formatCount(summary.total_tokens),
    escapeMarkdown(formatDollars(summary.cost_usd)),
  ]);
}

function formatGroups([key, groups]: [string, Record<string, Accuracy>]): string {
  return `By ${key}: ${formatList(Object.entries(groups).map(([name, { n, n_correct }]) => `${name} ${n_correct}/${n}`))}`;
}

function formatDetails(summary: Summary): string {
  const { reasons, baseline, by_domain, judge_usage, user_usage } = summary;
  const lines = [
    ...reasons,
    ...listServedWarnings(summary),
    ...(summary.paid_usd === summary.cost_usd ? [] : [`Cost: ${formatCost(summary)}.`]),
    ...(baseline ? formatComparison(baseline, 20) : []),
    ...listFurtherMetrics(summary).map(
      ([name, { mean, ci95, n }]) =>
        `Mean ${name}${formatScored(n, summary)}: ${formatScore(mean)} (95% interval ${formatScoreInterval(ci95)})`,
    ),
    ...listReliability(summary).map(([label, value]) => `${label}: ${value}`),
    formatGroups(['domain', by_domain]),
    ...listBreakdowns(summary).map(formatGroups),
    ...(summary.n_unmetered > 0 ? [formatUnmetered(summary.n_unmetered)] : []),
    ...(judge_usage ? [`The judge used ${pluralize(judge_usage.total_tokens, 'token')} more.`] : []),
    ...(user_usage ? [`The simulated user used ${pluralize(user_usage.total_tokens, 'token')} more.`] : []),
  ];
  const toList = (items: string[]): string => items.map((line) => `- ${escapeMarkdown(line)}`).join('\n');
  const [warning, ...moved] = formatMovedBaseline(summary);
  return warning ? `${toList(lines)}\n\n⚠️ **${warning}**\n\n${toList(moved)}` : toList(lines);
}

/** With several parts, those that need no attention are folded, which keeps it to one screen. */
function formatSection(summary: Summary): string {
  const open =
    summary.verdict === 'fail' || summary.verdict === 'inconclusive' || summary.baseline_change
      ? ' open'
      : '';
  const name = oneLine(summary.name).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<details${open}><summary>${name}: ${summary.verdict}</summary>\n\n${formatDetails(summary)}\n\n</details>`;
}

/** One run's models and topologies, for a CI job's summary page. It holds ids and domains, never question text. */
export function formatMarkdownSummary(summaries: Summary[]): string {
  const [first] = summaries;
  if (!first) return '';
  const { setup, demo, n_selected, n_available } = first;
  const facts = [
    hasSeveralModels(summaries)
      ? `${listModelNames(summaries).length} models`
      : `Model: ${escapeMarkdown(nameModels(setup))}${demo ? ' (the demo)' : ''}`,
    `${formatCount(n_selected)} of ${pluralize(n_available, 'question')}`,
    ...(setup.repeats > 1 ? [`${setup.repeats} repeats`] : []),
    ...listTaskFacts(setup).map(escapeMarkdown),
  ];
  const differences = summaries.length > 1 ? listDifferences(summaries) : [];
  const counts = ['Correct', 'No answer', 'Truncated', 'Refused', 'Errors', 'Tokens', 'Cost'];
  const figures = [
    'Accuracy',
    '95% interval',
    ...(differences.length > 0 ? ['Against the first'] : []),
    ...counts,
  ];
  const table = [
    formatRow([hasSeveralModels(summaries) ? 'Model' : 'Topology', 'Verdict', ...figures]),
    `|---|---|${'--:|'.repeat(figures.length)}`,
    ...summaries.map((summary, index) => formatSummaryRow(summary, differences.slice(index, index + 1))),
  ];
  const details = summaries.length === 1 ? [formatDetails(first)] : summaries.map(formatSection);
  const heading = `### ${escapeMarkdown(nameData(setup).join(' · '))}: ${BADGES[combineVerdicts(summaries)]}`;
  return `${[heading, facts.join(' · '), table.join('\n'), ...details].join('\n\n')}\n\n`;
}

import { sumCosts } from '../src/core/chat.ts';
import { formatDollars, formatInterval, formatScore } from '../src/results/format-numbers.ts';
import { listFurtherMetrics, type Summary } from '../src/results/summary.ts';
import { formatCount, formatPercent, oneLine } from '../src/util/text.ts';
import { alignColumns, formatField } from './columns.ts';
import { formatCost, hasAnswers, hasSeveralModels, listDifferences } from './phrases.ts';
import { formatDuration } from './progress.ts';

const hasRequests = (summary: Summary): boolean => summary.n_llm_calls > 0 || hasAnswers(summary);

/** A line for each model and topology of a run, and their total cost. */
export function formatComparisonTable(summaries: Summary[]): string[] {
  const optional = ({
    changed_between_repeats: changed,
    communication_parse_rate: parsed,
  }: Summary): Record<string, string> => ({
    ...(changed !== undefined && { changes: formatPercent(changed) }),
    ...(parsed !== undefined && { parsed: formatPercent(parsed) }),
  });
  const differences = listDifferences(summaries);
  const rows: Record<string, string>[] = summaries.map((summary, index) => ({
    [hasSeveralModels(summaries) ? 'model' : 'topology']: oneLine(summary.name),
    accuracy: hasAnswers(summary)
      ? formatPercent(summary.accuracy) + (summary.partial ? ' (partial)' : '')
      : '-',
    '95% interval': hasAnswers(summary) ? formatInterval(summary.accuracy_ci95) : '-',
    'against the first': differences[index] ?? '',
    ...Object.fromEntries(
      listFurtherMetrics(summary).map(([name, { mean }]) => [`mean ${oneLine(name)}`, formatScore(mean)]),
    ),
    errors: String(summary.n_errors),
    ...optional(summary),
    tokens: formatCount(summary.total_tokens),
    ...(summary.judge_usage && { 'judge tokens': formatCount(summary.judge_usage.total_tokens) }),
    ...(summary.user_usage && { 'user tokens': formatCount(summary.user_usage.total_tokens) }),
    cost: hasRequests(summary) ? formatDollars(summary.cost_usd) : '-',
    time: formatDuration(summary.total_s),
    verdict: summary.verdict,
  }));
  const total = (field: 'cost_usd' | 'paid_usd'): number | null =>
    sumCosts(summaries.filter(hasRequests).map((summary) => summary[field]));
  return [
    ...alignColumns(rows),
    '',
    formatField('cost', formatCost({ cost_usd: total('cost_usd'), paid_usd: total('paid_usd') })),
  ];
}

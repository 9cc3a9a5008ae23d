import type { Spending } from '../src/core/chat.ts';
import type { SetupRecord } from '../src/core/setup.ts';
import { formatDollars, formatInterval, formatScore } from '../src/results/format-numbers.ts';
import { type Accuracy, listBreakdowns } from '../src/results/metrics.ts';
import { reaches } from '../src/results/statistics.ts';
import { listFurtherMetrics, type Summary } from '../src/results/summary.ts';
import { formatCount, formatList, formatPercent, oneLine, pluralize } from '../src/util/text.ts';
import { formatCost, isUnmetered } from './labels.ts';
import { formatDuration } from './progress.ts';

type Figure = [label: string, value: string];

function formatGroups(groups: Record<string, Accuracy>): string {
  const parts = Object.entries(groups).map(
    ([name, { n, n_correct, accuracy }]) => `${name} ${formatPercent(accuracy)} (${n_correct}/${n})`,
  );
  return oneLine(formatList(parts, 6));
}

function formatUsage({
  prompt_tokens,
  cached_tokens,
  completion_tokens,
  reasoning_tokens,
  n_llm_calls,
}: Spending): string {
  const share = (count: number, kind: string): string =>
    count > 0 ? ` (${formatCount(count)} ${kind})` : '';
  return `${formatCount(prompt_tokens)} in${share(cached_tokens, 'cached')}, ${formatCount(completion_tokens)} out${share(reasoning_tokens, 'reasoning')}, ${pluralize(n_llm_calls, 'call')}`;
}

/** Says how few answers a mean is over, where its scorer skipped some. */
export function formatScored(scored: number, { n, n_errors }: Summary): string {
  return scored < n - n_errors ? ` of ${pluralize(scored, 'answer')}` : '';
}

function formatCostByRole({ usage_by_role }: Summary): string | false {
  const roles = Object.entries(usage_by_role);
  const costs = roles.map(([role, { cost_usd }]) => `${role} ${formatDollars(cost_usd)}`);
  return roles.length > 1 && roles.some(([, { cost_usd }]) => cost_usd) && oneLine(formatList(costs, 6));
}

/** The questions on which a scorer falls short of the pass score in some repeat. Errors and skips are no failures. */
export function listFailures(
  scores: Iterable<[id: string, repeats: (number | null)[]]>,
  setup: SetupRecord | null | undefined,
): string[] {
  const fails = (score: number | null): boolean => score !== null && !reaches(score, setup?.pass_score ?? 1);
  return [...scores].filter(([, repeats]) => repeats.some(fails)).map(([id]) => id);
}

/** As in `k=1 0.420, k=2 0.273`. Of a long list, the first few and the last. */
function formatByK(chances: number[], { n_errors }: Summary): string {
  const all = chances.map((chance, index) => `k=${index + 1} ${chance.toFixed(3)}`);
  const shown = all.filter((_, index) => index < 4 || index === all.length - 1);
  return `${shown.join(', ')}${n_errors > 0 ? ' (errors aside)' : ''}`;
}

/** With repeats, how steadily the questions are right. */
export function listReliability(summary: Summary): Figure[] {
  const { pass_all = [], pass_any = [], flaky = [] } = summary;
  if (pass_all.length < 2) return [];
  const figures: Figure[] = [
    ['pass^k', formatByK(pass_all, summary)],
    ['pass@k', formatByK(pass_any, summary)],
    ['flaky', oneLine(formatList(flaky, 5))],
  ];
  return figures.filter(([, value]) => value);
}

/** The figures of one model and topology, as the terminal and the Vitest UI list them. */
export function listFigures(summary: Summary, emphasize: (text: string) => string = String): Figure[] {
  const { n, n_correct, n_extracted, by_gold_position, judge_usage, user_usage } = summary;
  const { changed_between_repeats: changed, communication_parse_rate: parsed } = summary;
  const statuses = Object.entries(summary.by_status)
    .filter(([status, count]) => count > 0 || status !== 'refused')
    .map(([status, count]) => `${count} ${status}`);
  const accuracy = `${emphasize(summary.accuracy.toFixed(3))}  ${n_correct}/${n}, 95% interval ${formatInterval(summary.accuracy_ci95)}`;
  const tokens = `${formatUsage(summary)}, ${pluralize(summary.n_tool_calls, 'tool call')}`;
  const figures: [string, string | false | undefined][] = [
    ['accuracy', accuracy + (summary.partial ? ' (partial)' : '')],
    ['extracted_acc', `${summary.extracted_acc.toFixed(3)}  ${n_correct}/${n_extracted}`],
    ...listFurtherMetrics(summary).map(
      ([name, { mean, ci95, n: scored }]): Figure => [
        oneLine(name),
        `${formatScore(mean)}  mean${formatScored(scored, summary)}, 95% interval ${ci95.map((end) => formatScore(end)).join(' to ')}`,
      ],
    ),
    ['status', statuses.join(', ')],
    ['domains', formatGroups(summary.by_domain)],
    ...listBreakdowns(summary).map(([key, groups]): Figure => [oneLine(`by ${key}`), formatGroups(groups)]),
    ['gold position', by_gold_position && formatGroups(by_gold_position)],
    ['repeats', changed !== undefined && `the outcome changes on ${formatPercent(changed)} of questions`],
    ...listReliability(summary),
    ['reports', parsed !== undefined && `${formatPercent(parsed)} kept to ${summary.setup.communication}`],
    ['tokens', isUnmetered(summary) ? 'unknown' : tokens],
    ['judge', judge_usage && formatUsage(judge_usage)],
    ['simulated user', user_usage && formatUsage(user_usage)],
    ['cost', formatCost(summary)],
    ['by role', formatCostByRole(summary)],
    ['time', formatDuration(summary.total_s)],
  ];
  return figures.filter((figure): figure is Figure => typeof figure[1] === 'string');
}

import picocolors from 'picocolors';
import type { Rollout } from '../src/core/case-result.ts';
import { formatComparison, formatInterval } from '../src/results/format-numbers.ts';
import type { Accuracy } from '../src/results/metrics.ts';
import { sum } from '../src/results/statistics.ts';
import { shortPath } from '../src/results/store/layout.ts';
import type { RunFolder } from '../src/results/store/run-folder.ts';
import type { Summary } from '../src/results/summary.ts';
import { formatCount, formatList, formatPercent, oneLine, pluralize } from '../src/util/text.ts';
import { formatDuration } from './progress.ts';
import { alignColumns } from './table.ts';

const MOST_MISSES = 5;
const MOST_ERRORS = 3;
const VERDICT_COLORS = { pass: 'green', fail: 'red', inconclusive: 'yellow', ungated: 'cyan' } as const;

interface TeamResult {
  summary: Summary;
  rollouts: Rollout[];
}

/** One eval, judged. */
export interface Conclusion {
  teams: TeamResult[];
  run: RunFolder;
  /** False for a run that was only shown again. */
  written: boolean;
  /** The same command would start a new run. */
  over: boolean;
}

type Colors = ReturnType<typeof picocolors.createColors>;
type Line = string | false | undefined;

function formatField(label: string, value: string): string {
  return `${label.padEnd(15)}${value}`;
}

function formatGroups(groups: Record<string, Accuracy>): string {
  const parts = Object.entries(groups).map(
    ([name, { n, n_correct, accuracy }]) => `${name} ${formatPercent(accuracy)} (${n_correct}/${n})`,
  );
  return oneLine(formatList(parts, 6));
}

/** Ids and domains only: question text stays off the terminal, and so out of CI logs. */
function formatMisses({ rollouts }: TeamResult, colors: Colors): Line[] {
  const rows = rollouts
    .map(({ prediction }) => prediction)
    .filter(({ status }) => !['correct', 'refused', 'error'].includes(status));
  const lines = rows.slice(0, MOST_MISSES).map(({ id, domain, correct_letter, predicted_letter }) => {
    return `${colors.red('×')} ${oneLine(`${id} ${domain}`)}: expected ${correct_letter}, received ${predicted_letter ?? 'no letter'}`;
  });
  return [
    ...lines,
    rows.length > MOST_MISSES && colors.dim(`  and ${rows.length - MOST_MISSES} more`),
    rows.length > 0 && '',
  ];
}

function formatMetrics(team: TeamResult, colors: Colors): Line[] {
  const { summary } = team;
  const { n, n_correct, n_extracted, by_gold_position, changed_between_repeats, communication_parse_rate } =
    summary;
  const statuses = Object.entries(summary.by_status)
    .filter(([status, count]) => count > 0 || status !== 'refused')
    .map(([status, count]) => `${count} ${status}`);
  const [prompt, completion] = [summary.prompt_tokens, summary.completion_tokens].map(formatCount);
  const accuracy = `${colors.bold(summary.accuracy.toFixed(3))}  ${n_correct}/${n}, 95% interval ${formatInterval(summary.accuracy_ci95)}`;
  return [
    ...formatMisses(team, colors),
    formatField('accuracy', accuracy + (summary.partial ? ' (partial)' : '')),
    formatField('extracted_acc', `${summary.extracted_acc.toFixed(3)}  ${n_correct}/${n_extracted}`),
    formatField('status', statuses.join(', ')),
    formatField('domains', formatGroups(summary.by_domain)),
    by_gold_position && formatField('gold position', formatGroups(by_gold_position)),
    changed_between_repeats !== undefined &&
      formatField('repeats', `the outcome changes on ${formatPercent(changed_between_repeats)} of questions`),
    communication_parse_rate !== undefined &&
      formatField(
        'reports',
        `${formatPercent(communication_parse_rate)} kept to ${summary.setup.communication}`,
      ),
    formatField(
      'tokens',
      `${prompt} in, ${completion} out, ${pluralize(summary.n_llm_calls, 'call')}, ${pluralize(summary.n_tool_calls, 'tool call')}`,
    ),
    formatField('time', formatDuration(summary.total_s)),
  ];
}

function formatComparisonTable(teams: TeamResult[]): Line[] {
  const optional = ({
    changed_between_repeats: changed,
    communication_parse_rate: parsed,
  }: Summary): Record<string, string> => ({
    ...(changed !== undefined && { changes: formatPercent(changed) }),
    ...(parsed !== undefined && { parsed: formatPercent(parsed) }),
  });
  const rows: Record<string, string>[] = teams.map(({ summary }) => ({
    topology: summary.setup.topology,
    accuracy: formatPercent(summary.accuracy) + (summary.partial ? ' (partial)' : ''),
    '95% interval': formatInterval(summary.accuracy_ci95),
    errors: String(summary.n_errors),
    ...optional(summary),
    tokens: formatCount(summary.total_tokens),
    time: formatDuration(summary.total_s),
    verdict: summary.verdict,
  }));
  return alignColumns(rows);
}

function formatNotes({ teams, over }: Conclusion, colors: Colors): Line[] {
  const summaries = teams.map(({ summary }) => summary);
  const total = (name: keyof Summary): number => sum(summaries.map((summary) => Number(summary[name])));
  const replies = (name: keyof Summary, rest: string): Line =>
    total(name) > 0 && `${pluralize(total(name), 'reply', 'replies')} ${rest}`;
  const { setup, n_skipped } = summaries[0] as Summary;
  const failures = teams.flatMap(({ rollouts }) => rollouts).filter(({ prediction }) => prediction.error);
  const refused = teams.flatMap(({ rollouts }) =>
    rollouts.flatMap(({ prediction: { id, status } }) => (status === 'refused' ? [id] : [])),
  );
  const causes = [...new Set(failures.map(({ prediction, tally }) => tally.fatal ?? prediction.error ?? ''))];
  return [
    n_skipped > 0 && `${pluralize(n_skipped, 'row')} of the data skipped for a missing option.`,
    refused.length > 0 &&
      oneLine(
        `The provider's filter refused ${pluralize(refused.length, 'row')}, counted as not right: ${formatList([...new Set(refused)], 5)}.`,
      ),
    replies('n_resumed', 'reused from the earlier attempt.'),
    replies(
      'n_cached',
      `from the cache (${total('n_cached')} hits in ${pluralize(total('n_llm_calls'), 'call')}).`,
    ),
    replies('n_cut_replies', `hit the token cap. Raise maxTokens (now ${setup.max_tokens}) for longer ones.`),
    replies('n_without_usage', 'came without token counts, so the totals are low.'),
    replies('n_lenient_differs', 'would be read differently by lenient extraction.'),
    ...new Set(
      summaries.flatMap(({ adaptations }) =>
        adaptations.map((adaptation) => `Adapted: ${oneLine(adaptation)}`),
      ),
    ),
    ...causes.slice(0, MOST_ERRORS).map((cause) => colors.yellow(oneLine(cause))),
    failures.length > 0 &&
      `${pluralize(failures.length, 'row')} ended in an error. ${over ? 'EVAL_RESUME=1' : 'The same command'} retries only those.`,
  ];
}

function formatVerdicts(teams: TeamResult[], colors: Colors): Line[] {
  const several = teams.length > 1;
  return teams.flatMap(({ summary: { verdict, reasons, baseline, setup } }) => {
    // The table has the verdicts. One without a gate needs no reason.
    if (several && verdict === 'ungated') return [];
    const badge = colors.bold(colors[VERDICT_COLORS[verdict]](verdict.toUpperCase().padEnd(14)));
    const [first, ...rest] = reasons.map(oneLine);
    const comparison = baseline ? formatComparison(baseline, several ? 3 : 8) : [];
    return [
      `${badge} ${several ? `${setup.topology}: ` : ''}${first}`,
      ...[...rest, ...comparison.slice(0, several && verdict === 'pass' ? 1 : undefined)].map((line) =>
        formatField('', line),
      ),
    ];
  });
}

/** The one screen that ends a run. */
export function formatTerminalSummary(conclusion: Conclusion, inTerminal: boolean): string {
  const {
    teams,
    run: { folder, out },
    written,
  } = conclusion;
  const colors = picocolors.createColors(inTerminal && picocolors.isColorSupported);
  const [first] = teams;
  if (!first) return '';
  const rollouts = teams.flatMap((team) => team.rollouts);
  const fatal = rollouts.find(({ tally }) => tally.fatal)?.tally.fatal;
  // With no answer at all there are no figures worth showing, only the cause.
  if (fatal && rollouts.every(({ prediction }) => prediction.error))
    return `\n${colors.red(oneLine(fatal))}\n`;

  const { setup, n_selected, n_available, shard } = first.summary;
  const heading = [
    setup.data,
    teams.length === 1 && setup.topology,
    setup.model,
    `${n_selected} of ${pluralize(n_available, 'question')}`,
    setup.repeats > 1 && `${setup.repeats} repeats`,
    shard && `shard ${shard}`,
  ];
  const lines = [
    '',
    colors.bold(oneLine(heading.filter(Boolean).join(' · '))),
    '',
    ...(teams.length === 1 ? formatMetrics(first, colors) : [...formatComparisonTable(teams), '']),
    formatField(
      written ? 'results' : 'shown from',
      [folder, ...(out && written ? [out] : [])].map(shortPath).join(', '),
    ),
    ...formatNotes(conclusion, colors),
    '',
    ...formatVerdicts(teams, colors),
  ];
  return `${lines
    .filter((line) => typeof line === 'string')
    .map((line) => line && ` ${line}`)
    .join('\n')
    .trimEnd()}\n\n`;
}

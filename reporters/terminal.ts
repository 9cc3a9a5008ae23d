import picocolors from 'picocolors';
import type { Rollout } from '../src/core/record.ts';
import { counted, grouped, listed, oneLine, percent } from '../src/core/text.ts';
import type { Accuracy } from '../src/results/figures.ts';
import { sum } from '../src/results/statistics.ts';
import { shortPath } from '../src/results/store/layout.ts';
import type { RunFolder } from '../src/results/store/run-folder.ts';
import type { Summary } from '../src/results/summary.ts';
import { comparisonLines, range } from '../src/results/wording.ts';
import { duration } from './progress.ts';
import { aligned } from './table.ts';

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

function field(label: string, value: string): string {
  return `${label.padEnd(15)}${value}`;
}

function fractions(groups: Record<string, Accuracy>): string {
  const parts = Object.entries(groups).map(
    ([name, { n, n_correct, accuracy }]) => `${name} ${percent(accuracy)} (${n_correct}/${n})`,
  );
  return oneLine(listed(parts, 6));
}

/** Ids and domains only: question text stays off the terminal, and so out of CI logs. */
function misses({ rollouts }: TeamResult, colors: Colors): Line[] {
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

function figures(team: TeamResult, colors: Colors): Line[] {
  const { summary } = team;
  const { n, n_correct, n_extracted, by_gold_position, changed_between_repeats, communication_parse_rate } =
    summary;
  const statuses = Object.entries(summary.by_status)
    .filter(([status, count]) => count > 0 || status !== 'refused')
    .map(([status, count]) => `${count} ${status}`);
  const [prompt, completion] = [summary.prompt_tokens, summary.completion_tokens].map(grouped);
  const accuracy = `${colors.bold(summary.accuracy.toFixed(3))}  ${n_correct}/${n}, 95% interval ${range(summary.accuracy_ci95)}`;
  return [
    ...misses(team, colors),
    field('accuracy', accuracy + (summary.partial ? ' (partial)' : '')),
    field('extracted_acc', `${summary.extracted_acc.toFixed(3)}  ${n_correct}/${n_extracted}`),
    field('status', statuses.join(', ')),
    field('domains', fractions(summary.by_domain)),
    by_gold_position && field('gold position', fractions(by_gold_position)),
    changed_between_repeats !== undefined &&
      field('repeats', `the outcome changes on ${percent(changed_between_repeats)} of questions`),
    communication_parse_rate !== undefined &&
      field('reports', `${percent(communication_parse_rate)} kept to ${summary.setup.communication}`),
    field(
      'tokens',
      `${prompt} in, ${completion} out, ${counted(summary.n_llm_calls, 'call')}, ${counted(summary.n_tool_calls, 'tool call')}`,
    ),
    field('time', duration(summary.total_s)),
  ];
}

function table(teams: TeamResult[]): Line[] {
  const optional = ({
    changed_between_repeats: changed,
    communication_parse_rate: parsed,
  }: Summary): Record<string, string> => ({
    ...(changed !== undefined && { changes: percent(changed) }),
    ...(parsed !== undefined && { parsed: percent(parsed) }),
  });
  const rows: Record<string, string>[] = teams.map(({ summary }) => ({
    topology: summary.setup.topology,
    accuracy: percent(summary.accuracy) + (summary.partial ? ' (partial)' : ''),
    '95% interval': range(summary.accuracy_ci95),
    errors: String(summary.n_errors),
    ...optional(summary),
    tokens: grouped(summary.total_tokens),
    time: duration(summary.total_s),
    verdict: summary.verdict,
  }));
  return aligned(rows);
}

function notes({ teams, over }: Conclusion, colors: Colors): Line[] {
  const summaries = teams.map(({ summary }) => summary);
  const total = (name: keyof Summary): number => sum(summaries.map((summary) => Number(summary[name])));
  const replies = (name: keyof Summary, rest: string): Line =>
    total(name) > 0 && `${counted(total(name), 'reply', 'replies')} ${rest}`;
  const { setup, n_skipped } = summaries[0] as Summary;
  const failures = teams.flatMap(({ rollouts }) => rollouts).filter(({ prediction }) => prediction.error);
  const refused = teams.flatMap(({ rollouts }) =>
    rollouts.flatMap(({ prediction: { id, status } }) => (status === 'refused' ? [id] : [])),
  );
  const causes = [...new Set(failures.map(({ prediction, tally }) => tally.fatal ?? prediction.error ?? ''))];
  return [
    n_skipped > 0 && `${counted(n_skipped, 'row')} of the data skipped for a missing option.`,
    refused.length > 0 &&
      oneLine(
        `The provider's filter refused ${counted(refused.length, 'row')}, counted as not right: ${listed([...new Set(refused)], 5)}.`,
      ),
    replies('n_resumed', 'reused from the earlier attempt.'),
    replies(
      'n_cached',
      `from the cache (${total('n_cached')} hits in ${counted(total('n_llm_calls'), 'call')}).`,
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
      `${counted(failures.length, 'row')} ended in an error. ${over ? 'EVAL_RESUME=1' : 'The same command'} retries only those.`,
  ];
}

function verdicts(teams: TeamResult[], colors: Colors): Line[] {
  const several = teams.length > 1;
  return teams.flatMap(({ summary: { verdict, reasons, baseline, setup } }) => {
    // The table has the verdicts. One without a gate needs no reason.
    if (several && verdict === 'ungated') return [];
    const badge = colors.bold(colors[VERDICT_COLORS[verdict]](verdict.toUpperCase().padEnd(14)));
    const [first, ...rest] = reasons.map(oneLine);
    const comparison = baseline ? comparisonLines(baseline, several ? 3 : 8) : [];
    return [
      `${badge} ${several ? `${setup.topology}: ` : ''}${first}`,
      ...[...rest, ...comparison.slice(0, several && verdict === 'pass' ? 1 : undefined)].map((line) =>
        field('', line),
      ),
    ];
  });
}

/** The one screen that ends a run. */
export function terminalSummary(conclusion: Conclusion, inTerminal: boolean): string {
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
    `${n_selected} of ${counted(n_available, 'question')}`,
    setup.repeats > 1 && `${setup.repeats} repeats`,
    shard && `shard ${shard}`,
  ];
  const lines = [
    '',
    colors.bold(oneLine(heading.filter(Boolean).join(' · '))),
    '',
    ...(teams.length === 1 ? figures(first, colors) : [...table(teams), '']),
    field(
      written ? 'results' : 'shown from',
      [folder, ...(out && written ? [out] : [])].map(shortPath).join(', '),
    ),
    ...notes(conclusion, colors),
    '',
    ...verdicts(teams, colors),
  ];
  return `${lines
    .filter((line) => typeof line === 'string')
    .map((line) => line && ` ${line}`)
    .join('\n')
    .trimEnd()}\n\n`;
}

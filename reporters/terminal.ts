import { appendFileSync } from 'node:fs';
import picocolors from 'picocolors';
import type { FinishedRun } from '../src/engine/finish.ts';
import { formatDemoNotice } from '../src/engine/model.ts';
import { readVariables } from '../src/options/environment.ts';
import { sum } from '../src/results/statistics.ts';
import type { Summary } from '../src/results/summary.ts';
import { shortPath } from '../src/util/paths.ts';
import { formatCount, formatList, oneLine, pluralize } from '../src/util/text.ts';
import { formatField } from './columns.ts';
import { formatComparison, formatMovedBaseline } from './comparison.ts';
import { listFigures } from './figures.ts';
import { formatMarkdownSummary } from './markdown.ts';
import { formatAnswers } from './outcome.ts';
import {
  formatUnmetered,
  hasAnswers,
  hasSeveralModels,
  listServedWarnings,
  listTaskFacts,
  nameData,
  nameModels,
} from './phrases.ts';
import { getTerminalColumns } from './progress.ts';
import { formatComparisonTable } from './summary-table.ts';

const VERDICT_COLORS = { pass: 'green', fail: 'red', inconclusive: 'yellow', ungated: 'cyan' } as const;

type Colors = ReturnType<typeof picocolors.createColors>;
type Line = string | false | undefined;

/** Ids, domains and answers only: question text stays off the terminal, and so out of CI logs. */
function formatMisses({ misses }: FinishedRun, { by_status, setup }: Summary, colors: Colors): Line[] {
  const more = by_status.wrong + by_status.unextracted + by_status.truncated - misses.length;
  const lines = misses.map((miss) => {
    const { expected, received } = formatAnswers(miss);
    return `${colors.red('×')} ${oneLine(`${miss.id} ${miss.domain}${setup.repeats > 1 ? ` repeat ${miss.repeat}` : ''}: expected ${expected}, received ${received}${miss.failed ? `; failed: ${miss.failed.join(', ')}` : ''}`)}`;
  });
  return [...lines, more > 0 && colors.dim(`  and ${more} more`), lines.length > 0 && ''];
}

function formatNotes(
  { summaries, run, over, causes, difference, watching }: FinishedRun,
  colors: Colors,
): Line[] {
  const total = (name: keyof Summary): number => sum(summaries.map((summary) => Number(summary[name])));
  const replies = (name: keyof Summary, rest: string): Line =>
    total(name) > 0 && `${pluralize(total(name), 'reply', 'replies')} ${rest}`;
  const { setup, n_skipped } = summaries[0] as Summary;
  const refused = summaries.flatMap(({ scores }) =>
    Object.entries(scores).flatMap(([id, statuses]) =>
      statuses.filter((status) => status === 'refused').map(() => id),
    ),
  );
  return [
    n_skipped > 0 &&
      `${pluralize(n_skipped, 'row')} of the data skipped, for a missing option or for answers that disagree.`,
    refused.length > 0 &&
      oneLine(
        `The provider's filter refused ${pluralize(refused.length, 'row')}, counted as not right: ${formatList([...new Set(refused)], 5)}.`,
      ),
    replies(
      'n_resumed',
      run.resumes ? 'reused from the earlier attempt.' : 'reused for an identical request.',
    ),
    total('n_paid_twice') > 0 &&
      colors.yellow(
        oneLine(
          `${pluralize(total('n_paid_twice'), 'reply was', 'replies were')} paid for twice, since requests have changed. The first differs for ${difference}. An edited prompt or rubric does that, and so does a clock, a random id or a tool's new result.`,
        ),
      ),
    replies(
      'n_cached',
      `from the cache (${total('n_cached')} hits in ${pluralize(total('n_llm_calls') + sum(summaries.map(({ judge_usage, user_usage }) => (judge_usage?.n_llm_calls ?? 0) + (user_usage?.n_llm_calls ?? 0))), 'call')}).`,
    ),
    replies(
      'n_cut_replies',
      `hit the token cap.${setup.agent ? '' : ` Raise maxTokens (now ${setup.max_tokens}) for longer ones.`}`,
    ),
    total('n_unmetered') > 0 && formatUnmetered(total('n_unmetered')),
    replies('n_malformed_calls', 'held a tool call that the server could not parse.'),
    total('n_uncounted_requests') > 0 &&
      `${pluralize(total('n_uncounted_requests'), 'request')} went to a model by an API or a client that we cannot read, so the tokens are low and the cost is unknown. Give a client on node:http, or with a dispatcher of its own, the export evalFetch.`,
    replies('n_without_usage', 'came without token counts, so the totals are low.'),
    replies('n_lenient_differs', 'would be read differently by lenient extraction.'),
    ...new Set(
      summaries.flatMap(({ adaptations }) =>
        adaptations.map((adaptation) => `Adapted: ${oneLine(adaptation)}`),
      ),
    ),
    ...[...new Set(summaries.flatMap(listServedWarnings))].map((warning) => colors.yellow(oneLine(warning))),
    ...causes.map((cause) => colors.yellow(oneLine(cause))),
    total('n_errors') > 0 &&
      `${pluralize(total('n_errors'), 'row')} ended in an error. ${watching ? 'A rerun' : over ? 'EVAL_RESUME=1' : 'The same command'} retries only those.`,
  ];
}

function formatVerdicts(summaries: Summary[], colors: Colors): Line[] {
  const several = summaries.length > 1;
  return summaries.flatMap(({ verdict, reasons, baseline, baseline_change, name }) => {
    // The table has the verdicts. One without a gate needs no reason.
    if (several && verdict === 'ungated') return [];
    const badge = colors.bold(colors[VERDICT_COLORS[verdict]](verdict.toUpperCase().padEnd(14)));
    const [first, ...rest] = reasons.map(oneLine);
    const comparison = baseline ? formatComparison(baseline, several ? 3 : 8) : [];
    return [
      `${badge} ${several ? `${oneLine(name)}: ` : ''}${first}`,
      ...[...rest, ...comparison.slice(0, several && verdict === 'pass' ? 1 : undefined)].map((line) =>
        formatField('', line),
      ),
      ...formatMovedBaseline({ baseline_change }).map((line) => formatField('', colors.yellow(line))),
    ];
  });
}

/** The one screen that ends a run. */
function formatRun(finished: FinishedRun, first: Summary, colors: Colors): string {
  const { summaries, run, written, fatal } = finished;
  // With no answer at all there are no figures worth showing, only the cause.
  if (fatal && !summaries.some(hasAnswers)) return `\n${colors.red(oneLine(fatal))}\n`;

  const { setup, n_selected, n_available, shard } = first;
  const alone = summaries.length === 1;
  const heading = [
    run.isTrial && 'Trial',
    ...nameData(setup),
    summaries.every((other) => other.setup.topology === setup.topology) && setup.topology,
    !hasSeveralModels(summaries) && nameModels(setup),
    `${formatCount(n_selected)} of ${pluralize(n_available, 'question')}`,
    setup.repeats > 1 && `${setup.repeats} repeats`,
    shard && `shard ${shard}`,
    ...listTaskFacts(setup),
  ];
  const paths = [run.folder, ...(run.out && written ? [run.out] : [])];
  const lines = [
    '',
    colors.bold(oneLine(heading.filter(Boolean).join(' · '))),
    '',
    ...(alone
      ? [
          ...formatMisses(finished, first, colors),
          ...listFigures(first, colors.bold).map((figure) => formatField(...figure)),
        ]
      : formatComparisonTable(summaries)),
    formatField(written ? 'results' : 'shown from', paths.map(shortPath).join(', ')),
    ...formatNotes(finished, colors),
    '',
    ...formatVerdicts(summaries, colors),
  ];
  const indented = lines.filter((line) => typeof line === 'string').map((line) => line && ` ${line}`);
  return `${indented.join('\n').trimEnd()}\n\n`;
}

/** Prints a run's summary to stderr, and adds it to a GitHub job's summary page. */
export function printRun(finished: FinishedRun, root: string): void {
  const [first] = finished.summaries;
  if (!first) return;
  const colors = picocolors.createColors(Boolean(getTerminalColumns()) && picocolors.isColorSupported);
  process.stderr.write(formatRun(finished, first, colors));
  if (first.demo)
    process.stderr.write(`${formatDemoNotice(`the ${first.setup.data} questions`, first.setup.task)}\n`);
  const stepSummary = readVariables(root).GITHUB_STEP_SUMMARY;
  if (stepSummary && !first.shard) appendFileSync(stepSummary, formatMarkdownSummary(finished.summaries));
}

import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type CaseResult, countRequests } from '../core/case-result.ts';
import type { Settings } from '../options/resolve.ts';
import { namePart } from '../results/parts.ts';
import { archiveResults, resultPaths } from '../results/store/layout.ts';
import { updateManifest } from '../results/store/manifest.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { listModelNames, type Summary, summarize } from '../results/summary.ts';
import { FILES, type ResultWriter } from '../results/write.ts';
import type { EvalPlan } from './plan.ts';

const MAX_MISSES = 5;
const MAX_CAUSES = 3;

/** One eval, judged. It holds no question text. */
export interface FinishedRun {
  /** One for each model and topology. */
  summaries: Summary[];
  run: RunFolder;
  /** False for a run that was only shown again. */
  written: boolean;
  /** The same command would start a new run. */
  over: boolean;
  /** The first few answers that were not right, and the first few causes of errors. */
  misses: CaseResult[];
  causes: string[];
  /** Dollars that the command has paid, with this eval. */
  spent: number | undefined;
  /** The error that ended the run, if one did. */
  fatal: string | undefined;
}

/** A run that is only being looked at keeps its files, unless an edit made it ask something new. */
function shouldWrite({ state }: RunFolder, rows: CaseResult[]): boolean {
  if (state !== 'shown') return state !== 'excerpt';
  return rows.some((row) => countRequests(row) > (row.tally?.resumed ?? 0));
}

/** A verdict ends a run, whatever its errors. Without one, a run is over only when nothing is left to ask. */
function isOver(summaries: Summary[]): boolean {
  if (summaries.some(({ partial, stopped_early }) => partial && !stopped_early)) return false;
  return (
    summaries.some(({ verdict }) => verdict === 'fail') ||
    summaries.every(({ verdict, n_errors }) => verdict === 'pass' || n_errors === 0)
  );
}

/** Null outside a repository, and without git. */
function readCommit(cwd: string): string | null {
  try {
    return execFileSync('git', ['rev-parse', 'HEAD'], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    return null;
  }
}

/** One model's failure is no verdict on another. */
function splitByModel(summaries: Summary[]): Summary[][] {
  return listModelNames(summaries).map((name) => summaries.filter(({ model_name }) => model_name === name));
}

function writeFiles(run: RunFolder, writer: ResultWriter, summaries: Summary[]): void {
  updateManifest(run, { finished: false });
  archiveResults(run);
  for (const summary of summaries) {
    const paths = resultPaths(run, summary.name);
    writer.write(paths, summary);
    if (paths.predictions && run.named)
      copyFileSync(paths.predictions, join(paths.folder, FILES.predictions));
  }
}

/** Judges the cases that `writer` holds, writes the run's files, and closes the writer. */
export function finishRun(
  {
    header,
    baselines,
    settings,
    command,
  }: Pick<EvalPlan, 'header' | 'baselines' | 'command'> & { settings: Settings },
  run: RunFolder,
  writer: ResultWriter,
): FinishedRun {
  const { available, skipped, demo: fallback } = header;
  const shard = header.shard && `${header.shard.index}/${header.shard.count}`;
  const commit = readCommit(command.root);
  const parts = header.parts
    .filter(({ selected }) => selected > 0)
    .map((part) => ({
      ...part,
      available,
      skipped,
      fallback,
      shard,
      rows: writer.listResults(namePart(part)),
      commit,
    }));
  const { baseline } = settings.options;
  const accept = `npx proctor accept ${relative(command.root, run.folder)}`;
  const lackingBaseline =
    baseline && baselines.size === 0
      ? `The baseline ${relative(command.root, baseline)} does not exist yet. To make this run the baseline: ${accept}`
      : undefined;
  const summaries = parts.map((part) =>
    summarize(part, { ...settings.options, lackingBaseline, baseline: baselines.get(namePart(part)) }),
  );
  const rows = parts.flatMap((part) => part.rows);
  const [written, over] = [
    shouldWrite(run, rows),
    splitByModel(summaries).every(isOver) && !parts.some(({ overBudget }) => overBudget),
  ];
  try {
    if (written) writeFiles(run, writer, summaries);
  } finally {
    writer.close();
  }
  // The verdict gives the reason for these.
  const failed = rows.filter(({ tally }) => !tally?.overBudget);
  const stopped_early = summaries.some((summary) => summary.stopped_early);
  // A run that writes a blob is finished only once that exists, so `closeCommand` marks it.
  if (written)
    updateManifest(run, {
      finished: over && !command.blob,
      stopped_early,
      open_command: command.key,
      baseline: baseline && relative(run.folder, baseline),
    });

  return {
    summaries,
    run,
    written,
    over,
    spent: command.spent,
    misses: rows
      .filter(({ status }) => !['correct', 'refused', 'error'].includes(status))
      .slice(0, MAX_MISSES),
    causes: [
      ...new Set(failed.flatMap(({ error, tally }) => tally?.fatal ?? error?.split('\n    at ', 1) ?? [])),
    ].slice(0, MAX_CAUSES),
    fatal: failed.find(({ tally }) => tally?.fatal)?.tally?.fatal,
  };
}

/**
 * A command that was cut short, or left an eval undecided, is resumed as a whole, so that its finished evals are not
 * paid for again. Any other command is closed here, and asks afresh when it is repeated.
 */
export function closeCommand(runs: FinishedRun[], cutShort: boolean): void {
  const failed = runs.some(({ summaries }) => summaries.some(({ verdict }) => verdict === 'fail'));
  const staysOpen = !failed && (cutShort || runs.some(({ over }) => !over));
  for (const { run, written, over } of runs) {
    if (written) updateManifest(run, { finished: over, ...(!staysOpen && { open_command: undefined }) });
  }
}

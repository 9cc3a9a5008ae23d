import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { CaseResult } from '../core/case-result.ts';
import { namePart } from '../results/parts.ts';
import { pointLatestAt } from '../results/store/latest.ts';
import { FILES, resultPaths } from '../results/store/layout.ts';
import { type Manifest, updateManifest } from '../results/store/manifest.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { listModelNames, type Summary, summarize } from '../results/summary.ts';
import type { ResultWriter } from '../results/write.ts';
import type { EvalPlan } from './plan.ts';
import type { Terms } from './terms.ts';

const MAX_MISSES = 5;
const MAX_CAUSES = 3;

type JudgedPlan = Pick<EvalPlan, 'header' | 'command'>;

/** One eval, judged. It holds no question text. */
export interface FinishedRun {
  /** One for each model and topology. */
  summaries: Summary[];
  run: RunFolder;
  /** False for a run that was only shown. */
  written: boolean;
  /** The same command would start a new run. */
  over: boolean;
  /** Under the UI or watch mode, where a rerun takes the place of the same command. */
  watching: boolean | undefined;
  /** The first few answers that were not right, and the first few causes of errors. */
  misses: CaseResult[];
  causes: string[];
  /** Where the first request that was paid for twice differs from the earlier attempt's. */
  difference: string | undefined;
  /** Dollars that the command has paid, with this eval. */
  spent: number | undefined;
  /** The error that ended the run, if one did. */
  fatal: string | undefined;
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

/** Each model's summaries. Whether a run is over is asked model by model, since one's failure settles no other. */
function splitByModel(summaries: Summary[]): Summary[][] {
  return listModelNames(summaries).map((name) => summaries.filter(({ model_name }) => model_name === name));
}

/** A summary with its verdict for each part that has questions. */
export function summarizeParts(
  { header, command }: JudgedPlan,
  { gates, baselines, baselineChanges }: Terms,
  run: RunFolder,
  listRows: (part: string) => CaseResult[],
  planned?: Map<string, string>,
): Summary[] {
  const { available, skipped, lastFailed, demo } = header;
  const shard = header.shard && `${header.shard.index}/${header.shard.count}`;
  const facts = { available, skipped, lastFailed, demo, shard, commit: readCommit(command.root) };
  const { baseline } = gates;
  const accept = `npx proctor accept ${relative(command.root, run.folder)}`;
  const lackingBaseline =
    baseline && baselines.size === 0
      ? `The baseline ${relative(command.root, baseline)} does not exist yet. To make this run the baseline: ${accept}`
      : undefined;
  return header.parts
    .filter(({ selected }) => selected > 0)
    .map((part) =>
      summarize(
        {
          ...part,
          ...facts,
          rows: listRows(namePart(part)),
          baselineChange: baselineChanges?.get(namePart(part)),
          planned,
        },
        { ...gates, baseline: baselines.get(namePart(part)) ?? lackingBaseline },
      ),
    );
}

/** What a run reports of itself. `written` is false until `finishRun` has written its files. */
export function toFinishedRun(
  { header, command }: JudgedPlan,
  run: RunFolder,
  summaries: Summary[],
  rows: CaseResult[],
): FinishedRun {
  // The verdict gives the reason for the rows that `maxCost` ended.
  const failed = rows.filter(({ tally }) => !tally?.overBudget);
  const repaid = rows.find(({ tally }) => tally?.repaid);
  return {
    summaries,
    run,
    written: false,
    over: splitByModel(summaries).every(isOver) && !header.parts.some(({ overBudget }) => overBudget),
    watching: command.watching,
    spent: command.spent,
    misses: rows
      .filter(({ status }) => !['correct', 'refused', 'error'].includes(status))
      .slice(0, MAX_MISSES),
    causes: [
      ...new Set(failed.flatMap(({ error, tally }) => tally?.fatal ?? error?.split('\n    at ', 1) ?? [])),
    ].slice(0, MAX_CAUSES),
    difference: repaid && `${repaid.id}, ${repaid.tally?.repaid?.difference}`,
    fatal: failed.find(({ tally }) => tally?.fatal)?.tally?.fatal,
  };
}

/** Judges the cases that `writer` holds, writes the run's files, and closes the writer. */
export function finishRun(
  plan: JudgedPlan,
  terms: Terms,
  run: RunFolder,
  writer: ResultWriter,
  { took = [], planned }: { took?: Pick<Manifest, 'id' | 'accepted'>[]; planned?: Map<string, string> } = {},
): FinishedRun {
  const { command } = plan;
  const summaries = summarizeParts(plan, terms, run, writer.listResults, planned);
  const finished = toFinishedRun(
    plan,
    run,
    summaries,
    summaries.flatMap(({ name }) => writer.listResults(name)),
  );
  try {
    for (const summary of summaries) {
      const paths = resultPaths(run, summary.name);
      writer.write(paths, summary);
      // A folder that was ours to name keeps a copy of the predictions that `out` sends elsewhere.
      if (paths.predictions && !run.outDir)
        copyFileSync(paths.predictions, join(paths.folder, FILES.predictions));
    }
  } finally {
    writer.close();
  }
  // A trial stays open, so that what it paid for serves the next whole run.
  if (run.isTrial) return { ...finished, written: true, over: false };
  if (command.watching && !run.outDir) pointLatestAt(run.folder);
  // A run that writes a blob is finished only once that exists, so `closeCommand` marks it.
  const stopped_early = summaries.some((summary) => summary.stopped_early);
  updateManifest(run, {
    finished: finished.over && !command.blob,
    stopped_early,
    open_command: command.key,
    took: took.map(({ id }) => id),
    accepted: took.some(({ accepted }) => accepted) || undefined,
  });
  return { ...finished, written: true };
}

/**
 * A command that was cut short, or left an eval undecided, is resumed as a whole, so that its finished evals are not
 * paid for again. Any other command is closed here, and asks afresh when it is repeated.
 */
export function closeCommand(runs: FinishedRun[], cutShort: boolean): void {
  const failed = runs.some(({ summaries }) => summaries.some(({ verdict }) => verdict === 'fail'));
  const staysOpen = !failed && (cutShort || runs.some(({ over, run }) => !over && !run.isTrial));
  for (const { run, written, over } of runs) {
    if (written) updateManifest(run, { finished: over, ...(!staysOpen && { open_command: undefined }) });
  }
}

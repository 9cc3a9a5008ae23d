import { createProgressMeter, createStatusLine, getTerminalColumns } from '../reporters/progress.ts';
import { printRun } from '../reporters/terminal.ts';
import type { Task } from './core/task.ts';
import type { FinishedRun } from './engine/finish.ts';
import { chooseModel } from './engine/model.ts';
import { type EvalPlan, planEval, resolveEvalSettings } from './engine/plan.ts';
import { startRun } from './engine/run.ts';
import type { EvalOptions } from './options/eval-options.ts';
import { findOutDir, type OptionLayer } from './options/resolve.ts';
import { combineVerdicts, type Verdict } from './results/gate.ts';
import { findLatest } from './results/store/layout.ts';
import { unlockFolder } from './results/store/lock.ts';
import { archiveOldPass } from './results/store/run-folder.ts';
import type { Summary } from './results/summary.ts';

/** What `runEval` resolves to. */
export interface EvalResult {
  /** The gravest of the summaries' verdicts. */
  verdict: Verdict;
  /** The absolute path of the run's folder. */
  outDir: string;
  /** The content of each topology's `summary.json`. */
  summaries: Summary[];
}

/** For a command that ends without a verdict: an earlier `pass` in its `outDir` would be read as its own. */
export function archiveCommandPass(flags: OptionLayer, own: OptionLayer = {}): void {
  const outDir = findOutDir(process.cwd(), flags, own);
  if (outDir) archiveOldPass(outDir, console.error);
}

/** Runs every case of one eval in this process. */
export async function runWholeEval(
  task: Task,
  { own, flags }: { own: OptionLayer; flags: OptionLayer },
): Promise<FinishedRun & { quiet: boolean }> {
  const command = { root: process.cwd(), flags, latest: findLatest(process.cwd()) };
  let plan: EvalPlan | undefined;
  try {
    const given = resolveEvalSettings(command, own);
    const status = createStatusLine({ columns: getTerminalColumns(), quiet: given.options.quiet });
    plan = await planEval(task, chooseModel(given, status.notify), {
      command,
      name: task?.name,
      own,
      status,
    });
    const run = await startRun(plan, { status, meter: createProgressMeter(plan.cases.length, status) });
    const failures: unknown[] = [];
    // Each result is dropped at once, since the run has it on disk.
    for (const item of plan.cases) run.runCase(item).catch((error) => failures.push(error));
    const finished = await run.finish();
    if (failures.length > 0) throw failures[0];
    return { ...finished, quiet: given.options.quiet };
  } catch (error) {
    archiveCommandPass(flags, own);
    throw error;
  } finally {
    if (plan?.header.run) unlockFolder(plan.header.run.folder);
  }
}

/**
 * Runs an eval without Vitest, with the same variables, files and gates. It prints its progress and summary to
 * stderr unless `quiet` is set, throws on a bad set-up, and never sets the exit code.
 *
 * @example
 * const { verdict, summaries } = await runEval(gpqa(), { limit: 20, minAccuracy: 0.5 });
 * console.log(verdict, summaries[0].accuracy);
 */
export async function runEval(task: Task, options: EvalOptions = {}): Promise<EvalResult> {
  const finished = await runWholeEval(task, { own: { ...options }, flags: {} });
  const { summaries, run, quiet } = finished;
  if (!quiet) printRun(finished, process.cwd());
  return { verdict: combineVerdicts(summaries), outDir: run.folder, summaries };
}

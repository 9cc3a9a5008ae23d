import { basename } from 'node:path';
import { printEstimate } from '../reporters/estimate.ts';
import { createProgressMeter, createStatusLine, getTerminalColumns } from '../reporters/progress.ts';
import { printRun } from '../reporters/terminal.ts';
import type { Task } from './core/task.ts';
import { estimateRun, type PartEstimate } from './engine/estimate.ts';
import { type EvalPlan, planEval, resolveEvalSettings } from './engine/plan.ts';
import { startRun } from './engine/run.ts';
import type { EvalOptions } from './options/eval-options.ts';
import { findOutDir, type OptionLayer, type Settings } from './options/resolve.ts';
import { combineVerdicts } from './results/gate.ts';
import type { Verdict } from './results/gate-evidence.ts';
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
  /** The content of each `summary.json`: one for each model and topology. */
  summaries: Summary[];
  /** Only with `dryRun`, which has no folder and no summaries. */
  estimate?: PartEstimate[];
}

/** Calls `archiveOldPass` on the `outDir` of a command that ends without a verdict. */
export function archiveCommandPass(flags: OptionLayer, own: OptionLayer = {}): void {
  const outDir = findOutDir(process.cwd(), flags, own);
  if (outDir) archiveOldPass(outDir, console.error);
}

/** By project and task, the number of each unnamed agent that this process has run on it. */
const agentNumbers = new Map<string, { count: number; of: WeakMap<object, number> }>();

/** Names an unnamed agent by its script and its place among that script's agents, since no set-up tells them apart. */
function nameCaller(root: string, task: Task, agent: unknown): string | undefined {
  if (typeof agent !== 'function') return undefined;
  const key = `${root} ${task?.name}`;
  const numbers = agentNumbers.get(key) ?? { count: 0, of: new WeakMap() };
  agentNumbers.set(key, numbers);
  if (!numbers.of.has(agent)) numbers.of.set(agent, ++numbers.count);
  return `agent ${numbers.of.get(agent)} of ${task?.name} in ${basename(process.argv[1] ?? '')}`;
}

/** Runs every case of one eval in this process, and prints its summary unless `isQuiet`. */
export async function runWholeEval(
  task: Task,
  { own, flags }: { own: OptionLayer; flags: OptionLayer },
  isQuiet: (settings: Settings) => boolean,
): Promise<EvalResult> {
  const root = process.cwd();
  const command = { root, flags, latest: findLatest(root), caller: nameCaller(root, task, own.agent) };
  let plan: EvalPlan | undefined;
  try {
    const given = resolveEvalSettings(command, own);
    const status = createStatusLine({ columns: getTerminalColumns(), quiet: given.options.quiet });
    plan = await planEval(task, given, {
      command,
      name: task?.name,
      own,
      status,
    });
    if (given.options.dryRun) {
      const estimate = await estimateRun(plan, false, status.notify);
      printEstimate(estimate);
      return {
        verdict: estimate.gate ? 'inconclusive' : 'ungated',
        outDir: '',
        summaries: [],
        estimate: estimate.parts,
      };
    }
    const run = await startRun(plan, { status, meter: createProgressMeter(plan.cases.length, status) });
    const failures: unknown[] = [];
    // Each result is dropped at once, since the run has it on disk.
    for (const item of plan.cases) run.runCase(item).catch((error) => failures.push(error));
    const finished = await run.finish();
    if (failures.length > 0) throw failures[0];
    if (!isQuiet(given)) printRun(finished, command.root);
    const { summaries } = finished;
    return { verdict: combineVerdicts(summaries), outDir: finished.run.folder, summaries };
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
export async function runEval<Input, State, ScorerName extends string, PromptName extends string = string>(
  task: Task<Input, State, ScorerName>,
  options: EvalOptions<NoInfer<Input>, NoInfer<State>, NoInfer<ScorerName>, PromptName> = {},
): Promise<EvalResult> {
  return runWholeEval(task, { own: { ...options }, flags: {} }, (settings) => settings.options.quiet);
}

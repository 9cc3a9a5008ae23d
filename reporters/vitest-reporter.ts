import type { Reporter, Vitest } from 'vitest/node';
import { closeCommand } from '../src/engine/finish.ts';
import { toExitCode } from '../src/results/gate.ts';
import { unlockFolder } from '../src/results/store/lock.ts';
import { errorMessage } from '../src/util/errors.ts';
import { printable } from '../src/util/text.ts';
import { type Context, EVAL_SUFFIX } from '../src/vitest/worker-protocol.ts';
import { type AbruptEndWatcher, watchForAbruptEnd } from './abrupt-end.ts';
import { type CollectedResults, collectResults, isSetupError } from './collect-results.ts';
import { createStatusLine } from './progress.ts';
import { printRun } from './terminal.ts';
import { archiveOldPasses, describeEmptiedGates, describeSkippedFiles } from './unjudged.ts';

const MAX_FAILURES_SHOWN = 3;
const NOTHING_SELECTED =
  'No question was selected. Check -t, which matches a question id or a domain, and that a *.eval.ts file awaits describeEval.';
const NOTHING_MERGED =
  'The blobs hold no question to judge. Check that the shards name the eval, as in vitest run evals/gpqa.';

interface CommandState extends CollectedResults {
  /** Eval files that have started and not ended, and those that declared an eval. */
  running: Set<string>;
  ran: string[];
  hostFailed: boolean;
  /** What others had set before Vitest counted our red cases. */
  exitCode?: typeof process.exitCode;
}

function createState(): CommandState {
  return { evals: [], setupErrors: [], failures: [], running: new Set(), ran: [], hostFailed: false };
}

/** Turns what the evals' workers report into a summary and the exit code, under whatever other reporters run. */
export function createEvalReporter(
  vitest: Vitest,
  context: Context,
  { hasEvals, blobWritten }: { hasEvals(): boolean; blobWritten?(): Promise<unknown> },
): Reporter {
  const { notify } = createStatusLine({ columns: context.columns, quiet: false });
  const merging = Boolean(vitest.config.mergeReports);
  let state = createState();

  let watcher: AbruptEndWatcher | undefined;

  const refuse = (error: unknown): void => void state.setupErrors.push({ message: errorMessage(error) });

  async function mergeBlobs(): Promise<void> {
    const { mergeShards } = await import('../src/engine/merge.ts');
    const shards = state.evals.splice(0);
    const firsts = new Map(shards.toReversed().map(({ header }) => [header.name, header]));
    for (const [name, first] of firsts) {
      const own = shards.filter(({ header }) => header.name === name);
      const merged = await mergeShards(first, own, { command: context, shared: firsts.size > 1, notify });
      state.evals.push({ ...merged, cases: [] });
    }
  }

  function printFailures(): void {
    for (const { where, error } of state.failures.slice(0, MAX_FAILURES_SHOWN)) {
      notify(`\nFAIL ${where}`);
      vitest.logger.printError(
        { ...error, message: printable(error.message) },
        { project: vitest.getRootProject() },
      );
    }
    const more = state.failures.length - MAX_FAILURES_SHOWN;
    if (more > 0) notify(`and ${more} more failures like these`);
  }

  function refuseUnjudged(otherFailure: boolean): void {
    const headers = state.evals.map(({ header }) => header);
    // A shard may be empty.
    const hasCases = headers.some(({ parts }) => context.shard || parts.some(({ selected }) => selected > 0));
    if (!hasCases && !otherFailure && state.setupErrors.length === 0)
      refuse(merging ? NOTHING_MERGED : NOTHING_SELECTED);
    else if (!context.watching)
      [...headers.flatMap(describeEmptiedGates), ...describeSkippedFiles(context, state.ran)].forEach(refuse);
  }

  return {
    onTestRunStart() {
      state = createState();
      if (!hasEvals() || context.watching) return;
      watcher = watchForAbruptEnd((message) => {
        archiveOldPasses(context, state, notify);
        notify(message);
      });
    },

    onTestModuleQueued({ moduleId }) {
      if (EVAL_SUFFIX.test(moduleId)) state.running.add(moduleId);
    },

    onTestModuleEnd(module) {
      if (!context.watching) state.exitCode = process.exitCode;
      if (!EVAL_SUFFIX.test(module.moduleId)) {
        state.hostFailed ||= !module.ok();
        return;
      }
      const { evals, setupErrors, failures } = collectResults(module);
      state.running.delete(module.moduleId);
      if (evals.length + setupErrors.length + failures.length > 0) state.ran.push(module.moduleId);
      state.evals.push(...evals);
      state.setupErrors = state.setupErrors.concat(setupErrors);
      state.failures = state.failures.concat(failures);
    },

    async onTestRunEnd(modules, unhandledErrors, reason) {
      watcher?.stop();
      if (!hasEvals()) return;
      const interrupted = reason === 'interrupted';
      const crashed =
        state.running.size > 0 &&
        !interrupted &&
        watcher?.describeCrash(unhandledErrors[0]?.message ?? 'its worker exited');
      if (crashed) refuse(crashed);
      state.ran.push(...state.running);
      state.setupErrors.push(...unhandledErrors.filter(isSetupError));
      const unhandled =
        !crashed && !unhandledErrors.every(isSetupError) && !vitest.config.dangerouslyIgnoreUnhandledErrors;
      const hostFailed =
        state.hostFailed || modules.some((module) => !EVAL_SUFFIX.test(module.moduleId) && !module.ok());
      const otherFailure = unhandled || hostFailed || interrupted || state.failures.length > 0;

      // The wait also lets the other reporters print first, so that the verdict is the last thing on screen.
      const blobError = await blobWritten?.();
      if (blobError)
        refuse(
          `Cannot write the blob: ${errorMessage(blobError)}. Mend that, then run the same command, which pays for nothing twice.`,
        );
      if (merging) await mergeBlobs().catch(refuse);
      refuseUnjudged(otherFailure);
      const runs = state.evals.flatMap(({ finished }) => finished ?? []);
      try {
        if (!blobError) closeCommand(runs, state.setupErrors.length > 0 || interrupted);
        if (!context.watching && (state.setupErrors.length > 0 || otherFailure))
          archiveOldPasses(context, state, notify);
        printFailures();
        for (const run of runs) printRun(run, context.root);
      } catch (error) {
        refuse(error);
      }
      for (const { header } of state.evals) if (header.run) unlockFolder(header.run.folder);
      for (const message of new Set(state.setupErrors.map(({ message }) => message))) notify(`\n${message}`);

      const code = toExitCode(...runs.flatMap(({ summaries }) => summaries));
      if (otherFailure || code === 1) process.exitCode = 1;
      else process.exitCode = state.setupErrors.length > 0 ? 2 : code || state.exitCode || 0;
    },
  };
}

import type { Reporter, Vitest } from 'vitest/node';
import { createStatusLine } from '../../reporters/progress.ts';
import { releaseWorkersOnExit } from '../util/interrupt.ts';
import { type AbruptEndWatcher, watchForAbruptEnd } from './abrupt-end.ts';
import { type CollectedResults, collectResults, isSetupError } from './collect-results.ts';
import { type Context, EVAL_SUFFIX, type SuiteMeta } from './worker-protocol.ts';

interface CommandState extends CollectedResults {
  /** Eval files that have started and not ended. */
  running: Set<string>;
  hostFailed: boolean;
  /** An eval has begun on the embedded model. */
  embedded: boolean;
  /** What others had set before Vitest counted our red cases. */
  exitCode?: typeof process.exitCode;
}

function createState(): CommandState {
  return {
    evals: [],
    estimates: [],
    setupErrors: [],
    failures: [],
    files: [],
    running: new Set(),
    hostFailed: false,
    embedded: false,
  };
}

/** Gathers what the evals' workers report, and ends the command with their verdict, whatever other reporters run. */
export function createEvalReporter(
  vitest: Vitest,
  context: Context,
  { hasEvals, blobWritten }: { hasEvals(): boolean; blobWritten?(): Promise<unknown> },
): Reporter {
  const { notify } = createStatusLine({ columns: context.columns, quiet: false });
  let state = createState();
  let watcher: AbruptEndWatcher | undefined;
  let ending: typeof import('./end-command.ts') | undefined;

  return {
    onTestRunStart() {
      state = createState();
      // A watch session is one command, so `maxCost` holds over all its reruns.
      if (!context.watching) context.spent = 0;
      if (hasEvals()) releaseWorkersOnExit();
      if (!hasEvals() || context.watching) return;
      watcher = watchForAbruptEnd(
        (message) => {
          ending?.archiveOldPasses(context, state, notify);
          notify(message);
        },
        () => state.embedded,
      );
    },

    onTestModuleQueued({ moduleId }) {
      if (EVAL_SUFFIX.test(moduleId)) state.running.add(moduleId);
    },

    onTestSuiteReady(suite) {
      state.embedded ||= Boolean((suite.meta() as SuiteMeta).proctorRun?.embedded);
    },

    // Loaded while the cases run, so that it delays neither the start nor the end.
    async onTestModuleStart() {
      if (hasEvals()) ending ??= await import('./end-command.ts');
    },

    onTestModuleEnd(module) {
      if (!context.watching) state.exitCode = process.exitCode;
      if (!EVAL_SUFFIX.test(module.moduleId)) {
        state.hostFailed ||= !module.ok();
        return;
      }
      const { evals, estimates, setupErrors, failures } = collectResults(module);
      state.running.delete(module.moduleId);
      if (vitest.config.mergeReports) context.files.push(module.moduleId);
      if (evals.length + estimates.length + setupErrors.length + failures.length > 0)
        state.files.push(module.moduleId);
      // Eval files run one at a time, and the next one's worker gets the context as it is by then.
      context.spent = evals.findLast(({ finished }) => finished)?.finished?.spent ?? context.spent;
      for (const { header, finished } of context.watching ? evals : []) {
        if (!finished) continue;
        // A run that could not be shown is not on screen.
        const added = finished.written || !finished.fatal ? [finished.run.id] : [];
        const ids = [...added, ...(context.onScreen?.[header.name] ?? [])];
        context.onScreen = { ...context.onScreen, [header.name]: ids };
      }
      state.evals.push(...evals);
      state.estimates.push(...estimates);
      state.setupErrors = state.setupErrors.concat(setupErrors);
      state.failures = state.failures.concat(failures);
    },

    async onTestRunEnd(modules, unhandledErrors, reason) {
      watcher?.stop();
      if (!hasEvals()) return;
      const interrupted = reason === 'interrupted';
      const crash =
        state.running.size > 0 &&
        !interrupted &&
        watcher?.formatCrash(unhandledErrors[0]?.message ?? 'its worker exited');
      state.files.push(...state.running);
      state.setupErrors.push(...unhandledErrors.filter(isSetupError), ...(crash ? [{ message: crash }] : []));
      const unhandled =
        !crash && !unhandledErrors.every(isSetupError) && !vitest.config.dangerouslyIgnoreUnhandledErrors;
      const hostFailed =
        state.hostFailed || modules.some((module) => !EVAL_SUFFIX.test(module.moduleId) && !module.ok());
      const otherFailure = unhandled || hostFailed || interrupted || state.failures.length > 0;

      // The wait also lets the other reporters print first, so that the verdict is the last thing on screen.
      const [{ endCommand }, blobError] = await Promise.all([import('./end-command.ts'), blobWritten?.()]);
      const code = await endCommand(vitest, context, state, { otherFailure, interrupted, blobError, notify });
      process.exitCode = code || state.exitCode || 0;
    },
  };
}

import type { Worker } from 'node:worker_threads';
import { errorMessage } from '../util/errors.ts';
import { oneLine } from '../util/text.ts';

const RESUME = 'The replies so far are saved: run the same command to resume.';

export const INTERRUPTED = `Interrupted. ${RESUME}`;

/** By the exit code that Vitest gives them, which a shell gives them too. */
const SIGNALS: Record<number, NodeJS.Signals> = { 130: 'SIGINT', 143: 'SIGTERM' };

export interface AbruptEndWatcher {
  /** A worker's own error, such as running out of memory, says more than Vitest's report that it exited. */
  formatCrash(error: unknown): string;
  stop(): void;
}

/** After a signal or an uncaught error, Vitest ends the process without calling any reporter. */
export function watchForAbruptEnd(
  report: (message: string) => void,
  runsNativeCode: () => boolean,
): AbruptEndWatcher {
  let workerError: unknown;
  function onWorker(worker: Worker): void {
    worker.once('error', (error) => {
      workerError = error;
    });
  }

  function onExit(code: number): void {
    report(INTERRUPTED);
    // Node would go on to stop the worker, and native code that is running there would then abort the process.
    const signal = SIGNALS[code];
    if (signal && runsNativeCode()) process.removeAllListeners(signal).kill(process.pid, signal);
  }

  function formatCrash(error: unknown): string {
    return `The run crashed: ${oneLine(errorMessage(workerError ?? error))}. ${RESUME}`;
  }

  function onUncaught(error: unknown): void {
    stop();
    report(formatCrash(error));
    // Node's own code would be 1, which says that a gate failed.
    process.exit(2);
  }

  function stop(): void {
    process.off('worker', onWorker).off('exit', onExit).off('uncaughtException', onUncaught);
  }

  process.on('worker', onWorker).on('exit', onExit).on('uncaughtException', onUncaught);
  return { formatCrash, stop };
}

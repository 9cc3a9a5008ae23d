import { AsyncLocalStorage } from 'node:async_hooks';
import type { CaseContext } from './case-context.ts';

/** Stops the clocks until `waiting` settles. Returns `waiting`. */
export type Hold = <T>(waiting: Promise<T>) => Promise<T>;

/** One call of the user's code, for one case. */
export interface UserCode {
  context: CaseContext;
  kind: 'agent' | 'topology' | 'tool' | 'scorer' | 'setup' | 'teardown';
  /** A tool's or a scorer's. */
  name?: string;
  /** Gains the time that the code itself takes, and the recorded time of its replies. */
  clock: { seconds: number };
  /** How many replies it is waiting for, and when that number last changed. */
  waiting: number;
  changedAt: number;
  hold: Hold;
  /** Aborted once the call has ended, or its case can no longer be scored. */
  stop: AbortController;
  /** Makes the call throw at once. */
  end(reason: unknown): void;
}

/** The user's code that started what is running now. `isPlain` marks a request that we have seen and are passing on. */
export const caseScope = new AsyncLocalStorage<{ code?: UserCode; isPlain?: true }>();

/** The calls that are under way in this thread, the oldest first. */
export const runningCode = new Set<UserCode>();

/** The same by the promises that they have yet to settle. A call that we have given up on may still be at work. */
export const unsettledCode = new Map<Promise<unknown>, UserCode>();

export function trackWork<T>(code: UserCode, work: Promise<T>): Promise<T> {
  unsettledCode.set(work, code);
  return work.finally(() => unsettledCode.delete(work));
}

const owners = new WeakMap<object, CaseContext>();
let watching = false;

/**
 * Gives each unhandled rejection or exception in a case to that case, and passes any other on. Node would end the process for it,
 * even where the code awaits that promise a moment later. A listener could not pass the others on untouched.
 */
function watchRejections(): void {
  watching = true;
  const emit = process.emit as (...event: unknown[]) => boolean;
  process.emit = function (this: unknown, ...event: [string, object, object]) {
    const [name, first, promise] = event;
    if (name === 'rejectionHandled' && owners.has(first)) {
      owners.get(first)?.rejections.delete(first);
      return true;
    }
    const context =
      (name === 'unhandledRejection' || name === 'uncaughtException') && caseScope.getStore()?.code?.context;
    if (!context) return emit.apply(this, event);
    if (name === 'uncaughtException') {
      for (const code of runningCode) if (code.context === context) code.end(first);
      context.rejections.set(first, first);
      return true;
    }
    owners.set(promise, context);
    context.rejections.set(promise, first);
    return true;
  } as typeof process.emit;
}

/** Runs the user's code, so that what it starts can be traced back to its case. */
export function enterScope<T>(code: UserCode, work: () => T): T {
  if (!watching) watchRejections();
  return caseScope.run({ code }, work);
}

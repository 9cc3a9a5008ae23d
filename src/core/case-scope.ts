import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { CaseContext } from './case-context.ts';

/** What the user's code is running for, and the `fetch` that `evalFetch` stands for there, if it has one of its own. */
export interface CaseScope {
  context?: CaseContext;
  fetch?: typeof fetch;
}

export const caseScope = new AsyncLocalStorage<CaseScope>();

const owners = new WeakMap<object, CaseContext>();
let watching = false;

/**
 * Gives each unhandled rejection or exception in a case to that case, and passes any other on. Node would end the process for it,
 * even where the code awaits that promise a moment later. A listener could not pass the others on untouched.
 */
function watchRejections(): void {
  const emit = process.emit as (...event: unknown[]) => boolean;
  process.emit = function (this: unknown, ...event: [string, object, object]) {
    const [name, first, promise] = event;
    if (name === 'rejectionHandled' && owners.has(first)) {
      owners.get(first)?.rejections.delete(first);
      return true;
    }
    const context =
      (name === 'unhandledRejection' || name === 'uncaughtException') && caseScope.getStore()?.context;
    if (!context) return emit.apply(this, event);
    if (name === 'uncaughtException') {
      for (const reject of context.running) reject(first);
      context.rejections.set(first, first);
      return true;
    }
    owners.set(promise, context);
    context.rejections.set(promise, first);
    return true;
  } as typeof process.emit;
}

/** Runs the user's code, so that what it starts can be traced back to its case. */
export function runInCase<T>(scope: CaseScope, work: () => T): T {
  if (!watching) {
    watching = true;
    watchRejections();
    // A request on the global `fetch` is an event too, so that a service's garbage is never taken for the model's.
    subscribe('undici:request:create', () => caseScope.getStore()?.context?.events.push({ type: 'request' }));
  }
  return caseScope.run(scope, work);
}

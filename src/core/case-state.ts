import { TaskError } from '../util/errors.ts';
import { releaseOnInterrupt, waitOutInterrupt } from '../util/interrupt.ts';
import type { CaseContext } from './case-context.ts';
import { CASE_OVER, runUserCode } from './user-code.ts';

/** What `setup` and tools get: it aborts when the case has ended or is cancelled. */
export function createEndSignal({ signal, over }: CaseContext): AbortSignal {
  return AbortSignal.any([signal, over.signal]);
}

export interface CaseState {
  /** Runs the task's `setup`, and puts what it gives in the context. */
  open(): Promise<void>;
  /** Ends the case, and runs the task's `teardown` unless `setup` has failed. */
  close(): Promise<void>;
}

export function createCaseState(context: CaseContext): CaseState {
  const { variant, question, repeat, over } = context;
  const { state: hooks } = variant.task;
  if (!hooks) return { open: async () => {}, close: async () => over.abort(CASE_OVER) };
  const { setup, teardown } = hooks;
  let opening: Promise<void> | undefined;
  let closing: Promise<unknown> | undefined;
  let isOpen = false;
  let forget = (): void => {};

  /** Runs `teardown` once: now, or when a `setup` that is still running has given its state. */
  function release(): Promise<unknown> {
    over.abort(CASE_OVER);
    const run = (): Promise<unknown> =>
      runUserCode(context, { kind: 'teardown' }, () => teardown(context.state));
    closing ??= (isOpen ? run() : Promise.resolve(opening).then(run, () => {})).finally(forget);
    return closing;
  }

  return {
    async open() {
      await waitOutInterrupt();
      forget = releaseOnInterrupt(release);
      await runUserCode(context, { kind: 'setup' }, () => {
        opening = (async () => {
          context.state = await setup(question, { repeat, signal: createEndSignal(context) });
          isOpen = true;
        })();
        return opening;
      });
    },
    async close() {
      // Only an interrupt releases the state before this, and the scorers may then have read a closed one.
      if (closing) context.failures.push(new TaskError('The case was interrupted.'));
      // A `setup` that has timed out may never end, so nothing waits for it.
      await (isOpen ? release() : void release().catch(() => {}))?.finally(waitOutInterrupt);
    },
  };
}

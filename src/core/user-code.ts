import { EndpointError, errorMessage, RefusalError, TaskError } from '../util/errors.ts';
import { clip } from '../util/text.ts';
import type { CaseContext } from './case-context.ts';
import { enterScope, type Hold, runningCode, trackWork, type UserCode } from './case-scope.ts';

const MAX_MESSAGE_LENGTH = 1000;
const MAX_FRAMES = 5;

export function formatThrown(error: unknown): string {
  const { name } = Object(error) as Partial<Error>;
  return clip(`${name ? `${name}: ` : ''}${errorMessage(error)}`, MAX_MESSAGE_LENGTH);
}

/** `subject` is as in `The scorer f1`. The stack's top lines follow the message. */
export function toTaskError(subject: string, error: unknown): Error {
  if (error instanceof EndpointError || error instanceof TaskError || error instanceof RefusalError)
    return error;
  const frames = String(Object(error).stack).match(/^ {4}at .*/gm) ?? [];
  const lines = [`${subject} threw ${formatThrown(error)}`, ...frames.slice(0, MAX_FRAMES)];
  return new TaskError(lines.join('\n'), { cause: error });
}

/** Shared, since capturing a stack for every case is slow. */
export const CASE_OVER = new TaskError('The case is over.');

type Named = Pick<UserCode, 'kind' | 'name'>;

/** As in `The scorer f1`. */
export function nameCode({ kind, name }: Named): string {
  return name === undefined ? `The ${kind}` : `The ${kind} ${name}`;
}

/**
 * Runs a user's function and waits for the requests that it has started. It fails after `seconds` without a model's
 * reply to wait for, since requests have a limit of their own.
 */
export async function runInCase<T>(
  context: CaseContext,
  { clock = { seconds: 0 }, ...named }: Named & Partial<Pick<UserCode, 'clock'>>,
  work: (code: UserCode) => T | Promise<T>,
  seconds?: number,
): Promise<T> {
  const subject = nameCode(named);
  let end = (_reason: unknown): void => {};
  const ending = new Promise<never>((_, reject) => {
    end = (reason) => reject(toTaskError(subject, reason));
  });
  const expire = (): unknown =>
    code.waiting === 0 && end(new TaskError(`${subject} did not finish within timeout (${seconds} s).`));
  let timer = seconds === undefined ? undefined : setTimeout(expire, seconds * 1000);

  /** Counts the time since the last call as the code's own, unless it was waiting. */
  function tick(waitingChange: number): void {
    const now = performance.now();
    if (code.waiting === 0 && runningCode.has(code)) clock.seconds += (now - code.changedAt) / 1000;
    code.waiting += waitingChange;
    code.changedAt = now;
    if (waitingChange < 0) timer?.refresh();
  }

  const hold: Hold = (waiting) => {
    tick(1);
    return waiting.finally(() => tick(-1));
  };
  const stop = new AbortController();
  const code: UserCode = {
    ...named,
    context,
    clock,
    waiting: 0,
    changedAt: performance.now(),
    hold,
    stop,
    end,
  };
  runningCode.add(code);
  try {
    const working = trackWork(
      code,
      enterScope(code, async () => work(code)),
    );
    const result = await Promise.race([working, ending]).finally(() => tick(0));
    if (context.awaited.size > 0) await Promise.race([Promise.all(context.awaited), ending]);
    return result;
  } catch (error) {
    stop.abort(error);
    throw error;
  } finally {
    runningCode.delete(code);
    stop.abort(CASE_OVER);
    clearTimeout(timer);
    timer = undefined;
  }
}

/** The same within `timeout`, and with a throw as the case's error, so that neither a throw nor a hang can lose the case. */
export function runUserCode<T>(
  context: CaseContext,
  named: Parameters<typeof runInCase>[1],
  work: (code: UserCode) => T | Promise<T>,
): Promise<T> {
  return runInCase(context, named, work, context.variant.timeout).catch((error) => {
    throw toTaskError(nameCode(named), error);
  });
}

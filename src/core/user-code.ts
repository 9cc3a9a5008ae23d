import { EndpointError, errorMessage, RefusalError, TaskError } from '../util/errors.ts';
import { clip } from '../util/text.ts';
import type { CaseContext } from './case-context.ts';
import { runInCase } from './case-scope.ts';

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

/** Stops the clock until `waiting` settles, and then starts it afresh. Returns `waiting`. */
export type Hold = <T>(waiting: Promise<T>) => Promise<T>;

/**
 * Runs a user's function and waits for the requests that it has started, so that neither a throw nor a hang can lose
 * the case. Time spent waiting for the model does not count towards `timeout`, since requests have a limit of their own.
 */
export async function runUserCode<T>(
  context: CaseContext,
  subject: string,
  work: (hold: Hold) => T | Promise<T>,
): Promise<T> {
  const seconds = context.variant.timeout;
  let timer: NodeJS.Timeout | undefined;
  let holds = 0;
  let end = (_reason: unknown): void => {};
  const expiry = new Promise<never>((_, reject) => {
    end = reject;
    context.running.add(end);
    timer = setTimeout(() => {
      if (holds === 0) reject(new TaskError(`${subject} did not finish within timeout (${seconds} s).`));
    }, seconds * 1000);
  });
  const hold: Hold = (waiting) => {
    holds++;
    return waiting.finally(() => --holds === 0 && timer?.refresh());
  };
  try {
    const result = await Promise.race([runInCase({ context }, () => work(hold)), expiry]);
    if (context.awaited.size > 0) await Promise.race([Promise.all(context.awaited), expiry]);
    return result;
  } catch (error) {
    throw toTaskError(subject, error);
  } finally {
    context.running.delete(end);
    clearTimeout(timer);
    timer = undefined;
  }
}

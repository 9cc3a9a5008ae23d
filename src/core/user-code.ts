import { EndpointError, errorMessage, RefusalError, TaskError } from '../util/errors.ts';
import { clip } from '../util/text.ts';

const MAX_MESSAGE_LENGTH = 1000;
const MAX_FRAMES = 5;

/** `subject` is as in `The scorer f1`. The stack's top lines follow the message. */
export function toTaskError(subject: string, error: unknown): Error {
  if (error instanceof EndpointError || error instanceof TaskError || error instanceof RefusalError)
    return error;
  const { name, stack } = Object(error) as Partial<Error>;
  const frames = String(stack).match(/^ {4}at .*/gm) ?? [];
  const thrown = clip(`${name ? `${name}: ` : ''}${errorMessage(error)}`, MAX_MESSAGE_LENGTH);
  const lines = [`${subject} threw ${thrown}`, ...frames.slice(0, MAX_FRAMES)];
  return new TaskError(lines.join('\n'), { cause: error });
}

/** Stops the clock until `waiting` settles, and then starts it afresh. Returns `waiting`. */
export type Hold = <T>(waiting: Promise<T>) => Promise<T>;

/**
 * Runs a user's function, so that neither a throw nor a hang can lose the case. Time spent waiting for the model does
 * not count towards `seconds`, since requests have a limit of their own.
 */
export async function runUserCode<T>(
  subject: string,
  seconds: number,
  work: (hold: Hold) => T | Promise<T>,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  let holds = 0;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      if (holds === 0) reject(new TaskError(`${subject} did not finish within timeout (${seconds} s).`));
    }, seconds * 1000);
  });
  const hold: Hold = (waiting) => {
    holds++;
    return waiting.finally(() => --holds === 0 && timer?.refresh());
  };
  try {
    return await Promise.race([work(hold), expiry]);
  } catch (error) {
    throw toTaskError(subject, error);
  } finally {
    clearTimeout(timer);
    timer = undefined;
  }
}

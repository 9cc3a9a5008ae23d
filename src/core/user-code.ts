import { EndpointError, errorMessage, TaskError } from '../util/errors.ts';
import { clip } from '../util/text.ts';

const MAX_MESSAGE_LENGTH = 1000;
const MAX_FRAMES = 5;

/** `subject` is as in `The scorer f1`. The stack's top lines follow the message. */
export function toTaskError(subject: string, error: unknown): Error {
  if (error instanceof EndpointError || error instanceof TaskError) return error;
  const { name, stack } = Object(error) as Partial<Error>;
  const frames = String(stack).match(/^ {4}at .*/gm) ?? [];
  const thrown = clip(`${name ? `${name}: ` : ''}${errorMessage(error)}`, MAX_MESSAGE_LENGTH);
  const lines = [`${subject} threw ${thrown}`, ...frames.slice(0, MAX_FRAMES)];
  return new TaskError(lines.join('\n'), { cause: error });
}

export interface TimeLimit {
  seconds: number;
  /** Time spent waiting for the model does not count, since requests have a limit of their own. */
  isWaiting?(): boolean;
}

/** Runs a user's function, so that neither a throw nor a hang can lose the case. */
export async function runUserCode<T>(
  subject: string,
  { seconds, isWaiting }: TimeLimit,
  work: () => T | Promise<T>,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setInterval(() => {
      if (!isWaiting?.()) reject(new TaskError(`${subject} did not finish within timeout (${seconds} s).`));
    }, seconds * 1000);
  });
  try {
    return await Promise.race([work(), expiry]);
  } catch (error) {
    throw toTaskError(subject, error);
  } finally {
    clearInterval(timer);
  }
}

import { setTimeout as sleep } from 'node:timers/promises';

/** The most that one piece of work waits in all. The Hugging Face hub counts requests over five minutes. */
const MAX_WAIT_MS = 300_000;

interface Retrying {
  attempts: number;
  /** Before the second attempt. Each later wait is twice as long. */
  backOffMs: number;
  mayPass(error: unknown): boolean;
  onWait?(seconds: number): void;
  signal?: AbortSignal;
}

/**
 * Runs `work` again after an error that may pass, and throws the last one. An error's `retryAfterSeconds` takes the
 * place of the back-off, since a server that is asked sooner refuses again.
 */
export async function retry<T>(
  work: (attempt: number) => Promise<T>,
  { attempts, backOffMs, mayPass, onWait, signal }: Retrying,
): Promise<T> {
  for (let attempt = 1, waitedMs = 0; ; attempt++) {
    signal?.throwIfAborted();
    try {
      return await work(attempt);
    } catch (error) {
      const { retryAfterSeconds } = Object(error) as { retryAfterSeconds?: number };
      const waitMs =
        retryAfterSeconds === undefined ? backOffMs * 2 ** (attempt - 1) : retryAfterSeconds * 1000;
      waitedMs += waitMs;
      if (!mayPass(error) || attempt === attempts || waitedMs > MAX_WAIT_MS) throw error;
      onWait?.(waitMs / 1000);
      // An abort ends the wait, and the next turn throws the caller's own reason.
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  }
}

import pLimit from 'p-limit';
import type { Endpoint } from '../core/chat.ts';

/** Starts paid work, for evals and optimizers alike. */
export interface Scheduler {
  /**
   * Starts `work`, in order of arrival, once a request slot would otherwise idle. Slots stay full, yet work that has
   * begun goes first. So cases finish steadily, and few are in memory at a time.
   */
  start<T>(work: () => Promise<T>): Promise<T>;
  /** Resolves when all the work so far has ended. */
  drain(): Promise<void>;
}

/** After an error that `isFatal` accepts, work that has not begun rejects with that error. At most `most` run at once. */
export function createScheduler(
  { vacancy }: Pick<Endpoint, 'vacancy'>,
  { isFatal = () => true, most = Infinity }: { isFatal?: (error: unknown) => boolean; most?: number } = {},
): Scheduler {
  const admit = pLimit(1);
  const limit = pLimit(most);
  const failure = new AbortController();
  const underway = new Set<Promise<unknown>>();

  async function run<T>(work: () => Promise<T>): Promise<T> {
    await admit(vacancy);
    failure.signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      if (isFatal(error)) failure.abort(error);
      throw error;
    }
  }

  return {
    start(work) {
      const running = most === Infinity ? run(work) : (limit(run, work) as ReturnType<typeof work>);
      const forget = (): boolean => underway.delete(running);
      underway.add(running);
      running.then(forget, forget);
      return running;
    },
    async drain() {
      // The set may grow meanwhile.
      for (const running of underway) await running.catch(() => {});
    },
  };
}

import { setMaxListeners } from 'node:events';

type Stop = (reason: unknown) => void;

const listening = new WeakMap<AbortSignal, Set<Stop>>();

/** One listener for each signal, however many requests share it. */
function getListeners(signal: AbortSignal): Set<Stop> {
  const known = listening.get(signal);
  if (known) return known;
  const stops = new Set<Stop>();
  listening.set(signal, stops);
  signal.addEventListener('abort', () => {
    for (const stop of stops) stop(signal.reason);
  });
  return stops;
}

/** Runs `work` with a signal of its own, and rejects with the reason as soon as one of `signals` aborts. */
export function runAbortable<T>(
  signals: AbortSignal[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    for (const signal of signals) signal.throwIfAborted();
    const own = new AbortController();
    // Lifts Node's limit on listeners, since the OpenAI client leaves one behind for every attempt.
    setMaxListeners(0, own.signal);

    function stop(reason: unknown): void {
      reject(reason);
      own.abort(reason);
    }

    for (const signal of signals) getListeners(signal).add(stop);
    work(own.signal)
      .then(resolve, reject)
      .finally(() => {
        for (const signal of signals) getListeners(signal).delete(stop);
      });
  });
}

import pLimit from 'p-limit';
import { backOff, jitterRetryAfter } from './backoff.ts';
import type { EndpointOptions } from './options.ts';

const LONGEST_PAUSE_MS = 8000;
/** Nothing but refusals for this long, and through several pauses, is no passing limit. */
const STALL_MS = 120_000;
const STALL_PAUSES = 3;
/** Each reply wins back half a slot. */
const RECOVERY = 0.5;

/** The request slots, of which fewer are used while the server keeps refusing for its rate limit. */
export interface RateLimiter {
  /** Runs `task` in a slot, in order of arrival, once the sender is not paused and `ready()` holds. */
  run<T>(task: () => T | Promise<T>): Promise<T>;
  /** `ready()` may have changed. */
  wake(): void;
  replied(): void;
  limited(sentAt: number, retryAfter: number | undefined): void;
  stalled(): boolean;
  /** Lets everything through from now on, for it to find that the run is over. */
  release(): void;
}

export function createRateLimiter(
  { concurrency, patience = 1, notify }: EndpointOptions,
  ready: () => boolean,
): RateLimiter {
  const limit = pLimit(concurrency);
  const held: (() => void)[] = [];
  let released = false;
  let width = concurrency;
  /** Refusals less replies. Scattered refusals never build it up. */
  let pressure = 0;
  let slowedAt = 0;
  let repliedSinceSlowed = false;
  let pause: NodeJS.Timeout | undefined;
  let pauses = 0;
  let refusedSince: number | undefined;

  function wake(): void {
    for (const resume of held.splice(0)) resume();
  }

  function resize(slots: number): void {
    width = Math.max(1, Math.min(slots, concurrency));
    if (!released && limit.concurrency !== Math.floor(width)) limit.concurrency = Math.floor(width);
  }

  function limited(sentAt: number, retryAfter: number | undefined): void {
    refusedSince ??= performance.now();
    // Requests sent before the last cut say nothing about the present pace.
    if (released || sentAt < slowedAt) return;
    const atSlowest = slowedAt > 0 && width < 2;
    if (++pressure < Math.max(6, width * 0.75) && !(atSlowest && concurrency > 1)) return;
    if (slowedAt === 0) notify('The server is rate limiting: sending more slowly until it stops.');
    if (!repliedSinceSlowed || atSlowest) {
      pauses++;
      const wait = retryAfter ? jitterRetryAfter(retryAfter) : backOff(pauses, LONGEST_PAUSE_MS) * patience;
      pause = setTimeout(() => {
        pause = undefined;
        wake();
      }, wait);
    }
    resize(width / 2);
    pressure = 0;
    slowedAt = performance.now();
    repliedSinceSlowed = false;
  }

  return {
    run: (task) =>
      limit(async () => {
        while (!released && (pause || !ready())) await new Promise<void>((resume) => held.push(resume));
        return task();
      }),
    wake,
    limited,
    replied() {
      pressure = Math.max(0, pressure - 1);
      pauses = 0;
      refusedSince = undefined;
      repliedSinceSlowed = true;
      resize(width + RECOVERY);
    },
    stalled: () =>
      pauses > STALL_PAUSES && performance.now() - (refusedSince ?? Number.NaN) > STALL_MS * patience,
    release() {
      released = true;
      clearTimeout(pause);
      limit.concurrency = Number.POSITIVE_INFINITY;
      wake();
    },
  };
}

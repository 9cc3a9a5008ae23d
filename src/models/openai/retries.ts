import { EndpointError } from '../../util/errors.ts';
import { backOff, jitterRetryAfter } from './backoff.ts';
import type { Fault } from './faults.ts';

/** For each fault that may pass: how often one request may meet it, and the longest wait in between. */
const POLICY = {
  broken: { attempts: 8, longest: 3000 },
  limited: { attempts: 20, longest: 8000 },
  // The server may well have billed for it.
  timeout: { attempts: 2, longest: 250 },
  // The wait is the outage's.
  unreachable: { attempts: 20, longest: 0 },
};
/** After this many faults, a short `Retry-After` is no longer taken at its word. */
const TRUSTED = 8;
const RAISE_TIMEOUT = 'Raise timeout (EVAL_TIMEOUT) if replies take that long.';

/** One request's account of its faults. */
export interface Retries {
  /** Whether the next attempt after this fault would be the last. */
  lastChance(fault: Fault): boolean;
  /** The milliseconds to wait before another attempt. Throws when there is to be none. */
  after(fault: Fault, server: string): number;
}

export function createRetries(patience: number): Retries {
  const met = { broken: 0, limited: 0, timeout: 0, unreachable: 0 };
  return {
    lastChance: ({ kind }) => kind === 'broken' && met.broken + 2 === POLICY.broken.attempts,
    after({ kind, reason, retryAfter, cure = RAISE_TIMEOUT }, server) {
      if (kind === 'fatal') throw new EndpointError(reason, { fatal: true });
      if (kind === 'invalid' || kind === 'rejected')
        throw new EndpointError(`${server} refused the request (${reason}).`);
      const count = ++met[kind];
      if (count >= POLICY[kind].attempts) {
        const hint = kind === 'timeout' ? ` ${cure}` : '';
        throw new EndpointError(`${server} failed the request ${count} times (${reason}).${hint}`);
      }
      const own = backOff(count, POLICY[kind].longest) * patience;
      return retryAfter ? Math.max(jitterRetryAfter(retryAfter), count > TRUSTED ? own : 0) : own;
    },
  };
}

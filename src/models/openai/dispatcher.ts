import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from '../../core/chat.ts';
import { runAbortable } from '../../util/abort.ts';
import { EndpointError } from '../../util/errors.ts';
import { type Fault, withGatewayTimeout } from './faults.ts';
import type { EndpointOptions } from './options.ts';
import { createRateLimiter } from './rate-limiter.ts';
import { createReplicas, isOutage, type Replica } from './replicas.ts';
import { createRetries, type Retries } from './retries.ts';
import type { ServerError } from './server-error.ts';

const PROBE_SECONDS = 20;
/** A wait longer than this is announced, so that the run does not seem to hang. */
const LONG_WAIT_MS = 15_000;

/** Where, and for how long, one attempt is made. */
export interface Attempt {
  replica: Replica;
  seconds: number;
  signal: AbortSignal;
}

/** One request of ours or of an agent's, through all its attempts. */
export interface RequestJob {
  send(attempt: Attempt): Promise<Reply | Fault>;
  /** Sends a trivial request of the same shape, to tell a server that fails everything from one that fails this. */
  probe(attempt: Attempt): Promise<Reply | Fault>;
  /** Deals with the refusal of the last attempt: gives the reply that stands for it, or asks for another attempt. */
  remedy(serverError: ServerError): Omit<Reply, 'seconds'> | 'resend' | undefined;
}

/** The request slots of one server or its replicas, with the one layer of retries. */
export interface Dispatcher {
  run(job: RequestJob, signal: AbortSignal): Promise<Reply>;
  vacancy(): Promise<void>;
  close(): Promise<void>;
}

interface Call {
  job: RequestJob;
  signal: AbortSignal;
  retries: Retries;
  replica?: Replica;
}

export function createDispatcher(options: EndpointOptions): Dispatcher {
  const { timeout, patience = 1, admit = (attempt) => attempt(), notify } = options;
  /** Aborts with the fatal error. Requests in flight do not listen, since their replies are paid for. */
  const ended = new AbortController();
  const limiter = createRateLimiter(options, () => replicas.anyUp());
  const replicas = createReplicas(options, {
    onReturn: limiter.wake,
    onAllDead: (message) => end(new EndpointError(message, { fatal: true })),
    ended: ended.signal,
  });
  let quietUntil = 0;

  function end(error: EndpointError): void {
    ended.abort(error);
    limiter.release();
  }

  async function probe(replica: Replica, job: RequestJob): Promise<Fault | undefined> {
    const seconds = Math.min(timeout, PROBE_SECONDS);
    const result = await runAbortable([ended.signal], (signal) => job.probe({ replica, seconds, signal }));
    return 'kind' in result ? result : undefined;
  }

  async function giveUpOnLimit(replica: Replica, fault: Fault, job: RequestJob): Promise<never> {
    const probed = await probe(replica, job);
    const fatal = probed?.kind === 'limited' || isOutage(probed);
    const cure = fatal ? " Check the account's rate limits, then run again." : '';
    const what = fatal ? 'every request' : 'the request';
    throw new EndpointError(`${replica.connection.name} keeps refusing ${what} (${fault.reason}).${cure}`, {
      fatal,
    });
  }

  /** Gives the reply, or the milliseconds to wait before trying again. */
  async function attempt(call: Call): Promise<Reply | number> {
    const { job, signal, retries } = call;
    const replica = replicas.pick(call.replica);
    const sentAt = performance.now();
    call.replica = replica;
    replica.inFlight++;
    const answer = await admit(() => job.send({ replica, seconds: timeout, signal })).finally(
      () => replica.inFlight--,
    );
    if (!('kind' in answer)) {
      replica.proven = true;
      replicas.worked(replica);
      limiter.replied();
      return answer;
    }

    ended.signal.throwIfAborted();
    const result = withGatewayTimeout(answer, options.timeScale);
    if (isOutage(result))
      replicas.failed(replica, result, () => probe(replica, job), retries.lastChance(result));
    else if (result.kind === 'limited') {
      limiter.limited(sentAt, result.retryAfter);
      if (limiter.stalled()) return giveUpOnLimit(replica, result, job);
    } else if (result.kind === 'invalid' && result.serverError) {
      const remedy = job.remedy(result.serverError);
      if (remedy === 'resend') return 0;
      if (remedy) return { ...remedy, seconds: (performance.now() - sentAt) / 1000 };
    }
    return retries.after(result, replica.connection.name);
  }

  /** A fatal error ends the run before the slot is given up, so that nothing more is sent. */
  async function attemptInSlot(call: Call): Promise<Reply | number> {
    call.signal.throwIfAborted();
    ended.signal.throwIfAborted();
    try {
      return await attempt(call);
    } catch (error) {
      if (!(error instanceof EndpointError && error.fatal)) throw error;
      end(error);
      throw ended.signal.reason;
    }
  }

  async function withRetries(job: RequestJob, signal: AbortSignal): Promise<Reply> {
    const call: Call = { job, signal, retries: createRetries(patience) };
    for (;;) {
      const result = await limiter.run(() => attemptInSlot(call));
      if (typeof result !== 'number') return result;
      if (result > LONG_WAIT_MS && performance.now() > quietUntil) {
        quietUntil = performance.now() + result;
        notify(`The server asks for a pause: waiting ${Math.round(result / 1000)} s.`);
      }
      if (result > 0)
        await runAbortable([signal, ended.signal], (signal) => sleep(result, undefined, { signal }));
    }
  }

  return {
    run: (job, signal) => runAbortable([signal], (own) => withRetries(job, own)),
    vacancy: () => limiter.run(() => {}),
    async close() {
      end(new EndpointError('The endpoint was closed.', { fatal: true }));
      await replicas.close();
    },
  };
}

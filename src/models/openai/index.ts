import { setTimeout as sleep } from 'node:timers/promises';
import type { ChatRequest, Endpoint, Reply } from '../../core/chat.ts';
import { runAbortable } from '../../util/abort.ts';
import { EndpointError } from '../../util/errors.ts';
import { createAdapter } from './adapter.ts';
import { chatApi } from './chat-api.ts';
import { exchange } from './exchange.ts';
import type { Fault } from './faults.ts';
import type { EndpointOptions } from './options.ts';
import { createRateLimiter } from './rate-limiter.ts';
import { createReplicas, isOutage, type Replica } from './replicas.ts';
import { responsesApi } from './responses-api.ts';
import { createRetries, type Retries } from './retries.ts';
import { emptyReply } from './wire.ts';

export type { EndpointOptions };

const PROBE = {
  messages: [{ role: 'user', content: 'Say OK.' }],
  maxTokens: 16,
} satisfies Partial<ChatRequest>;
const PROBE_SECONDS = 20;
/** A wait longer than this is announced, so that the run does not seem to hang. */
const LONG_WAIT_MS = 15_000;

/** One request, through all its attempts. */
interface Call {
  request: ChatRequest;
  signal: AbortSignal;
  retries: Retries;
  replica?: Replica;
  uncapped?: boolean;
}

/** An OpenAI-compatible server, or several replicas of one, behind the one layer of retries. */
export function openaiEndpoint(options: EndpointOptions): Endpoint {
  const { timeout, patience = 1, notify } = options;
  const wire = options.api === 'responses' ? responsesApi : chatApi;
  const adapter = createAdapter(options, wire);
  /** Aborts with the fatal error. Requests in flight do not listen, since their replies are paid for. */
  const ended = new AbortController();
  const limiter = createRateLimiter(options, () => replicas.anyUp());
  const replicas = createReplicas(options, {
    probe,
    onReturn: limiter.wake,
    onAllDead: (message) => end(new EndpointError(message, { fatal: true })),
    ended: ended.signal,
  });
  let quietUntil = 0;

  function end(error: EndpointError): void {
    ended.abort(error);
    limiter.release();
  }

  /** Tells a server that fails everything from one that fails some questions. */
  async function probe(replica: Replica, like: ChatRequest): Promise<Fault | undefined> {
    const request = { ...like, ...PROBE };
    const seconds = Math.min(timeout, PROBE_SECONDS);
    const result = await runAbortable([ended.signal], (signal) =>
      exchange(options, wire, { replica, request, body: adapter.write(request), seconds, signal }),
    );
    return 'kind' in result ? result : undefined;
  }

  async function giveUpOnLimit(replica: Replica, fault: Fault, request: ChatRequest): Promise<never> {
    const probed = await probe(replica, request);
    const fatal = probed?.kind === 'limited' || isOutage(probed);
    const cure = fatal ? " Check the account's rate limits, then run again." : '';
    const what = fatal ? 'every request' : 'the request';
    throw new EndpointError(`${replica.connection.name} keeps refusing ${what} (${fault.reason}).${cure}`, {
      fatal,
    });
  }

  /** Gives the reply, or the milliseconds to wait before trying again. */
  async function attempt(call: Call): Promise<Reply | number> {
    const { request, signal, retries } = call;
    const replica = replicas.pick(call.replica);
    const body = adapter.write(request, call.uncapped);
    const version = adapter.version();
    const sentAt = performance.now();
    call.replica = replica;
    replica.inFlight++;
    const result = await exchange(options, wire, {
      replica,
      request,
      body,
      seconds: timeout,
      signal,
    }).finally(() => replica.inFlight--);
    if (!('kind' in result)) {
      replica.proven = true;
      replicas.worked(replica);
      limiter.replied();
      return result;
    }

    ended.signal.throwIfAborted();
    if (isOutage(result)) replicas.failed(replica, result, request, retries.lastChance(result));
    else if (result.kind === 'limited') {
      limiter.limited(sentAt, result.retryAfter);
      if (limiter.stalled()) return giveUpOnLimit(replica, result, request);
    } else if (result.kind === 'invalid' && result.serverError) {
      const remedy =
        version === adapter.version() ? adapter.remedy(result.serverError, request, body) : 'resend';
      if (typeof remedy === 'object') throw new EndpointError(remedy.fatal, { fatal: true });
      if (remedy === 'context' || (remedy === 'uncapped' && call.uncapped)) {
        return { ...emptyReply('context'), seconds: (performance.now() - sentAt) / 1000 };
      }
      call.uncapped ||= remedy === 'uncapped';
      if (remedy) return 0;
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

  async function withRetries(request: ChatRequest, signal: AbortSignal): Promise<Reply> {
    const call: Call = { request, signal, retries: createRetries(patience) };
    for (;;) {
      const result = await limiter.run(() => attemptInSlot(call));
      if (typeof result !== 'number') {
        return adapter.notes.length > 0 ? { ...result, adaptations: [...adapter.notes] } : result;
      }
      if (result > LONG_WAIT_MS && performance.now() > quietUntil) {
        quietUntil = performance.now() + result;
        notify(`The server asks for a pause: waiting ${Math.round(result / 1000)} s.`);
      }
      if (result > 0)
        await runAbortable([signal, ended.signal], (signal) => sleep(result, undefined, { signal }));
    }
  }

  return {
    chat: (request, signal) => runAbortable([signal], (own) => withRetries(request, own)),
    vacancy: () => limiter.run(() => {}),
    async close() {
      end(new EndpointError('The endpoint was closed.', { fatal: true }));
      await replicas.close();
    },
  };
}

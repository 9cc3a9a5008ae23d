import { setTimeout as sleep } from 'node:timers/promises';
import { backOff } from './backoff.ts';
import { type Connection, connect } from './connection.ts';
import type { Fault } from './faults.ts';
import type { EndpointOptions } from './options.ts';

/** Failures in a row after which we ask whether the server, rather than the questions, is at fault. */
const SUSPICIOUS_STREAK = 8;
const OUTAGE_MS = 60_000;
/** For a server that has never replied, unless it says that it is loading its model. */
const FIRST_OUTAGE_MS = 10_000;
const LONGEST_PROBE_GAP_MS = 4000;

/** By Node's error code. The first that matches is the one. */
const TLS_CURES: [code: RegExp, cure: string][] = [
  [/^ERR_TLS_CERT_ALTNAME/, 'Its certificate is for another name: use that name in the URL.'],
  [
    /^CERT_(HAS_EXPIRED|NOT_YET_VALID)/,
    "Its certificate is out of date: renew it, or check this machine's clock.",
  ],
  [
    /^\w*(SELF_SIGNED_CERT|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_UNTRUSTED)/,
    "Its certificate is not trusted: set NODE_EXTRA_CA_CERTS, outside .env, to a file with its issuer's.",
  ],
];

export interface Replica {
  connection: Connection;
  inFlight: number;
  /** It has replied at least once. */
  proven: boolean;
  /** Failures since it was last seen to work. */
  streak: number;
  /** Set while it gets no requests. It is `hopeless` once our patience with it has run out. */
  outage?: { hopeless?: string; announced?: boolean };
}

/** Sends a trivial request to the replica in hand, and gives its fault, if any. */
type Probe = () => Promise<Fault | undefined>;

interface Hooks {
  onReturn(): void;
  onAllDead(message: string): void;
  ended: AbortSignal;
}

/** The servers behind the base URLs, and which of them work. */
export interface Replicas {
  anyUp(): boolean;
  /** The working replica with the least to do, and if possible not `avoid`. Needs `anyUp()`. */
  pick(avoid: Replica | undefined): Replica;
  worked(replica: Replica): void;
  /** `decisive`: the request has one attempt left, which must not be spent on a dead server. */
  failed(replica: Replica, fault: Fault, probe: Probe, decisive: boolean): void;
  close(): Promise<void>;
}

export function isOutage(fault: Fault | undefined): boolean {
  return fault?.kind === 'unreachable' || fault?.kind === 'broken' || fault?.kind === 'timeout';
}

export function createReplicas(options: EndpointOptions, hooks: Hooks): Replicas {
  const { baseUrls, urlSource = 'the base URL (OPENAI_BASE_URL)', patience = 1, notify } = options;
  const all = baseUrls.map(
    (url): Replica => ({ connection: connect(url, options), inFlight: 0, proven: false, streak: 0 }),
  );
  let turn = 0;

  function anyUp(): boolean {
    return all.some((replica) => !replica.outage);
  }

  function pick(avoid: Replica | undefined): Replica {
    const up = all.filter((replica) => !replica.outage);
    const choices = up.length > 1 ? up.filter((replica) => replica !== avoid) : up;
    const least = Math.min(...choices.map((replica) => replica.inFlight));
    const idlest = choices.filter((replica) => replica.inFlight === least);
    return idlest[turn++ % idlest.length] as Replica;
  }

  function worked(replica: Replica): void {
    replica.streak = 0;
    if (!replica.outage) return;
    if (replica.outage.announced) notify(`${replica.connection.name} is back.`);
    replica.outage = undefined;
    hooks.onReturn();
  }

  function outageLimit({ connection, proven }: Replica, fault: Fault): number {
    if (!connection.reached()) return 0;
    return (proven || /loading/i.test(fault.reason) ? OUTAGE_MS : FIRST_OUTAGE_MS) * patience;
  }

  function reportOutage(
    replica: Replica,
    outage: NonNullable<Replica['outage']>,
    fault: Fault,
    elapsed: number,
  ): void {
    const { name, reached } = replica.connection;
    const allowed = outageLimit(replica, fault);
    if (elapsed >= allowed) {
      const cure =
        TLS_CURES.find(([code]) => code.test(fault.reason))?.[1] ??
        `Start the server, or correct ${urlSource}.`;
      outage.hopeless = reached()
        ? `${name} has failed every request for ${Math.round(elapsed / 1000)} s (${fault.reason}). Check the server, then run again.`
        : `Cannot connect to ${name} (${fault.reason}). ${cure}`;
    }
    if (outage.hopeless && all.every((other) => other.outage?.hopeless)) {
      hooks.onAllDead(outage.hopeless + (all.length > 1 ? ' No other replica works either.' : ''));
    } else if (!outage.announced) {
      outage.announced = true;
      const plan =
        anyUp() || outage.hopeless
          ? 'leaving it out for now'
          : `waiting up to ${Math.ceil(allowed / 1000)} s for it`;
      notify(`${name} is not working (${fault.reason}): ${plan}.`);
    }
  }

  /** Leaves the replica out until a probe, or a request that was still in flight, gets an answer. */
  async function watch(replica: Replica, first: Fault, probe: Probe): Promise<void> {
    const outage = {};
    const began = performance.now();
    replica.outage = outage;
    let fault = first.kind === 'unreachable' ? first : await probe();
    for (let probes = 1; replica.outage === outage; probes++) {
      if (!fault || !isOutage(fault)) return worked(replica);
      // A probe may only be queued behind our own long requests.
      const busy = fault.kind === 'timeout' && replica.inFlight > 0;
      if (!busy) reportOutage(replica, outage, fault, performance.now() - began);
      const wait = Math.max(fault.retryAfter ?? 0, backOff(probes, LONGEST_PROBE_GAP_MS) * patience);
      await sleep(wait, undefined, { signal: hooks.ended, ref: !anyUp() });
      if (replica.outage === outage) fault = await probe();
    }
  }

  return {
    anyUp,
    pick,
    worked,
    failed(replica, fault, probe, decisive) {
      const suspect = ++replica.streak >= SUSPICIOUS_STREAK || decisive || fault.kind === 'unreachable';
      if (!suspect || replica.outage) return;
      watch(replica, fault, probe).catch((error) => {
        if (!hooks.ended.aborted) throw error;
      });
    },
    async close() {
      await Promise.all(all.map(({ connection }) => connection.close()));
    },
  };
}

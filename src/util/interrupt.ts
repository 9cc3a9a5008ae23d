import { constants } from 'node:os';
import { BroadcastChannel, isMainThread, receiveMessageOnPort } from 'node:worker_threads';

// Releases what is open when Ctrl-C ends the process. A worker thread gets no signal, so the main thread tells it over
// a channel, and waits on a shared count of what the worker has open.

const CHANNEL = 'vitest-proctor interrupt';
const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const GRACE_MS = 10_000;

const releases = new Set<() => Promise<unknown>>();
let interrupt: Promise<void> | undefined;
let worker: { channel: BroadcastChannel; open: Int32Array } | undefined;

function releaseAll(): Promise<unknown> {
  return Promise.allSettled([...releases].map((release) => release()));
}

function onSignal(signal: NodeJS.Signals): void {
  // The signal is raised again after the release, unless the program has a listener of its own to decide that.
  const ends = process.listenerCount(signal) === 0;
  const grace = new Promise((resolve) => setTimeout(resolve, GRACE_MS).unref());
  interrupt = Promise.race([releaseAll(), grace]).then(() => {
    if (ends) process.kill(process.pid, signal);
    interrupt = undefined;
  });
}

function listenToMainThread(): NonNullable<typeof worker> {
  const [channel, open] = [new BroadcastChannel(CHANNEL), new Int32Array(new SharedArrayBuffer(4))];
  channel.onmessage = (event) => {
    if (Object(event).data !== 'release') return;
    interrupt = new Promise(() => {});
    releaseAll();
  };
  channel.unref();
  channel.postMessage(open);
  return { channel, open };
}

function updateListeners(): void {
  if (isMainThread) {
    process.off('exit', releaseAll);
    for (const signal of SIGNALS) process.off(signal, onSignal);
    if (releases.size === 0 || interrupt) return;
    process.on('exit', releaseAll);
    for (const signal of SIGNALS) process.prependOnceListener(signal, onSignal);
    return;
  }
  worker ??= listenToMainThread();
  Atomics.store(worker.open, 0, releases.size);
  Atomics.notify(worker.open, 0);
}

/** Calls `release` if the process is interrupted. Returns what cancels that, which `release` must call when it ends. */
export function releaseOnInterrupt(release: () => Promise<unknown>): () => void {
  releases.add(release);
  updateListeners();
  return () => {
    releases.delete(release);
    updateListeners();
  };
}

/** Resolves at once, unless an interrupt is being handled. It then resolves only if the process outlives that. */
export async function waitOutInterrupt(): Promise<void> {
  await interrupt;
}

let isWatching = false;

/** For a main thread that exits on a signal, before its workers start. The exit then blocks until they have released. */
export function releaseWorkersOnExit(): void {
  if (isWatching) return;
  isWatching = true;
  const channel = new BroadcastChannel(CHANNEL);
  const counts: unknown[] = [];
  channel.onmessage = (event) => counts.push(Object(event).data);
  channel.unref();
  process.on('exit', (code) => {
    if (!SIGNALS.some((signal) => code === 128 + constants.signals[signal])) return;
    const receive = (): { message: unknown } | undefined => receiveMessageOnPort(channel as never);
    for (let unread = receive(); unread; unread = receive()) counts.push(unread.message);
    channel.postMessage('release');
    const deadline = Date.now() + GRACE_MS;
    for (const open of counts.filter((count) => count instanceof Int32Array)) {
      for (let left = Atomics.load(open, 0); left > 0 && Date.now() < deadline; left = Atomics.load(open, 0))
        Atomics.wait(open, 0, left, deadline - Date.now());
    }
  });
}

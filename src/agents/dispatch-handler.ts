import { STATUS_CODES } from 'node:http';
import type { Watch } from './other-requests.ts';

// Node's `fetch` hears of a response through the callbacks of a handler. They have one set of names up to Node 25, and
// another from Node 26.

export type Handler = Record<string, ((...given: unknown[]) => unknown) | undefined>;

/** Gives `handler` what `respond` gives, as if a server had sent it. `respond` gets the request's signal. */
export async function answerHandler(
  handler: Handler,
  respond: (signal: AbortSignal) => Promise<Response>,
): Promise<void> {
  const aborting = new AbortController();
  const abort = (reason: unknown): void => aborting.abort(reason);
  const controller = { abort, pause() {}, resume() {}, rawHeaders: [] as Buffer[] };
  const call = (older: [string, ...unknown[]], [newer, ...given]: [string, ...unknown[]]): unknown =>
    handler[older[0]] ? handler[older[0]]?.(...older.slice(1)) : handler[newer]?.(controller, ...given);
  try {
    call(['onConnect', abort], ['onRequestStart']);
    const { status, headers, body } = await respond(aborting.signal);
    const text = STATUS_CODES[status] ?? '';
    controller.rawHeaders = [...headers].flat().map((part) => Buffer.from(part, 'latin1'));
    call(
      ['onHeaders', status, controller.rawHeaders, controller.resume, text],
      ['onResponseStart', status, Object.fromEntries(headers), text],
    );
    for await (const chunk of body ?? []) call(['onData', chunk], ['onResponseData', chunk]);
    call(['onComplete', []], ['onResponseEnd', {}]);
  } catch (error) {
    call(['onError', error], ['onResponseError', error]);
  }
}

/** A response of `fetch` for `answerHandler`, whose body must not be decoded again. Calls `onBreak` if that breaks off. */
export function asDecoded({ status, headers, body }: Response, onBreak: () => void): Response {
  async function* read(): AsyncIterable<Uint8Array> {
    try {
      yield* body ?? [];
    } catch (error) {
      if (Object(error).message === 'terminated') onBreak();
      throw error;
    }
  }
  const isStale = (name: string): boolean =>
    headers.has('content-encoding') && /^content-(encoding|length)$/.test(name);
  return new Response(body && (read() as unknown as BodyInit), {
    status,
    headers: [...headers].filter(([name]) => !isStale(name)),
  });
}

/** A handler that does all that `handler` does, and tells `watch` how the request fares. */
export function watchHandler(handler: Handler, watch: Watch): Handler {
  let hasEnded = false;

  function observe(name: string | symbol, given: unknown[]): void {
    const status = name === 'onHeaders' ? given[0] : name === 'onResponseStart' ? given[1] : 0;
    const error = name === 'onError' ? given[0] : name === 'onResponseError' ? given[1] : undefined;
    if (!error && Number(status) < 200) return;
    // The reason that the sender gives for aborting has no such code.
    const isLost = /^(?!UND_ERR_ABORT)(E|UND_)/.test(String(Object(error).code));
    if (!hasEnded) watch.end(error ? (isLost ? 'no connection' : 'no response') : Number(status));
    else if (isLost) watch.break();
    hasEnded = true;
  }

  return new Proxy(handler, {
    get(target, name) {
      const value = Reflect.get(target, name);
      if (typeof value !== 'function' || !String(name).startsWith('on')) return value;
      return (...given: unknown[]) => {
        observe(name, given);
        return value.apply(target, given);
      };
    },
  });
}

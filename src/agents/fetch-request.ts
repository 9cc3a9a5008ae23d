import { STAND_IN_KEY } from '../core/chat.ts';

/** These describe one connection, which is ours to make. */
const HOP_HEADERS = /^(host|connection|content-length|transfer-encoding|accept-encoding|keep-alive)$/;

/** No provider takes a model request as large. */
export const MAX_REQUEST_BYTES = 100 * 2 ** 20;

/** The arguments of `fetch`, in one form. */
export interface FetchRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: string | Buffer | undefined;
  /** The rest, such as `signal` and `redirect`. */
  init: RequestInit;
}

export function holdsStandIn(headers: Record<string, string>): boolean {
  return Object.values(headers).some((value) => value.includes(STAND_IN_KEY));
}

export function withoutHopHeaders(headers: Headers): Record<string, string> {
  return Object.fromEntries([...headers].filter(([name]) => !HOP_HEADERS.test(name)));
}

/** Building a `Request` costs more than the rest of a call, so the usual form of arguments is read without one. */
export async function readFetchRequest(
  input: string | URL | Request,
  init: RequestInit = {},
): Promise<FetchRequest> {
  const isPlain = !(input instanceof Request) && typeof init.body === 'string';
  const request = isPlain ? undefined : new Request(input, { duplex: 'half', ...init } as RequestInit);
  const read = request?.body ? Buffer.from(await request.arrayBuffer()) : undefined;
  return {
    url: new URL(request?.url ?? String(input)),
    method: (request?.method ?? init.method ?? 'GET').toUpperCase(),
    headers: withoutHopHeaders(request?.headers ?? new Headers(init.headers)),
    body: request ? read : (init.body as string),
    init: input instanceof Request ? { signal: input.signal, redirect: input.redirect, ...init } : init,
  };
}

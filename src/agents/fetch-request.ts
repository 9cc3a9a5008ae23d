/** These describe one connection, which is ours to make. */
const HOP_HEADERS = /^(host|connection|content-length|transfer-encoding|accept-encoding|keep-alive)$/;

/** The arguments of `fetch`, in one form. */
export interface FetchRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: string | Buffer | undefined;
  /** The rest, such as `signal` and `redirect`. */
  init: RequestInit;
}

/** Building a `Request` costs more than the rest of a call, so the usual form of arguments is read without one. */
export async function readFetchRequest(
  input: string | URL | Request,
  init: RequestInit = {},
): Promise<FetchRequest> {
  const isPlain = !(input instanceof Request) && typeof init.body === 'string';
  const request = isPlain ? undefined : new Request(input, { duplex: 'half', ...init } as RequestInit);
  const headers = [...(request?.headers ?? new Headers(init.headers))].filter(
    ([name]) => !HOP_HEADERS.test(name),
  );
  const read = request?.body ? Buffer.from(await request.arrayBuffer()) : undefined;
  return {
    url: new URL(request?.url ?? String(input)),
    method: (request?.method ?? init.method ?? 'GET').toUpperCase(),
    headers: Object.fromEntries(headers),
    body: request ? read : (init.body as string),
    init: input instanceof Request ? { signal: input.signal, redirect: input.redirect, ...init } : init,
  };
}

import { once } from 'node:events';
import http, {
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type RequestOptions,
} from 'node:http';
import https from 'node:https';
import { getProxyForUrl } from 'proxy-from-env';

// Model requests and downloads both go through here. Node's own fetch gives up on a reply after 300 s, reads no proxy
// variables before Node 22, and is slower to start.

/** An idle connection is closed after this long, since many servers close theirs at five seconds. It ends no request. */
const IDLE_MS = 4000;
/** Keeps a silent connection known to routers. Node's own delay of a second breaks some of them. */
export const KEEP_ALIVE_MS = 60_000;
const STALL_SECONDS = 60;
const MAX_REDIRECTS = 10;

/** The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` give this URL. A SOCKS proxy is not supported. */
export function findProxy(url: URL): URL | undefined {
  const proxy = getProxyForUrl(url.href);
  return /^https?:/i.test(proxy) && URL.canParse(proxy) ? new URL(proxy) : undefined;
}

/** A pool of connections to the server of `url`. */
export async function createAgent(url: URL, proxy: URL | undefined): Promise<http.Agent> {
  const options = { keepAlive: true, keepAliveMsecs: KEEP_ALIVE_MS, timeout: IDLE_MS };
  const secure = url.protocol === 'https:';
  if (!proxy) return new (secure ? https : http).Agent(options);
  if (secure) return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
  return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
}

/** Tells our own requests from those of the user's code. */
export const ownRequests = new WeakSet<object>();

export function startRequest(url: URL, options: RequestOptions): ClientRequest {
  const request = (url.protocol === 'https:' ? https : http).request(url, options);
  ownRequests.add(request);
  // A proxy's refusal becomes an error, since it would otherwise be taken for the server's reply.
  request.on('proxyConnect', ({ statusCode }) => {
    if (statusCode !== 200)
      request.emit(
        'error',
        Object.assign(new Error(`the proxy answered ${statusCode}`), { code: `PROXY_${statusCode}` }),
      );
  });
  // This listener keeps a failure after the headers from ending the process. The caller gets it through the body.
  return request.on('error', () => {});
}

/** The seconds that a server asks us to wait: its `Retry-After`, or the time left of a `RateLimit` that is used up. */
export function readWait({ 'retry-after': after = '', ratelimit }: IncomingHttpHeaders): number | undefined {
  const seconds = /^-?[\d.]+$/.test(after) ? Number(after) : (Date.parse(after) - Date.now()) / 1000;
  if (!Number.isNaN(seconds)) return Math.max(0, Math.ceil(seconds));
  const usedUp = String(ratelimit)
    .split(',')
    .filter((limit) => !/\br=[1-9]/.test(limit));
  const waits = usedUp.flatMap((limit) => /\bt=(\d+)/.exec(limit)?.[1] ?? []).map(Number);
  // `t=0` means less than a second, so the wait is at least one.
  return waits.length > 0 ? Math.max(1, ...waits) : undefined;
}

export class HttpStatusError extends Error {
  readonly code = 'HTTP_STATUS';
  readonly status: number;
  /** How long the server asked us to wait, if it did. */
  readonly retryAfterSeconds: number | undefined;

  constructor(status: number, headers: IncomingHttpHeaders) {
    super(`HTTP ${status}`);
    this.status = status;
    this.retryAfterSeconds = readWait(headers);
  }
}

export class TooLargeError extends Error {
  readonly code = 'TOO_LARGE';
}

interface DownloadOptions {
  headers?: Record<string, string>;
  signal?: AbortSignal;
  maxBytes?: number;
  /** Gets the headers of each response, whatever its status. */
  onHeaders?(headers: IncomingHttpHeaders): void;
}

/** A file, piece by piece. It follows redirects, and sends `headers` to the first host alone. */
export async function* download(
  address: string,
  { headers = {}, signal, maxBytes = Number.POSITIVE_INFINITY, onHeaders }: DownloadOptions = {},
): AsyncGenerator<Buffer> {
  const stall = new AbortController();
  const stalled = new Error(`nothing arrived for ${STALL_SECONDS} seconds`);
  const timer = setTimeout(() => stall.abort(stalled), STALL_SECONDS * 1000);
  const stop = AbortSignal.any([stall.signal, ...(signal ? [signal] : [])]);
  let url = new URL(address);
  const { origin } = url;
  let agent: http.Agent | undefined;
  try {
    for (let redirects = 0; ; redirects++) {
      agent?.destroy();
      agent = await createAgent(url, findProxy(url));
      const request = startRequest(url, {
        agent,
        signal: stop,
        headers: url.origin === origin ? headers : {},
      });
      const [response] = (await once(request.end(), 'response', { signal: stop })) as [IncomingMessage];
      const {
        statusCode = 0,
        headers: { location, 'content-length': length },
      } = response;
      onHeaders?.(response.headers);
      if (statusCode === 200) {
        const tooLarge = new TooLargeError(`over ${maxBytes} bytes`);
        if (Number(length) > maxBytes) throw tooLarge;
        let received = 0;
        for await (const piece of response) {
          received += piece.length;
          if (received > maxBytes) throw tooLarge;
          timer.refresh();
          yield piece;
        }
        return;
      }
      response.destroy();
      if (!location || statusCode >= 400 || redirects === MAX_REDIRECTS)
        throw new HttpStatusError(statusCode, response.headers);
      url = new URL(location, url);
    }
  } catch (error) {
    throw stop.aborted ? stop.reason : error;
  } finally {
    clearTimeout(timer);
    agent?.destroy();
  }
}

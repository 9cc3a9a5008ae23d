import { APIConnectionError, APIConnectionTimeoutError, APIError, OpenAI } from 'openai';
import { runAbortable } from '../../util/abort.ts';
import { EndpointError } from '../../util/errors.ts';
import type { Body } from './body.ts';
import { readCredentials } from './credentials.ts';
import type { EndpointOptions } from './options.ts';
import { maskSecrets, type SecretMask } from './secrets.ts';
import { openTransport, type ReadResponse, TransportError } from './transport.ts';
import type { Json } from './wire.ts';

/** A stream may be silent for a third of `timeout`, and at least this long. */
const LEAST_IDLE_SECONDS = 300;

/** What came of one HTTP request. */
export type HttpResult =
  | ({ status: number; headers: Headers; seconds: number } & Body)
  | { failure: 'unreachable' | 'broken' | 'timeout' | 'rejected'; reason: string };

export interface Connection {
  /** The base URL without its credentials or query, for messages. */
  name: string;
  secrets: string[];
  mask: SecretMask;
  /** Whether a connection to the server was ever made. */
  reached(): boolean;
  /** Rejects only when `signal` aborts, or when the key cannot be sent. */
  post(path: string, body: Json, seconds: number, signal: AbortSignal): Promise<HttpResult>;
  /** The same for an agent's request. `path` follows the base URL, and our key takes the place of its stand-in. */
  forward(
    path: string,
    headers: Record<string, string>,
    body: string,
    seconds: number,
    signal: AbortSignal,
  ): Promise<HttpResult>;
  close(): Promise<void>;
}

/** The client keeps only a body's `error` field, and vLLM, Gemini and FastAPI put their reasons elsewhere. */
class Client extends OpenAI {
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, { text: text ?? JSON.stringify(body) }, undefined, headers);
  }
}

function withOwnHeaders(init: RequestInit = {}): RequestInit {
  const isOwn = ([name]: [string, string]): boolean =>
    /^(accept|authorization|content-type|user-agent)$/.test(name);
  return { ...init, headers: new Headers([...new Headers(init.headers)].filter(isOwn)) };
}

function startClock(): () => number {
  const started = performance.now();
  return () => (performance.now() - started) / 1000;
}

function toHttpResult({ status, headers, received }: ReadResponse, seconds: number): HttpResult {
  return { status, headers, ...received, seconds };
}

export function connect(baseUrl: string, options: EndpointOptions): Connection {
  const { apiKey, useProxy, timeScale = 1 } = options;
  const idleSeconds = Math.max(options.timeout / 3, LEAST_IDLE_SECONDS) * timeScale;
  const url = new URL(baseUrl);
  const key = apiKey?.trim();
  const { name, authorization, secrets, authorize } = readCredentials(baseUrl, key);
  const { fetch, reached, close } = openTransport(url, idleSeconds, useProxy);

  const client = new Client({
    baseURL: name,
    // The client insists on a key. The header below decides what is sent.
    apiKey: 'unused',
    adminAPIKey: null,
    defaultQuery: Object.fromEntries(url.searchParams),
    maxRetries: 0,
    logLevel: 'off',
    fetch: options.ownHeadersOnly ? (target, init) => fetch(target, withOwnHeaders(init)) : fetch,
  });
  const headers = { authorization };

  function checkKey(): void {
    if (!key || !/[^ -~]/.test(key)) return;
    const cure = 'Set OPENAI_API_KEY to the key alone.';
    throw new EndpointError(`The key holds a character that HTTP cannot carry. ${cure}`, { fatal: true });
  }

  async function post(path: string, body: Json, seconds: number, signal: AbortSignal): Promise<HttpResult> {
    checkKey();
    const elapsed = startClock();
    try {
      const timeout = Math.ceil(seconds * 1000);
      const response = await client.post(path, { body, headers, timeout, signal }).asResponse();
      return toHttpResult(response as ReadResponse, elapsed());
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof APIConnectionTimeoutError) {
        return { failure: 'timeout', reason: `no reply within ${seconds} s` };
      }
      if (error instanceof APIConnectionError && error.cause instanceof TransportError)
        return { failure: error.cause.code, reason: error.cause.reason };
      if (!(error instanceof APIError && error.headers)) throw error;
      return { status: error.status, headers: error.headers, text: error.error.text, seconds: elapsed() };
    }
  }

  async function forward(
    path: string,
    own: Record<string, string>,
    body: string,
    seconds: number,
    signal: AbortSignal,
  ): Promise<HttpResult> {
    checkKey();
    const target = authorize(path, own);
    const elapsed = startClock();
    const expiry = new AbortController();
    const timer = setTimeout(() => expiry.abort(), seconds * 1000);
    try {
      const response = await runAbortable([signal, expiry.signal], (signal) =>
        fetch(target.url, { headers: new Headers(target.headers), body, signal }),
      );
      return toHttpResult(response, elapsed());
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof TransportError) return { failure: error.code, reason: error.reason };
      if (expiry.signal.aborted) return { failure: 'timeout', reason: `no reply within ${seconds} s` };
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    name,
    secrets,
    mask: maskSecrets(secrets),
    reached,
    post,
    forward,
    close,
  };
}

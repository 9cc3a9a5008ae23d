import { unescape as decode } from 'node:querystring';
import { APIConnectionError, APIConnectionTimeoutError, APIError, OpenAI } from 'openai';
import { EndpointError } from '../../util/errors.ts';
import type { EndpointOptions } from './options.ts';
import { maskSecrets, type SecretMask } from './secrets.ts';
import { openTransport, TransportError } from './transport.ts';
import type { Json } from './wire.ts';

/** What came of one HTTP request. */
export type Answer =
  | { status: number; headers: Headers; text: string }
  | { failure: 'unreachable' | 'broken' | 'timeout' | 'rejected'; reason: string };

export interface Connection {
  /** The base URL without its credentials or query, for messages. */
  name: string;
  mask: SecretMask;
  /** Whether a connection to the server was ever made. */
  reached(): boolean;
  /** Rejects only when `signal` aborts, or when the key cannot be sent. */
  post(path: string, body: Json, seconds: number, signal: AbortSignal): Promise<Answer>;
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

export function connect(baseUrl: string, { apiKey, useProxy }: EndpointOptions): Connection {
  const url = new URL(baseUrl);
  const name = url.origin + url.pathname.replace(/\/+$/, '');
  const key = apiKey?.trim();
  const login = [url.username, url.password].map((part) => decode(part));
  const basic = login.some(Boolean) ? Buffer.from(login.join(':')).toString('base64') : undefined;
  const { fetch, reached, close } = openTransport(url, useProxy);

  const client = new Client({
    baseURL: name,
    // The client insists on a key. The header below decides what is sent.
    apiKey: 'unused',
    adminAPIKey: null,
    defaultQuery: Object.fromEntries(url.searchParams),
    maxRetries: 0,
    logLevel: 'off',
    fetch,
  });
  const headers = { authorization: basic ? `Basic ${basic}` : key ? `Bearer ${key}` : null };

  async function post(path: string, body: Json, seconds: number, signal: AbortSignal): Promise<Answer> {
    if (key && /[^ -~]/.test(key)) {
      const cure = 'Set OPENAI_API_KEY to the key alone.';
      throw new EndpointError(`The key holds a character that HTTP cannot carry. ${cure}`, { fatal: true });
    }
    try {
      const timeout = Math.ceil(seconds * 1000);
      const response = await client.post(path, { body, headers, timeout, signal }).asResponse();
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof APIConnectionTimeoutError) {
        return { failure: 'timeout', reason: `no reply within ${seconds} s` };
      }
      if (error instanceof APIConnectionError && error.cause instanceof TransportError)
        return { failure: error.cause.code, reason: error.cause.reason };
      if (!(error instanceof APIError && error.headers)) throw error;
      return { status: error.status, headers: error.headers, text: error.error.text };
    }
  }

  return {
    name,
    mask: maskSecrets([key, basic, ...login, ...url.searchParams.values()].flatMap((secret) => secret || [])),
    reached,
    post,
    close,
  };
}

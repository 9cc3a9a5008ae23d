import { unescape as decode } from 'node:querystring';
import { APIConnectionError, APIConnectionTimeoutError, APIError, OpenAI } from 'openai';
import { Agent } from 'undici';
import { EndpointError } from '../../core/errors.ts';
import { type Json, objectIn } from './wire.ts';

/** Short enough to report a server that never accepts a connection within five seconds. */
const CONNECT_TIMEOUT_MS = 3500;

/** What came of one HTTP request. */
export type Answer =
  | { status: number; headers: Headers; text: string }
  | { failure: 'unreachable' | 'broken' | 'timeout'; reason: string };

export interface Connection {
  /** The base URL without its credentials or query, for messages. */
  name: string;
  secrets: string[];
  /** Whether a connection to the server was ever made. */
  reached(): boolean;
  /** Rejects only when `signal` aborts, or when the key cannot be sent. */
  post(path: string, body: Json, seconds: number, signal: AbortSignal): Promise<Answer>;
  close(): Promise<void>;
}

/** Has no `cause`, since the client takes any cause that mentions a time-out for its own. */
class SocketFailure extends Error {
  readonly answer: Answer;

  constructor(error: unknown, reached: boolean) {
    super('socket failure');
    const { code, syscall, name } = objectIn(error);
    const connecting =
      !reached || syscall === 'connect' || syscall === 'getaddrinfo' || /CONNECT_|REFUSED/.test(String(code));
    const reason = String(code ?? name).replace('UND_ERR_', '');
    this.answer = connecting
      ? { failure: 'unreachable', reason }
      : { failure: 'broken', reason: `the connection was dropped (${reason})` };
  }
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

export function connect(baseUrl: string, apiKey: string | undefined): Connection {
  const url = new URL(baseUrl);
  const name = url.origin + url.pathname.replace(/\/+$/, '');
  const key = apiKey?.trim();
  const login = [url.username, url.password].map((part) => decode(part));
  const basic = login.some(Boolean) ? Buffer.from(login.join(':')).toString('base64') : undefined;
  // Node's own limits of 300 s are lifted: the client's time-out is the only one.
  const agent = new Agent({ headersTimeout: 0, bodyTimeout: 0, connectTimeout: CONNECT_TIMEOUT_MS });
  let reached = false;
  agent.on('connect', () => {
    reached = true;
  });

  /** Reads the body before it returns, so that the time-out covers it, and spares the cost of web streams. */
  async function fetchWhole(target: string | URL | Request, init: RequestInit = {}): Promise<Response> {
    try {
      const { statusCode, headers, body } = await agent.request({
        origin: url.origin,
        path: String(target).slice(url.origin.length),
        method: 'POST',
        headers: Object.fromEntries(init.headers as Headers),
        body: init.body as string,
        signal: init.signal,
      });
      const text = await body.text();
      const response = new Response(null, { status: statusCode, headers: headers as Record<string, string> });
      return Object.assign(response, { text: async () => text });
    } catch (error) {
      throw reached && init.signal?.aborted ? error : new SocketFailure(error, reached);
    }
  }

  const client = new Client({
    baseURL: name,
    // The client insists on a key. The header below decides what is sent.
    apiKey: 'unused',
    adminAPIKey: null,
    defaultQuery: Object.fromEntries(url.searchParams),
    maxRetries: 0,
    logLevel: 'off',
    fetch: fetchWhole,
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
      if (error instanceof APIConnectionError && error.cause instanceof SocketFailure)
        return error.cause.answer;
      if (!(error instanceof APIError && error.headers)) throw error;
      return { status: error.status, headers: error.headers, text: error.error.text };
    }
  }

  return {
    name,
    secrets: [key, basic, ...login, ...url.searchParams.values()].flatMap((secret) => secret || []),
    reached: () => reached,
    post,
    close: () => agent.destroy(),
  };
}

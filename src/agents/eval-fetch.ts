import { AsyncLocalStorage } from 'node:async_hooks';

/** The `fetch` of the case that is running. */
export const caseFetch = new AsyncLocalStorage<typeof fetch>();

const original = globalThis.fetch;

/** The global `fetch`, even where that has been replaced by `evalFetch` or by something that calls it. */
export function plainFetch(...request: Parameters<typeof fetch>): Promise<Response> {
  return caseFetch.run(original, globalThis.fetch, ...request);
}

/**
 * The `fetch` of an agent's context, for a client that is built once. It finds the case that calls it. Outside a case
 * it is the global `fetch`.
 *
 * @example
 * const client = new OpenAI({ fetch: evalFetch });
 */
export function evalFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  return (caseFetch.getStore() ?? plainFetch)(input, init);
}

import { caseScope } from '../core/case-scope.ts';
import { readFetchRequest } from './fetch-request.ts';
import { listSenders } from './open-cases.ts';
import { plainFetch, sendOther } from './other-requests.ts';

/**
 * The `fetch` of an agent's context, for a client that is built once. It finds the case that calls it. In a tool or a
 * scorer it only tells an outage from an answer, and outside a case it is the global `fetch`.
 *
 * @example
 * const client = new OpenAI({ fetch: evalFetch });
 */
export async function evalFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const { context, fetch } = caseScope.getStore() ?? {};
  if (fetch) return fetch(input, init);
  // A queue that was started outside any case may be working for any that is open.
  const cases = context ? [context] : listSenders();
  return cases.length > 0 ? sendOther(await readFetchRequest(input, init), cases) : plainFetch(input, init);
}

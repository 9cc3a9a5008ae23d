import { hash } from 'node:crypto';
import { type RelayRequest, type Reply, STAND_IN_KEY } from '../core/chat.ts';
import type { CaseContext } from '../core/recorder.ts';
import type { Hold } from '../core/user-code.ts';
import { runAbortable } from '../util/abort.ts';
import { EndpointError, errorMessage, RefusalError, TaskError } from '../util/errors.ts';
import { parseJson } from '../util/files.ts';
import { hashJson } from '../util/hash.ts';
import { formatCount } from '../util/text.ts';
import { detectApi, isLostThread, readMessages, readPreviousId } from './model-requests.ts';
import { openOtherRequests } from './other-requests.ts';
import { createTranscriber } from './transcript.ts';

/** Far above any real agent's. It stops a loop that would never end. */
const MAX_REQUESTS = 1000;
const MAX_REFUSALS = 100;
/** These describe one connection, which is ours to make. */
const HOP_HEADERS = /^(host|connection|content-length|transfer-encoding|accept-encoding|keep-alive)$/;

/** The run's server, as an agent sees it. */
export interface RunServer {
  baseURL: string;
  model: string;
  /** Whether it has a URL or a key, and which variables are missing, as a sentence. */
  reachable: boolean;
  unset?: string;
}

export interface CaseFetch {
  fetch: typeof fetch;
  /** The reply that came last. */
  lastReply(): Reply | undefined;
  /** For an agent that has answered. Throws if that answer may rest on a reply that never reached it. */
  finish(): Promise<void>;
}

/** No framework retries a 400, so ours stays the only layer of retries. */
function refuse(error: unknown): Response {
  const body = { error: { message: errorMessage(error), type: 'vitest_proctor_error' } };
  return Response.json(body, { status: 400, headers: { 'x-should-retry': 'false' } });
}

/** Building a `Request` costs more than the rest of a call, so the usual form of arguments is read without one. */
async function readArguments(
  input: string | URL | Request,
  init: RequestInit = {},
): Promise<{
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: string | Buffer | undefined;
  signal: AbortSignal | null | undefined;
}> {
  const isPlain = !(input instanceof Request) && typeof init.body === 'string';
  const request = isPlain ? undefined : new Request(input, { duplex: 'half', ...init } as RequestInit);
  const headers = [...(request?.headers ?? new Headers(init.headers))].filter(
    ([name]) => !HOP_HEADERS.test(name),
  );
  return {
    url: new URL(request?.url ?? String(input)),
    method: (request?.method ?? init.method ?? 'GET').toUpperCase(),
    headers: Object.fromEntries(headers),
    body: request
      ? request.body
        ? Buffer.from(await request.arrayBuffer())
        : undefined
      : (init.body as string),
    signal: request?.signal ?? init.signal,
  };
}

/** `stop` ends the case: its first reason is the case's failure. */
export function createCaseFetch(
  context: CaseContext,
  server: RunServer,
  stop: AbortController,
  hold: Hold,
): CaseFetch {
  const { variant, model, recording, question, repeat } = context;
  const transcribe = createTranscriber(context);
  const others = openOtherRequests(model);
  const occurrences = new Map<string, number>();
  /** Replies that the agent stopped waiting for. Its next identical request gets that one, and pays nothing. */
  const abandoned = new Map<string, Promise<Reply>[]>();
  let [requests, refusals] = [0, 0];
  let last: Reply | undefined;

  /** No framework sends a seed, so the case and the count of such requests keep their replies apart. */
  function createKey(content: string): string {
    const occurrence = occurrences.get(content) ?? 0;
    occurrences.set(content, occurrence + 1);
    return hashJson([
      'agent',
      variant.topology.name,
      variant.sampling.seed,
      question.id,
      repeat,
      content,
      occurrence,
    ]);
  }

  function fail(error: unknown): void {
    recording.failures.push(error);
    stop.abort(error);
  }

  async function ask(request: RelayRequest): Promise<Reply> {
    if (++requests > MAX_REQUESTS)
      throw new TaskError(
        `The agent made over ${formatCount(MAX_REQUESTS)} model requests for one question.`,
      );
    const hasStandIn = Object.values(request.headers).some((value) => value.includes(STAND_IN_KEY));
    if (server.unset && (request.json.model === '' || (hasStandIn && !request.server && !server.reachable)))
      throw new EndpointError(`The agent asks the run's model, and the run has none. ${server.unset}`, {
        fatal: true,
      });
    if (request.json.model === server.model) recording.tally.askedOwnModel = true;
    const record = transcribe(request.messages, readPreviousId(request.json));
    await others.commit();
    // Not `stop`: a request that is paid for is stored, whatever becomes of the case.
    last = await model.relay(request, context.signal);
    record(last);
    if (last.finish === 'refused')
      throw new RefusalError("The provider's content filter stopped this request.");
    return last;
  }

  async function relay(
    content: string,
    describe: (key: string) => RelayRequest,
    signal: AbortSignal | null | undefined,
  ): Promise<Response> {
    let asking = abandoned.get(content)?.shift();
    if (!asking) {
      asking = hold(ask(describe(createKey(content))));
      recording.pending.push(asking.catch(fail));
    }
    const answering = asking.then(
      ({ response }) =>
        new Response(response?.body, {
          status: response?.status,
          headers: { 'content-type': response?.type ?? '' },
        }),
      refuse,
    );
    try {
      return await (signal ? runAbortable([signal], () => answering) : answering);
    } catch (error) {
      abandoned.set(content, [...(abandoned.get(content) ?? []), asking]);
      throw error;
    }
  }

  async function caseFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const { url, method, headers, body, signal } = await readArguments(input, init);
    // An agent that goes on asking after many refusals is left waiting, since its loop would block every other case.
    if (stop.signal.aborted)
      return ++refusals > MAX_REFUSALS ? new Promise(() => {}) : refuse(stop.signal.reason);
    signal?.throwIfAborted();
    const isOurs = `${url.origin}${url.pathname}/`.startsWith(`${server.baseURL}/`);
    const path = isOurs ? `${url.origin}${url.pathname}`.slice(server.baseURL.length) : url.pathname;
    const place = isOurs ? path : url.hostname + path;
    const digest = hash('sha256', body ?? '');
    const json =
      method === 'POST' && /\/(completions|responses|messages)\/?$/.test(path)
        ? parseJson(String(body))
        : undefined;
    const api = detectApi(path, json);
    if (!api) {
      if (method === 'POST' && body?.includes('"model":'))
        recording.tally.uncounted = (recording.tally.uncounted ?? 0) + 1;
      const target =
        isOurs && model.authorize ? model.authorize(path + url.search, headers) : { url, headers };
      const request = new Request(target.url, {
        method,
        headers: target.headers,
        body: body as BodyInit,
        signal,
        redirect: init?.redirect,
      });
      return others.send(request, createKey(`${method} ${place}${url.search} ${digest}`));
    }
    const describe = (key: string): RelayRequest => {
      const fields = json as RelayRequest['json'];
      return {
        api,
        server: isOurs ? undefined : url.origin,
        path: path + url.search,
        headers,
        body: String(body),
        json: fields,
        messages: readMessages(fields),
        key,
      };
    };
    return relay(`${place} ${digest}`, describe, signal);
  }

  return {
    fetch: caseFetch,
    lastReply: () => last,
    async finish() {
      await others.commit();
      if (last && isLostThread(last))
        throw new EndpointError(
          'The server cannot go on from an earlier reply, and the agent did not send the conversation again. Run afresh (EVAL_FRESH=1), without the cache.',
        );
      if ([...abandoned.values()].flat().length === 0) return;
      throw new TaskError(
        'The agent stopped waiting for a reply, perhaps because the request was queued or retried. That reply is stored, so the same command scores this case.',
      );
    },
  };
}

import { askModel, type CaseContext, isLostThread } from '../core/case-context.ts';
import { type RelayRequest, type Reply, STAND_IN_KEY } from '../core/chat.ts';
import type { Hold } from '../core/user-code.ts';
import { runAbortable } from '../util/abort.ts';
import { EndpointError, errorMessage, LostThreadError, RefusalError, TaskError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { formatCount } from '../util/text.ts';
import { readFetchRequest } from './fetch-request.ts';
import { findPathUnder, readModelRequest, readPreviousId } from './model-requests.ts';
import { findAsker, findMark, listSenders, type OpenCase, openCases } from './open-cases.ts';
import { sendOther } from './other-requests.ts';
import { hashRequestShape } from './request-shape.ts';
import { createTranscriber } from './transcript.ts';

/** Far above any real agent's. It stops a loop that would never end. */
const MAX_REQUESTS = 1000;
const MAX_REFUSALS = 100;
const MAX_SHAPES = 8;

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
  /** For an agent that has answered or thrown. Throws if that may rest on a reply that never reached it. */
  check(): void;
  /** Stops the agent's clocks, as for a model's reply, while the user writes. */
  pause: Hold;
}

interface AgentCase extends OpenCase {
  /** `content` is equal for equal requests. */
  relay(
    content: string,
    request: Omit<RelayRequest, 'key'>,
    signal: RequestInit['signal'],
  ): Promise<Response>;
}

/** No framework retries a 400, so ours stays the only layer of retries. */
function refuse(error: unknown): Response {
  const body = { error: { message: errorMessage(error), type: 'vitest_proctor_error' } };
  return Response.json(body, { status: 400, headers: { 'x-should-retry': 'false' } });
}

function toResponse({ response }: Reply): Response {
  return new Response(response?.body, {
    status: response?.status,
    headers: { 'content-type': response?.type ?? '' },
  });
}

/** Refuses a request whose reply could never be scored. */
function checkRequest({ headers, json, server: elsewhere }: RelayRequest, server: RunServer): void {
  const hasStandIn = Object.values(headers).some((value) => value.includes(STAND_IN_KEY));
  const problem =
    server.unset && (json.model === '' || (hasStandIn && !elsewhere && !server.reachable))
      ? `The agent asks the run's model, and the run has none. ${server.unset}`
      : json.background === true &&
        'The agent asks for a background reply, which cannot be stored or counted. Leave background out.';
  if (problem) throw new EndpointError(problem, { fatal: true });
}

/** `stop` ends the case: its first reason is the case's failure. */
export function createCaseFetch(
  context: CaseContext,
  server: RunServer,
  stop: AbortController,
  hold: Hold,
): CaseFetch {
  const { variant, model, question, posed, repeat } = context;
  const transcribe = createTranscriber(context);
  const occurrences = new Map<string, number>();
  /** Replies that the agent stopped waiting for. Its next identical request gets that one, and pays nothing. */
  const abandoned = new Map<string, Promise<Reply>[]>();
  let [requests, refusals] = [0, 0];
  let isLost = false;
  let lastTick = performance.now();

  const own: AgentCase = {
    context,
    mark: findMark(question.given ? question.given.input : posed.prompt),
    waiting: 0,
    relay,
    fail(error) {
      context.failures.push(error);
      stop.abort(error);
    },
  };
  openCases.add(own);
  stop.signal.addEventListener('abort', () => openCases.delete(own));

  /** Counts the time since the last call as the agent's own, unless it was waiting for the model. */
  function tick(waitingChange: number): void {
    const now = performance.now();
    if (own.waiting === 0) context.seconds += (now - lastTick) / 1000;
    own.waiting += waitingChange;
    lastTick = now;
  }

  /** No framework sends a seed, so the case and the count of such requests keep their replies apart. */
  function createKey(content: string): string {
    const occurrence = occurrences.get(content) ?? 0;
    occurrences.set(content, occurrence + 1);
    const { topology, sampling } = variant;
    return hashJson(['agent', topology.name, sampling.seed, question.id, repeat, content, occurrence]);
  }

  async function ask(request: RelayRequest): Promise<Reply> {
    if (++requests > MAX_REQUESTS)
      throw new TaskError(
        `The agent made over ${formatCount(MAX_REQUESTS)} model requests for one question.`,
      );
    checkRequest(request, server);
    if (request.json.model === server.model && context.askedOwnModel !== 'there')
      context.askedOwnModel = request.server ? 'elsewhere' : 'there';
    const { messages, json } = request;
    const opens =
      requests === 1 ||
      !(readPreviousId(json) || messages.some(({ role }) => role === 'assistant' || role === 'tool'));
    // Without a system prompt, a later conversation opens with what a model has written.
    if (
      opens &&
      context.requestShapes.size < MAX_SHAPES &&
      (requests === 1 || messages[0]?.role === 'system')
    )
      context.requestShapes.add(hashRequestShape(request, own.mark, server.model));
    const reply = await transcribe(messages, readPreviousId(json), (speaker, onReply) =>
      // Not `stop`: a request that is paid for is stored, whatever becomes of the case.
      askModel(context, { speaker, messages }, (hints) =>
        model.relay(request, context.signal, hints).then(onReply),
      ),
    );
    isLost = isLostThread(reply);
    if (reply.finish === 'refused')
      throw new RefusalError("The provider's content filter stopped this request.");
    return reply;
  }

  async function relay(...[content, request, signal]: Parameters<AgentCase['relay']>): Promise<Response> {
    // An agent that goes on asking after many refusals is left waiting, since its loop would block every other case.
    if (stop.signal.aborted)
      return ++refusals > MAX_REFUSALS ? new Promise(() => {}) : refuse(stop.signal.reason);
    let asking = abandoned.get(content)?.shift();
    if (!asking) {
      asking = pause(ask({ ...request, key: createKey(content) }));
      context.pending.push(asking.catch(own.fail));
    }
    const answering = asking.then(toResponse, refuse);
    try {
      return await (signal ? runAbortable([signal], () => answering) : answering);
    } catch (error) {
      abandoned.set(content, [...(abandoned.get(content) ?? []), asking]);
      throw error;
    }
  }

  async function caseFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const request = await readFetchRequest(input, init);
    const { url, headers } = request;
    const { signal } = request.init;
    signal?.throwIfAborted();
    const asked = readModelRequest(request, server.baseURL);
    if (asked) return findAsker(own, asked.messages).relay(asked.content, asked, signal);
    const path = findPathUnder(server.baseURL, url);
    const authorized = path === undefined ? undefined : model.authorize?.(path + url.search, headers);
    return sendOther({ ...request, ...authorized }, listSenders(own), path !== undefined);
  }

  function check(): void {
    tick(0);
    if (isLost)
      throw new LostThreadError(
        'The server cannot go on from an earlier reply, and the agent did not send the conversation again.',
      );
    if ([...abandoned.values()].flat().length === 0) return;
    throw new TaskError(
      'The agent stopped waiting for a reply, perhaps because the request was queued or retried. That reply is stored, so the same command scores this case.',
    );
  }

  function pause<T>(waiting: Promise<T>): Promise<T> {
    tick(1);
    return hold(waiting.finally(() => tick(-1)));
  }

  return { fetch: caseFetch, check, pause };
}

import type { UserCode } from '../core/case-scope.ts';
import type { RelayRequest, Reply } from '../core/chat.ts';
import { nameCode } from '../core/user-code.ts';
import { isBinary } from '../models/openai/stream.ts';
import { withoutAddedUsage } from '../models/openai/stream-usage.ts';
import { runAbortable } from '../util/abort.ts';
import { EndpointError, errorMessage, TaskError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { formatCount } from '../util/text.ts';
import { askForCode } from './ask-model.ts';
import type { Asker } from './askers.ts';
import { type ModelRequest, readIfFromModel } from './model-requests.ts';

/** Far above any real agent's. It stops a loop that would never end. */
const MAX_REQUESTS = 1000;
/** An index may be built one text at a time, so an embedding counts as only a part of a request. */
const EMBEDDING_SHARE = 0.01;
const MAX_REFUSALS = 100;

/** What is kept of the model requests of one call of the user's code. */
interface Asked {
  requests: number;
  refusals: number;
  /** Replies that the code stopped waiting for. Its next identical request gets that one, and pays nothing. */
  abandoned: Map<string, Promise<Reply>[]>;
}

const askedByCode = new WeakMap<UserCode, Asked>();
/** How often each request has been made: by case, or by variant where it belongs to no case. */
const occurrences = new WeakMap<object, Map<string, number>>();

/** An error that OpenAI's and Anthropic's clients both read. No framework retries a 400, so ours stays the only layer of retries. */
export function refuse(error: unknown, status = 400): Response {
  const body = { type: 'error', error: { message: errorMessage(error), type: 'invalid_request_error' } };
  return Response.json(body, { status, headers: { 'x-should-retry': 'false' } });
}

function toResponse(request: ModelRequest, { response }: Reply): Response {
  const { status, type = '' } = response ?? {};
  const body = withoutAddedUsage(request, response?.body ?? '');
  return new Response(isBinary(type) ? Buffer.from(body, 'latin1') : body, {
    status,
    headers: { 'content-type': type },
  });
}

/**
 * Keys a request by its case and by how often it has been made, since no framework sends a seed. `step` is 0 for a
 * request that is only being looked up.
 */
function withKeys(
  { code: { context, kind, name }, match }: Asker,
  request: ModelRequest,
  step = 1,
): RelayRequest {
  const { variant, question, repeat } = context;
  const [owner, place] = match === 'none' ? [variant, []] : [context, [question.id, repeat]];
  const sender = name === undefined ? kind : `${kind} ${name}`;
  const counts = occurrences.get(owner) ?? new Map<string, number>();

  function count(content: string): NonNullable<RelayRequest['former']> {
    const occurrence = counts.get(sender + content) ?? 0;
    occurrences.set(owner, counts.set(sender + content, occurrence + step));
    const keyOf = (nth: number): string =>
      hashJson([sender, variant.topology.name, variant.sampling.seed, ...place, content, nth]);
    return { keyOf, occurrence };
  }

  const { content, formerContent } = request;
  const { keyOf, occurrence } = count(content);
  return { ...request, key: keyOf(occurrence), former: formerContent ? count(formerContent) : undefined };
}

function fail({ context, stop }: UserCode, error: unknown): void {
  context.failures.push(error);
  stop.abort(error);
}

/** Voids each other case that may be waiting for this reply, since it would be scored without it. */
function failSuspects({ code, listSuspects }: Asker, error: unknown): void {
  const isFatal = error instanceof EndpointError && error.fatal;
  for (const other of listSuspects()) if (other !== code) fail(other, isFatal ? error : toUnknown(error));
}

function toUnknown(error: unknown): EndpointError {
  return new EndpointError(`A model request failed, and its case is unknown: ${errorMessage(error)}`);
}

function failAll(asker: Asker, error: unknown): void {
  const isOwn = asker.match === 'known' || (error instanceof EndpointError && error.fatal);
  failSuspects(asker, error);
  fail(asker.code, isOwn ? error : toUnknown(error));
}

/** Answers a model request of the user's code. Rejects only when `signal` aborts: a failure is a 400, and voids the case. */
async function relay(asker: Asker, request: ModelRequest, signal: RequestInit['signal']): Promise<Response> {
  const { code, match } = asker;
  const { context, stop } = code;
  const { api, content } = request;
  const asked: Asked = askedByCode.get(code) ?? { requests: 0, refusals: 0, abandoned: new Map() };
  askedByCode.set(code, asked);
  asked.requests += api === 'embeddings' ? EMBEDDING_SHARE : 1;
  if (asked.requests > MAX_REQUESTS && !stop.signal.aborted) {
    const limit = formatCount(MAX_REQUESTS);
    failAll(asker, new TaskError(`${nameCode(code)} made over ${limit} model requests for one question.`));
  }
  if (stop.signal.aborted) {
    failSuspects(asker, stop.signal.reason);
    // Code that goes on asking after many refusals is left waiting, since its loop would block every other case.
    return ++asked.refusals > MAX_REFUSALS ? new Promise(() => {}) : refuse(stop.signal.reason);
  }

  const abandoned = asked.abandoned.get(content) ?? [];
  let asking = abandoned.shift();
  if (asking) {
    if (abandoned.length === 0) context.outages.delete(content);
  } else {
    asking = askForCode(asker, withKeys(asker, request));
    if (match === 'known') asking = code.hold(asking);
    context.pending.push(asking.catch((error) => failAll(asker, error)));
  }
  const answering = asking.then((reply) => toResponse(request, reply), refuse);
  try {
    return await (signal ? runAbortable([signal], () => answering) : answering);
  } catch (error) {
    const gaveUp = new TaskError(
      `${nameCode(code)} stopped waiting for a reply, perhaps because the request was queued or retried. That reply is stored, so the same command scores this case.`,
    );
    asked.abandoned.set(content, [...(asked.abandoned.get(content) ?? []), asking]);
    if (match !== 'known') failAll(asker, gaveUp);
    else if (!stop.signal.aborted) context.outages.set(content, gaveUp);
    throw error;
  }
}

/** The same for a request that may be for a team's own app. Unless a model's reply to it is stored, `send` finds out. */
export async function relayIfToModel(
  asker: Asker,
  request: ModelRequest,
  signal: RequestInit['signal'],
  send: () => Promise<Response>,
): Promise<Response> {
  if (!request.isDoubtful || (await asker.code.context.model.isStored?.(withKeys(asker, request, 0))))
    return relay(asker, request, signal);
  const sentAt = performance.now();
  const response = await send();
  const read = await readIfFromModel(request, response);
  if (!read) return response;
  return relay(
    asker,
    { ...request, received: { ...read, seconds: (performance.now() - sentAt) / 1000 } },
    signal,
  );
}

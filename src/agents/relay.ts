import type { UserCode } from '../core/case-scope.ts';
import type { Reply } from '../core/chat.ts';
import { nameCode } from '../core/user-code.ts';
import { runAbortable } from '../util/abort.ts';
import { EndpointError, errorMessage, TaskError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { formatCount } from '../util/text.ts';
import { askForCode } from './ask-model.ts';
import type { Asker } from './askers.ts';
import type { ModelRequest } from './model-requests.ts';

/** Far above any real agent's. It stops a loop that would never end. */
const MAX_REQUESTS = 1000;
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

function toResponse({ response }: Reply): Response {
  return new Response(response?.body, {
    status: response?.status,
    headers: { 'content-type': response?.type ?? '' },
  });
}

/** No framework sends a seed, so the case and the count of such requests keep their replies apart. */
function createKey({ code: { context, kind, name }, match }: Asker, content: string): string {
  const { variant, question, repeat } = context;
  const [owner, place] = match === 'none' ? [variant, []] : [context, [question.id, repeat]];
  const sender = name === undefined ? kind : `${kind} ${name}`;
  const counts = occurrences.get(owner) ?? new Map<string, number>();
  const occurrence = counts.get(sender + content) ?? 0;
  occurrences.set(owner, counts.set(sender + content, occurrence + 1));
  return hashJson([sender, variant.topology.name, variant.sampling.seed, ...place, content, occurrence]);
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
export async function relay(
  asker: Asker,
  { content, ...request }: ModelRequest,
  signal: RequestInit['signal'],
): Promise<Response> {
  const { code, match } = asker;
  const { context, stop } = code;
  const asked: Asked = askedByCode.get(code) ?? { requests: 0, refusals: 0, abandoned: new Map() };
  askedByCode.set(code, asked);
  if (++asked.requests > MAX_REQUESTS && !stop.signal.aborted) {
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
    asking = askForCode(asker, { ...request, key: createKey(asker, content) });
    if (match === 'known') asking = code.hold(asking);
    context.pending.push(asking.catch((error) => failAll(asker, error)));
  }
  const answering = asking.then(toResponse, refuse);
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

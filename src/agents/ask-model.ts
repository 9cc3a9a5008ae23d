import { askModel, type CaseContext, isLostThread } from '../core/case-context.ts';
import type { UserCode } from '../core/case-scope.ts';
import type { RunServer } from '../core/case-settings.ts';
import type { RelayRequest, Reply } from '../core/chat.ts';
import type { Speaker } from '../core/events.ts';
import { EMBEDDINGS } from '../core/side-roles.ts';
import { nameCode } from '../core/user-code.ts';
import { EndpointError, LostThreadError, RefusalError, TaskError } from '../util/errors.ts';
import { type Asker, findMark } from './askers.ts';
import { holdsStandIn } from './fetch-request.ts';
import { readPreviousId } from './model-requests.ts';
import { hashRequestShape } from './request-shape.ts';
import { createTranscriber, type Transcribe } from './transcript.ts';

// Sends one model request that the user's code wrote, and records it among its case's events.

const MAX_SHAPES = 8;
const FILTERED = "The provider's content filter stopped this request.";
const LOST =
  'The server cannot go on from an earlier reply, and the agent did not send the conversation again.';
const UNKNOWN_CASE =
  'The case of some model requests is unknown, as behind a shared queue. Each is counted with a case that was open, under the role case_unknown.';

const transcribers = new WeakMap<CaseContext, Transcribe>();

/** Refuses a request whose reply could never be scored. */
function checkRequest({ headers, json, server: elsewhere }: RelayRequest, server: RunServer): void {
  const problem =
    server.unset && (json.model === '' || (holdsStandIn(headers) && !elsewhere && !server.reachable))
      ? `The agent asks the run's model, and the run has none. ${server.unset}`
      : json.background === true &&
        'The agent asks for a background reply, which cannot be stored or counted. Leave background out.';
  if (problem) throw new EndpointError(problem, { fatal: true });
}

/** Notes which model an agent asks, and how it opens a conversation. */
function noteSetup(context: CaseContext, request: RelayRequest): void {
  const { model } = context.variant.server;
  const { messages, json } = request;
  if (request.model === model && context.askedOwnModel !== 'there')
    context.askedOwnModel = request.server ? 'elsewhere' : 'there';
  const { size } = context.requestShapes;
  const goesOn = readPreviousId(json) || messages.some(({ role }) => role === 'assistant' || role === 'tool');
  // Without a system prompt, a later conversation opens with what a model has written.
  if (size === 0 || (size < MAX_SHAPES && !goesOn && messages[0]?.role === 'system'))
    context.requestShapes.add(hashRequestShape(request, findMark(context), model));
}

/** The events of a request that is no part of the case's conversation. Its tool calls are not the case's. */
function transcribeAside(
  { context: { events }, kind, name }: UserCode,
  isKnown: boolean,
  isEmbedding: boolean,
): Transcribe {
  const scorer = kind === 'scorer' ? name : undefined;
  const sender = !isKnown ? 'case_unknown' : name ? `${kind} ${name}` : kind;
  const role = scorer ? 'judge' : isEmbedding ? EMBEDDINGS : sender;
  const speaker: Speaker = { role, scorer, seat: 0, round: 0, seed: 0, isAside: true };
  return async (messages, _previousId, send) => {
    for (const message of messages) events.push({ type: 'message', speaker, message });
    const reply = await send(speaker, (same) => same);
    const { echo: _, ...message } = reply.message;
    if (!isEmbedding)
      events.push({ type: 'message', speaker, message }, { type: 'finish', speaker, finish: reply.finish });
    // Code that then fails to parse this reply has not failed on the answer of the model under test.
    events.push({ type: 'request' });
    return reply;
  };
}

function listNotes({ unstored, server }: RelayRequest, isKnown: boolean): string[] {
  const notStored = `Replies from ${server} are not stored, since it may be the thing under test. If it is a model's server, name it in OPENAI_BASE_URL or in models.`;
  return [...(unstored ? [notStored] : []), ...(isKnown ? [] : [UNKNOWN_CASE])];
}

export async function askForCode(
  { code, match, listSuspects }: Asker,
  request: RelayRequest,
): Promise<Reply> {
  const { context, kind, clock } = code;
  const { messages, json } = request;
  const isKnown = match === 'known';
  checkRequest(request, context.variant.server);
  const isEmbedding = request.api === 'embeddings';
  if (kind === 'agent' && !isEmbedding) noteSetup(context, request);
  const isTurn = kind === 'agent' && isKnown && !isEmbedding;
  if (isTurn && !transcribers.has(context)) transcribers.set(context, createTranscriber(context));
  const transcribe = (isTurn && transcribers.get(context)) || transcribeAside(code, isKnown, isEmbedding);
  const notes = listNotes(request, isKnown);
  const withNotes = (reply: Reply): Reply =>
    notes.length > 0 ? { ...reply, adaptations: [...(reply.adaptations ?? []), ...notes] } : reply;

  const since = clock.seconds;
  const reply = await transcribe(messages, readPreviousId(json), (speaker, onReply) =>
    // Not `code.stop`: a request that is paid for is stored, whatever becomes of the case.
    askModel(context, { speaker, messages }, (hints) =>
      context.model.relay(request, context.signal, hints).then(withNotes).then(onReply),
    ),
  );
  if (isKnown) clock.seconds = Math.max(clock.seconds, since + reply.seconds);
  else if (reply.message.tool_calls?.length)
    for (const other of listSuspects()) if (other.kind === 'agent') other.context.mayLackCalls = true;
  if (isLostThread(reply)) context.outages.set(LOST, new LostThreadError(LOST));
  else if (!isEmbedding) context.outages.delete(LOST);
  if (reply.finish !== 'refused') return reply;
  // Only the refusal of the agent's own request tells of the model under test.
  throw isTurn ? new RefusalError(FILTERED) : new TaskError(`${nameCode(code)} got no reply. ${FILTERED}`);
}

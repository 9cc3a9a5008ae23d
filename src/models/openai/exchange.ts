import type { ChatRequest, Reply } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { oneLine } from '../../util/text.ts';
import { classifyFault, type Fault, isFiltered } from './faults.ts';
import type { EndpointOptions } from './options.ts';
import type { Replica } from './replicas.ts';
import { parseServerError } from './server-error.ts';
import { emptyReply, isObject, type Json, type WireFormat } from './wire.ts';

interface Attempt {
  replica: Replica;
  request: ChatRequest;
  body: Json;
  seconds: number;
  signal: AbortSignal;
}

/** One HTTP request, and what to make of its answer. */
export async function exchange(
  { model, api, apiKey }: EndpointOptions,
  wire: WireFormat,
  { replica, request, body, seconds, signal }: Attempt,
): Promise<Reply | Fault> {
  const { name, mask, post } = replica.connection;
  const started = performance.now();
  const answer = await post(wire.path, body, seconds, signal);
  if ('failure' in answer) return { kind: answer.failure, reason: answer.reason };

  let { status, headers, text } = answer;
  const elapsed = (performance.now() - started) / 1000;
  let unusable = '';
  if (status < 300) {
    const parsed = parseJson(mask.inReply(text));
    const read =
      isObject(parsed) && !parsed.error ? wire.read(parsed, request) : 'the reply is not a JSON completion';
    if (typeof read !== 'string') return { ...read, seconds: elapsed };
    unusable = oneLine(mask.inError(read)).slice(0, 80);
    // A torn body is the model's own text, which may restate the question.
    if (!isObject(parsed)) text = '';
  }
  const serverError = parseServerError(text, request.messages, mask);
  if (isFiltered(status, serverError)) return { ...emptyReply('refused'), seconds: elapsed };
  serverError.shown ||= unusable;
  const about = {
    server: name,
    model,
    api,
    hasKey: Boolean(apiKey),
    hasTools: 'tools' in body,
    proven: replica.proven,
  };
  return classifyFault(status, headers, serverError, about);
}

import type { ChatRequest, Reply } from '../../core/chat.ts';
import { parseJson } from '../../core/files.ts';
import { oneLine } from '../../core/text.ts';
import { complaintIn } from './complaint.ts';
import { type Fault, faultOf, isFiltered } from './faults.ts';
import type { EndpointOptions } from './options.ts';
import type { Replica } from './replicas.ts';
import { emptyReply, isObject, type Json, type Wire } from './wire.ts';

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
  wire: Wire,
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
  const complaint = complaintIn(text, request.messages, mask);
  if (isFiltered(status, complaint)) return { ...emptyReply('refused'), seconds: elapsed };
  complaint.shown ||= unusable;
  const about = {
    server: name,
    model,
    api,
    hasKey: Boolean(apiKey),
    hasTools: 'tools' in body,
    proven: replica.proven,
  };
  return faultOf(status, headers, complaint, about);
}

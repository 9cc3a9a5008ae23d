import type { Received, RelayRequest, Reply } from '../../core/chat.ts';
import { APIS } from './apis.ts';
import type { HttpResult } from './connection.ts';
import type { Attempt, RequestJob } from './dispatcher.ts';
import { readHttpResult } from './exchange.ts';
import type { Fault } from './faults.ts';
import { findSecrets, maskSecrets, type SecretMask } from './secrets.ts';
import { assembleStream, isBinary } from './stream.ts';
import { askForUsage } from './stream-usage.ts';
import { emptyReply, type ReplyFormat } from './wire.ts';
import { says } from './wordings.ts';

/** The server cannot go on from a reply that it was to hold, as is likely once that reply is a stored one. */
const LOST_THREAD =
  /"(error_code"\s*:\s*"thread_\w+|code"\s*:\s*"previous_response_not_found)"|\bItems? with id '[^']+' not found/;

/**
 * The agent reads a stream's own bytes, where a key that is split between events cannot be masked. Nor can one in a
 * binary stream, which has checksums.
 */
function keepsKey(
  { message }: Reply,
  { type, body }: NonNullable<Reply['response']>,
  wire: ReplyFormat,
  mask: SecretMask,
): boolean {
  const holdsKey = (value: unknown): boolean => {
    const text = JSON.stringify(value ?? '');
    return mask.inReply(text) !== text;
  };
  if (holdsKey(message)) return true;
  // A masked reply is rare, so few streams are read a second time.
  if (!JSON.stringify(message).includes('***')) return false;
  const whole = assembleStream(wire, body);
  return holdsKey(whole) || (isBinary(type) && 'error' in Object(whole));
}

/** What to make of the server's answer to an agent's request. `response` is what the agent may be given. */
export function readRelayed(
  { api, model = '', server, path, headers, json, messages }: RelayRequest,
  answer: HttpResult,
  { name, secrets, proven }: { name: string; secrets: string[]; proven: boolean },
): [result: Reply | Fault, response?: Reply['response']] {
  const mask = maskSecrets([...secrets, ...findSecrets(path, headers)]);
  const cure = `Check the model, URL and key ${server ? 'that the agent uses' : '(MODEL_ID, OPENAI_BASE_URL, OPENAI_API_KEY), and what the agent asks for'}.`;
  const about = { server: name, model, api, hasKey: true, hasTools: 'tools' in json, proven, cure };
  const wire = APIS[api].format;
  const result = readHttpResult(answer, { wire, messages, mask, about });
  if ('failure' in answer) return [result];
  const type = answer.headers.get('content-type') ?? 'application/json';
  const response = {
    // Frameworks retry a 500, which would sample the model again.
    status: 'malformedCall' in result && answer.status >= 500 ? 400 : answer.status,
    type,
    body: mask[answer.status < 300 ? 'inReply' : 'inError'](answer.text),
  };
  if ('message' in result && keepsKey(result, response, wire, mask))
    return [{ kind: 'rejected', reason: 'its stream holds your key, so it cannot be stored' }];
  // Anthropic's client then sends the whole conversation, so the agent gets to see this refusal.
  if (answer.status >= 400 && answer.status < 500 && LOST_THREAD.test(answer.text))
    return [{ ...emptyReply('stop'), seconds: 0, response }];
  return ['kind' in result ? result : { ...result, response }, response];
}

export function toHttpResult({ type, text, seconds }: Received): HttpResult {
  return { status: 200, headers: new Headers({ 'content-type': type }), text, seconds };
}

/** An agent's request, sent as it was written. Its reply keeps the server's bytes for the agent to read. */
export function createRelayJob(request: RelayRequest): RequestJob {
  const { api, path, headers, json } = request;
  let { received } = request;
  let body = askForUsage(request);
  let response: Reply['response'];

  async function post(
    { replica, seconds, signal }: Attempt,
    text: string,
    known?: Received,
  ): Promise<ReturnType<typeof readRelayed>> {
    const { name, secrets, forward } = replica.connection;
    const answer = known ? toHttpResult(known) : await forward(path, headers, text, seconds, signal);
    return readRelayed(request, answer, {
      name,
      secrets,
      proven: replica.proven || Boolean(request.received),
    });
  }

  return {
    async send(attempt) {
      const [result, given] = await post(attempt, body, received);
      [received, response] = [undefined, given];
      return result;
    },
    // A signature does not fit another body, but a server that says so is at least up.
    probe: async (attempt) => (await post(attempt, JSON.stringify(APIS[api].writeProbe(json))))[0],
    remedy(serverError) {
      if (body !== request.body && says(serverError, 'streamOptionsRefused')) {
        body = request.body;
        return 'resend';
      }
      // An agent may shorten its conversation and go on, so it gets to see this refusal.
      return says(serverError, 'overflow') ? { ...emptyReply('context'), response } : undefined;
    },
  };
}

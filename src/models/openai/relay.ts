import type { RelayRequest, Reply } from '../../core/chat.ts';
import { chatApi } from './chat-api.ts';
import type { Attempt, RequestJob } from './dispatcher.ts';
import { readHttpResult } from './exchange.ts';
import type { Fault } from './faults.ts';
import { messagesApi } from './messages-api.ts';
import { responsesApi } from './responses-api.ts';
import { findSecrets, maskSecrets, type SecretMask } from './secrets.ts';
import { isEventStream, readEvents } from './stream.ts';
import { asObject, asText, emptyReply, type Json, type ReplyFormat } from './wire.ts';
import { says } from './wordings.ts';

const FORMATS = { chat: chatApi, responses: responsesApi, messages: messagesApi };
/** The server cannot go on from a reply that it was to hold, as is likely once that reply is a stored one. */
const LOST_THREAD =
  /"(error_code"\s*:\s*"thread_\w+|code"\s*:\s*"previous_response_not_found)"|\bItems? with id '[^']+' not found/;

/** A chat stream has token counts only on request. The agent's own bytes stay as they are where they can. */
function askForUsage({ api, body, json }: RelayRequest): string {
  const options = asObject(json.stream_options);
  if (api !== 'chat' || json.stream !== true || options.include_usage) return body;
  if ('stream_options' in json)
    return JSON.stringify({ ...json, stream_options: { ...options, include_usage: true } });
  return `${body.trimEnd().slice(0, -1)},"stream_options":{"include_usage":true}}`;
}

function writeProbe({ api, json: { model } }: RelayRequest): Json {
  const messages = [{ role: 'user', content: 'Say OK.' }];
  return api === 'responses'
    ? { model, input: messages, max_output_tokens: 16 }
    : { model, messages, max_tokens: 16 };
}

/** The agent reads a stream's own bytes, where a key that is split between events cannot be masked. */
function holdsSplitKey(body: string, wire: ReplyFormat, mask: SecretMask): boolean {
  const whole = isEventStream(body) ? JSON.stringify(wire.assemble(readEvents(body))) : '';
  return mask.inReply(whole) !== whole;
}

/** An agent's request, sent as it was written. Its reply keeps the server's bytes for the agent to read. */
export function createRelayJob(request: RelayRequest): RequestJob {
  const { api, server, path, headers, json, messages } = request;
  let body = askForUsage(request);
  let response: Reply['response'];

  async function post({ replica, seconds, signal }: Attempt, text: string): Promise<Reply | Fault> {
    const { name, secrets, forward } = replica.connection;
    const mask = maskSecrets([...secrets, ...findSecrets(path, headers)]);
    const answer = await forward(path, headers, text, seconds, signal);
    const cure = `Check the model, URL and key ${server ? 'that the agent uses' : '(MODEL_ID, OPENAI_BASE_URL, OPENAI_API_KEY), and what the agent asks for'}.`;
    const about = {
      server: name,
      model: asText(json.model),
      api,
      hasKey: true,
      hasTools: 'tools' in json,
      proven: replica.proven,
      cure,
    };
    const result = readHttpResult(answer, { wire: FORMATS[api], messages, mask, about });
    if ('failure' in answer || text !== body) return result;
    const type = answer.headers.get('content-type') ?? 'application/json';
    response = {
      // Frameworks retry a 500, which would sample the model again.
      status: 'malformedCall' in result && answer.status >= 500 ? 400 : answer.status,
      type,
      body: mask[answer.status < 300 ? 'inReply' : 'inError'](answer.text),
    };
    // A masked reply is rare, so few streams are read a second time.
    if (
      'message' in result &&
      JSON.stringify(result.message).includes('***') &&
      holdsSplitKey(response.body, FORMATS[api], mask)
    ) {
      response = undefined;
      return { kind: 'rejected', reason: 'its stream holds your key, so it cannot be stored' };
    }
    // Anthropic's client then sends the whole conversation, so the agent gets to see this refusal.
    if (answer.status >= 400 && answer.status < 500 && LOST_THREAD.test(answer.text))
      return { ...emptyReply('stop'), seconds: 0, response };
    return 'kind' in result ? result : { ...result, response };
  }

  return {
    send: (attempt) => post(attempt, body),
    probe: (attempt) => post(attempt, JSON.stringify(writeProbe(request))),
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

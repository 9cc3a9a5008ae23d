import type { ChatRequest, Message, Model, RelayRequest, Reply } from '../../core/chat.ts';
import { EndpointError } from '../../util/errors.ts';
import { deriveSeed } from '../../util/hash.ts';
import { LOCAL_MODEL } from './model.ts';

const NO_TOOLS = "The embedded model has no tool calling, so the agent's tools were not offered to it.";

function toChatRequest({ json, messages, key }: RelayRequest): ChatRequest {
  const read = (value: unknown, otherwise: number): number => (typeof value === 'number' ? value : otherwise);
  return {
    messages: messages.map(
      (message): Message => (message.role === 'tool' ? { role: 'user', content: message.content } : message),
    ),
    temperature: read(json.temperature, 0.2),
    topP: read(json.top_p, 0.9),
    maxTokens: read(json.max_completion_tokens ?? json.max_tokens, LOCAL_MODEL.maxTokens),
    seed: read(json.seed, deriveSeed(key)),
    stop: [json.stop].flat().filter((marker) => typeof marker === 'string'),
    origin: { topology: '', question: '', repeat: 0, role: '', seat: 0 },
  };
}

function writeResponse({ json, key }: RelayRequest, { message, finish, usage }: Reply): Reply['response'] {
  if (finish === 'context') {
    const error = {
      message: "The conversation is over the model's context length.",
      code: 'context_length_exceeded',
    };
    return { status: 400, type: 'application/json', body: JSON.stringify({ error }) };
  }
  // LangGraph merges messages that have the same id, so each reply needs its own.
  const head = { id: `chatcmpl-${key.slice(0, 24)}`, created: 0, model: LOCAL_MODEL.name, usage };
  const choice = { index: 0, finish_reason: finish };
  if (json.stream !== true) {
    const body = JSON.stringify({ ...head, object: 'chat.completion', choices: [{ ...choice, message }] });
    return { status: 200, type: 'application/json', body };
  }
  const chunk = JSON.stringify({
    ...head,
    object: 'chat.completion.chunk',
    choices: [{ ...choice, delta: message }],
  });
  return { status: 200, type: 'text/event-stream', body: `data: ${chunk}\n\ndata: [DONE]\n\n` };
}

/** Serves an agent's request as a chat endpoint would. */
export async function relayToEmbedded(
  chat: Model['chat'],
  request: RelayRequest,
  signal: AbortSignal,
): Promise<Reply> {
  if (request.api !== 'chat') {
    throw new EndpointError(
      `The embedded model serves chat completions, and the agent asked for the ${request.api} API.`,
      { fatal: true },
    );
  }
  const reply = await chat(toChatRequest(request), signal);
  return {
    ...reply,
    response: writeResponse(request, reply),
    ...('tools' in request.json && { adaptations: [NO_TOOLS] }),
  };
}

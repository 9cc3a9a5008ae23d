import type { AssistantMessage, Message, ToolCall } from '../../core/chat.ts';
import { readBill } from './bill.ts';
import { readFinishReason, readOtherEnding } from './finish-reasons.ts';
import { UNFINISHED } from './stream.ts';
import {
  asObject,
  asObjects,
  asText,
  emptyReply,
  type Json,
  NO_FINISH_REASON,
  readToolCalls,
  validArguments,
  type WireFormat,
  withSpeakerInText,
} from './wire.ts';

function ofType(items: Json[], type: string): Json[] {
  return items.filter((item) => item.type === type);
}

function joinTexts(messages: Json[]): string {
  return messages.map((item) => asText(item.content)).join('\n\n');
}

/** The messages that are the answer. A model may write `commentary` on its way to the `final_answer`. */
function listAnswers(items: Json[]): Json[] {
  const messages = ofType(items, 'message');
  const final = messages.findLast(({ phase }) => phase === 'final_answer');
  return final ? [final] : messages.filter(({ phase }) => phase !== 'commentary');
}

function writeCall(call: ToolCall): Json {
  return { type: 'function_call', call_id: call.id, name: call.name, arguments: validArguments(call) };
}

/** The server pairs each reasoning item with the item after it, so their order and ids are kept. */
function writeAssistant({ content, tool_calls = [], echo }: AssistantMessage): Json[] {
  const output = asObjects(echo?.output);
  const calls = tool_calls.map(writeCall);
  const [messages, answers] = [ofType(output, 'message'), listAnswers(output)];
  const firstMessage = answers[0] ?? messages[0];
  // A stored reply may hold its commentary in its text.
  const edited = joinTexts(answers) !== content && joinTexts(messages) !== content;
  const items = output.flatMap((item) => {
    if (item.type === 'function_call') return calls.splice(0, 1).map((call) => ({ ...item, ...call }));
    if (item.type !== 'message' || !edited) return [item];
    const part = { type: 'output_text', text: content, annotations: [] };
    return item === firstMessage ? [{ ...item, content: [part] }] : [];
  });
  // Reasoning that was cut off leads to nothing, and is refused for that.
  while (items.at(-1)?.type === 'reasoning') items.pop();
  // The API makes `type` optional, but llama.cpp refuses an assistant's message without it.
  const said = content && !firstMessage ? [{ type: 'message', role: 'assistant', content }] : [];
  return [...said, ...items, ...calls];
}

function writeMessage(message: Message): Json[] {
  if (message.role === 'assistant') return writeAssistant(message);
  if (message.role === 'tool') {
    return [{ type: 'function_call_output', call_id: message.tool_call_id, output: message.content }];
  }
  return [message.role === 'user' ? withSpeakerInText(message) : message];
}

/** This API has no `seed` and no `stop`. */
export const responsesApi: WireFormat = {
  path: '/responses',
  cap: 'max_output_tokens',

  write: ({ messages, tools, temperature, topP }) => ({
    input: messages.flatMap(writeMessage),
    temperature,
    top_p: topP,
    store: false,
    include: ['reasoning.encrypted_content'],
    ...(tools?.length && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        name,
        description,
        parameters,
        strict: false,
      })),
    }),
  }),

  /** The last event holds the whole reply. */
  assemble(events) {
    const failure = events.find(({ error }) => error);
    if (failure) return { error: failure.error };
    const last = events.findLast(({ type }) =>
      /^response\.(completed|incomplete|failed)$/.test(asText(type)),
    );
    if (!last) return UNFINISHED;
    const response = asObject(last.response);
    if (asObjects(response.output).length > 0) return response;
    // Some servers give the items only as each one ends.
    return { ...response, output: ofType(events, 'response.output_item.done').map(({ item }) => item) };
  },

  read(body, request) {
    const status = asText(body.status);
    const reason = asText(asObject(body.error).code ?? asObject(body.incomplete_details).reason);
    const ended = status === 'incomplete' || body.error ? readFinishReason(reason) : undefined;
    const finish = status === '' || status === 'completed' ? 'stop' : ended;
    const counts = asObject(body.usage);
    const details = asObject(counts.input_tokens_details);
    const output = asObjects(body.output);
    const billed = readBill(body, {
      prompt: counts.input_tokens,
      completion: counts.output_tokens,
      total: counts.total_tokens,
      reasoning: asObject(counts.output_tokens_details).reasoning_tokens,
      cached: details.cached_tokens,
      written: details.cache_write_tokens,
      fees: {
        // Opening a page that a search has found is free.
        web_searches: ofType(output, 'web_search_call').filter(
          ({ action }) => !/page/.test(asText(asObject(action).type)),
        ).length,
        storage_searches: ofType(output, 'file_search_call').length,
        code_executions: ofType(output, 'code_interpreter_call').length,
        images: ofType(output, 'image_generation_call').length,
      },
    });
    if (finish === 'refused') return { ...emptyReply(finish), ...billed };
    if (!finish) return readOtherEnding(reason || status, billed);
    const answers = listAnswers(output);
    if (output.length === 0 && finish === 'stop') return 'the reply has no output';
    if (!status && !joinTexts(answers).trim()) return NO_FINISH_REASON;
    const calls = ofType(output, 'function_call').map((item) => ({ ...item, id: item.call_id }));
    const thoughts = ofType(output, 'reasoning');
    const reasoning = thoughts
      .flatMap((item) => [...asObjects(item.summary), ...asObjects(item.content)])
      .map((part) => asText(part.text))
      .concat(
        ofType(output, 'message').flatMap((item) => (answers.includes(item) ? [] : asText(item.content))),
      )
      .join('\n\n');
    const parts = ofType(output, 'message').flatMap((item) => asObjects(item.content));
    return {
      message: {
        role: 'assistant',
        content: joinTexts(answers),
        ...(calls.length > 0 && { tool_calls: readToolCalls(calls, request) }),
        ...(reasoning && { reasoning }),
        ...((thoughts.length > 0 || output.some(({ phase }) => phase)) && { echo: { output } }),
      },
      finish,
      ...billed,
      ...(ofType(parts, 'refusal').length > 0 && { declined: true }),
    };
  },
};

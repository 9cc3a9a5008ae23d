import { isObject } from '../../util/values.ts';
import { UNFINISHED } from './stream.ts';
import { asObject, asObjects, asText, type Json } from './wire.ts';

const TEXT_FIELDS = ['refusal', 'reasoning', 'reasoning_content'];

function append(target: Json, field: string, piece: unknown): void {
  if (typeof piece === 'string') target[field] = asText(target[field]) + piece;
}

/** The call that a piece continues. Gemini gives no `index`, or the same one each time, so a new id starts a call. */
function findCall(calls: Json[], { index, id }: Json, name: unknown): Json | undefined {
  const candidates = index == null ? calls : calls.filter((call) => call.index === index);
  const last = candidates.at(-1);
  if (!id) return index == null && name && asObject(last?.function).name ? undefined : last;
  const same = candidates.findLast((call) => call.id === id);
  // Some servers make up an id for each piece, but only the first has a name.
  return same ?? (!last?.id || (index != null && !name) ? last : undefined);
}

function addToolCall(calls: Json[], piece: Json): void {
  const { index, id, function: written, ...rest } = piece;
  const { name, arguments: args } = asObject(written);
  const known = findCall(calls, piece, name);
  const call = known ?? { index, function: {} };
  if (!known) calls.push(call);
  call.id ||= id;
  for (const [field, value] of Object.entries(rest)) call[field] = value ?? call[field] ?? value;
  const whole = asObject(call.function);
  whole.name ||= name;
  if (typeof args === 'string') append(whole, 'arguments', args);
  else whole.arguments = args ?? whole.arguments;
}

/** OpenRouter sends one text in many details, and wants it back as one. */
function addReasoningDetail(details: Json[], detail: Json): void {
  const last = details.at(-1);
  if (last?.type !== 'reasoning.text' || detail.type !== last.type) return void details.push(detail);
  append(last, 'text', detail.text);
  for (const field of ['signature', 'format']) if (detail[field]) last[field] ||= detail[field];
}

/** LiteLLM passes Anthropic's thinking on in pieces. A signature ends a block. */
function addThinkingBlock(blocks: Json[], block: Json): void {
  const last = blocks.at(-1);
  if (last?.type !== 'thinking' || block.type !== last.type || last.signature) return void blocks.push(block);
  append(last, 'thinking', block.thinking);
  if (block.signature) last.signature = block.signature;
}

const LIST_FIELDS = Object.entries({
  tool_calls: addToolCall,
  reasoning_details: addReasoningDetail,
  thinking_blocks: addThinkingBlock,
});

/** `content` gathers strings, and the parts in which Mistral sends its thinking. */
function addDelta(message: Json, content: unknown[], delta: Json): void {
  if (typeof delta.content === 'string') content.push(delta.content);
  else if (Array.isArray(delta.content)) content.push(...delta.content);
  for (const field of TEXT_FIELDS) append(message, field, delta[field]);
  for (const [field, add] of LIST_FIELDS) {
    if (!delta[field]) continue;
    message[field] ??= [];
    for (const piece of asObjects(delta[field])) add(message[field] as Json[], piece);
  }
  if (delta.extra_content) message.extra_content = delta.extra_content;
}

/** The body that the server would have sent without streaming, or why there is none. */
export function assembleChat(events: Json[]): Json | string {
  const message: Json = { role: 'assistant' };
  const content: unknown[] = [];
  let model: unknown, service_tier: unknown, usage: unknown, finish_reason: unknown, whole: unknown;
  for (const event of events) {
    // Of several choices, the first is the one that is read.
    const choice = asObjects(event.choices).find(({ index }) => !index);
    const groq = event.x_groq as Json | undefined;
    const error = event.error || choice?.error || groq?.error;
    if (error) return { error };
    // Each count covers the whole reply so far, so the last one stands.
    usage = event.usage ?? groq?.usage ?? usage;
    // Azure's filter chunks have an empty model.
    model = event.model || model;
    service_tier = event.service_tier || service_tier;
    finish_reason = choice?.finish_reason || finish_reason;
    whole = choice?.message ?? whole;
    if (isObject(choice?.delta)) addDelta(message, content, choice.delta);
  }
  if (!finish_reason) return UNFINISHED;
  // A server that only feigns streaming sends the whole message as one event.
  const feigned = whole && content.length === 0 && !message.tool_calls;
  message.content = content.some(isObject) ? content : content.join('');
  return { model, service_tier, usage, choices: [{ message: feigned ? whole : message, finish_reason }] };
}

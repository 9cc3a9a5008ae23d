import { UNFINISHED } from './stream.ts';
import { asObject, asObjects, asText, type Json } from './wire.ts';

const TEXT_FIELDS = ['content', 'refusal', 'reasoning', 'reasoning_content'];

function append(target: Json, field: string, piece: unknown): void {
  if (typeof piece === 'string') target[field] = asText(target[field]) + piece;
}

/** Gemini gives no `index`, so there a new id starts a new call. */
function addToolCall(calls: Json[], { index, function: written, ...rest }: Json): void {
  const isOther = (call: Json): boolean => Boolean(rest.id && call.id && rest.id !== call.id);
  const known = calls.findLast((call) => index === undefined || call.index === index);
  const call = known && !isOther(known) ? known : { index, function: {} };
  if (call !== known) calls.push(call);
  Object.assign(call, Object.fromEntries(Object.entries(rest).filter(([, value]) => value)));
  const [whole, { name, arguments: args }] = [asObject(call.function), asObject(written)];
  whole.name ||= name;
  if (typeof args === 'string') append(whole, 'arguments', args);
  else whole.arguments = args ?? whole.arguments;
}

/** OpenRouter sends one text in many details, and wants it back as one. */
function addReasoningDetail(details: Json[], detail: Json): void {
  const last = details.at(-1);
  if (last?.type !== 'reasoning.text' || detail.type !== last.type) return void details.push({ ...detail });
  append(last, 'text', detail.text);
  last.signature ||= detail.signature;
  last.format ||= detail.format;
}

/** The body that the server would have sent without streaming, or why there is none. */
export function assembleChat(events: Json[]): Json | string {
  const message: Json = { role: 'assistant' };
  const [calls, details]: [Json[], Json[]] = [[], []];
  const body: Json = {};
  let finish_reason: unknown;
  for (const { choices, x_groq, error, ...rest } of events) {
    // Of several choices, the first is the one that is read.
    const choice = asObjects(choices).find(({ index }) => !index);
    const failure = error ?? choice?.error ?? asObject(x_groq).error;
    if (failure) return { error: failure };
    // Each count covers the whole reply so far, so the last one stands.
    body.usage = rest.usage ?? asObject(x_groq).usage ?? body.usage;
    // Azure's filter chunks have an empty model.
    body.model = rest.model || body.model;
    body.service_tier = rest.service_tier || body.service_tier;
    finish_reason = choice?.finish_reason || finish_reason;

    const delta = asObject(choice?.delta);
    for (const field of TEXT_FIELDS) append(message, field, delta[field]);
    // Mistral sends its thinking as parts of the content.
    for (const part of asObjects(delta.content)) {
      if (part.thinking) append(message, 'reasoning_content', asText(part.thinking));
      else append(message, 'content', part.text);
    }
    for (const piece of asObjects(delta.tool_calls)) addToolCall(calls, piece);
    for (const detail of asObjects(delta.reasoning_details)) addReasoningDetail(details, detail);
    if (delta.extra_content) message.extra_content = delta.extra_content;
  }
  if (!finish_reason) return UNFINISHED;
  if (calls.length > 0) message.tool_calls = calls;
  if (details.length > 0) message.reasoning_details = details;
  return { ...body, choices: [{ message, finish_reason }] };
}

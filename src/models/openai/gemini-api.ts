import type { Message } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { readBill } from './bill.ts';
import { concludeReply } from './finish-reasons.ts';
import { findKind, type Part, type Said, toAssistantMessage, toMessages } from './parts.ts';
import { readStream, UNFINISHED } from './stream.ts';
import { asObject, asObjects, asText, emptyReply, type Json, type ReplyFormat } from './wire.ts';

function readPart(part: Json): Part {
  if (part.functionCall) {
    const { id, name, args } = asObject(part.functionCall);
    return { call: { id, name, input: args } };
  }
  if (part.functionResponse) {
    const { id, name, response } = asObject(part.functionResponse);
    // The AI SDK wraps a tool's result, since the API takes only an object.
    const wrapped = asObject(response).name === name ? asObject(response).content : undefined;
    return { result: { id, name, output: wrapped ?? response } };
  }
  if (part.thought) return { thought: part.text };
  return 'text' in part ? { text: part.text } : { kind: findKind(part) };
}

/** The API takes one object in place of a list of one. */
function readParts(content: unknown): Part[] {
  return asObjects([asObject(content).parts].flat()).map(readPart);
}

/** Of several candidates, the first is the one that is read. */
function findCandidate({ candidates }: Json): Json {
  return asObjects(candidates).find(({ index }) => !index) ?? {};
}

export function readGeminiMessages({ systemInstruction, system_instruction, contents }: Json): Message[] {
  return toMessages([
    ['system', readParts(systemInstruction ?? system_instruction)],
    ...asObjects([contents].flat()).map((content): Said => [content.role, readParts(content)]),
  ]);
}

/** Gemini's own API, at Google AI and on Vertex. */
export const geminiApi: ReplyFormat = {
  /** Without `alt=sse`, a stream is one JSON list. */
  split: (text) => (/^\s*\[/.test(text) ? asObjects(parseJson(text)) : readStream(text)),

  assemble(events) {
    const failure = events.find(({ error }) => error);
    if (failure) return { error: failure.error };
    const pieces = events.map(findCandidate);
    const parts = pieces.flatMap(({ content }) => asObjects(asObject(content).parts));
    const candidate = Object.assign({}, ...pieces, { content: { parts } });
    const body = Object.assign({}, ...events, { candidates: [candidate] });
    return candidate.finishReason || body.promptFeedback?.blockReason ? body : UNFINISHED;
  },

  read(body) {
    const candidate = findCandidate(body);
    const counts = asObject(body.usageMetadata);
    // The API leaves out a count of 0.
    const count = (name: string): number => Number(counts[name] ?? 0);
    const model = asText(body.modelVersion).replace(/^models\//, '');
    const queries = [asObject(candidate.groundingMetadata).webSearchQueries ?? []].flat().length;
    const billed = readBill(
      { model, service_tier: asText(counts.serviceTier ?? counts.trafficType).replace('ON_DEMAND_', '') },
      {
        prompt: Number(counts.promptTokenCount) + count('toolUsePromptTokenCount'),
        completion: count('candidatesTokenCount') + count('thoughtsTokenCount'),
        total: counts.totalTokenCount,
        reasoning: counts.thoughtsTokenCount,
        cached: counts.cachedContentTokenCount,
        // Before Gemini 3, a request's searches are billed as one.
        fees: { web_searches: /^gemini-[12]\b/.test(model) ? Math.min(queries, 1) : queries },
      },
    );
    if (asObject(body.promptFeedback).blockReason) return { ...emptyReply('refused'), ...billed };
    return concludeReply(
      asText(candidate.finishReason),
      toAssistantMessage(readParts(candidate.content)),
      billed,
    );
  },
};

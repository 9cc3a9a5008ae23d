import type { Message } from '../../core/chat.ts';
import { isObject } from '../../util/values.ts';
import { readBill, readGatewayCost } from './bill.ts';
import { concludeReply } from './finish-reasons.ts';
import { type Part, type Said, toAssistantMessage, toMessages } from './parts.ts';
import { UNFINISHED } from './stream.ts';
import { asObject, asObjects, asText, type Json, type ReplyFormat } from './wire.ts';

function readPart({ type, text, delta, toolCallId: id, toolName: name, input, output }: Json): Part {
  if (type === 'text' || type === 'text-delta') return { text: text ?? delta };
  if (type === 'reasoning' || type === 'reasoning-delta') return { thought: text ?? delta };
  if (type === 'tool-call') return { call: { id, name, input } };
  if (type === 'tool-result') return { result: { id, name, output: asObject(output).value ?? output } };
  return { kind: type };
}

/** A call that the provider ran itself is none of the agent's. */
function readParts(content: unknown): Part[] {
  if (typeof content === 'string') return [{ text: content }];
  return asObjects(content).flatMap((part) => (part.providerExecuted ? [] : readPart(part)));
}

export function readGatewayMessages({ prompt }: Json): Message[] {
  return toMessages(asObjects(prompt).map(({ role, content }): Said => [role, readParts(content)]));
}

/** The AI SDK's gateway. Version 5 of the SDK gets plain values where later ones get objects. */
export const gatewayApi: ReplyFormat = {
  assemble(events) {
    const failure = events.find(({ error }) => error);
    if (failure) return { error: failure.error };
    const finish = events.findLast(({ type }) => type === 'finish');
    return finish ? { ...finish, content: events } : UNFINISHED;
  },

  read(body) {
    const counts = asObject(body.usage);
    const [input, output] = [counts.inputTokens, counts.outputTokens].map((count) =>
      isObject(count) ? count : { total: count },
    );
    const billed = readBill(
      { usage: { cost: readGatewayCost(body) } },
      {
        prompt: input?.total,
        completion: output?.total,
        total: counts.totalTokens,
        reasoning: output?.reasoning ?? counts.reasoningTokens,
        cached: input?.cacheRead ?? counts.cachedInputTokens,
        written: input?.cacheWrite,
      },
    );
    const { unified = body.finishReason, raw } = asObject(body.finishReason);
    // These two stand for several reasons, of which the provider's own tells which.
    const reason = (unified === 'other' || unified === 'error') && raw ? raw : unified;
    return concludeReply(
      asText(reason).replaceAll('-', '_'),
      toAssistantMessage(readParts(body.content)),
      billed,
    );
  },
};

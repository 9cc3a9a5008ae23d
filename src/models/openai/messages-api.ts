import { readBill } from './bill.ts';
import { readFinishReason, readOtherEnding } from './finish-reasons.ts';
import { UNFINISHED } from './stream.ts';
import {
  asObject,
  asObjects,
  asText,
  emptyReply,
  type Json,
  type ReplyFormat,
  readToolCalls,
} from './wire.ts';

/** Anthropic's Messages API. Only agents send to it, so we only read its replies. */
export const messagesApi: ReplyFormat = {
  assemble(events) {
    const blocks = new Map<unknown, Json>();
    const [body, usage]: [Json, Json] = [{}, {}];
    for (const event of events) {
      if (event.error) return { error: event.error };
      const { index, message, content_block, delta } = event;
      const counts = Object.entries(asObject(event.usage ?? asObject(message).usage));
      Object.assign(usage, Object.fromEntries(counts.filter(([, count]) => count !== null)));
      if (event.type === 'message_start' || event.type === 'message_delta')
        Object.assign(body, message ?? delta);
      if (content_block) blocks.set(index, { ...asObject(content_block) });
      const block = blocks.get(index) ?? {};
      for (const field of ['text', 'thinking', 'partial_json'])
        block[field] = asText(block[field]) + asText(asObject(delta)[field]);
    }
    // Anthropic's own client throws on a stream without its last event.
    const isWhole = body.stop_reason && events.some(({ type }) => type === 'message_stop');
    return isWhole ? { ...body, usage, content: [...blocks.values()] } : UNFINISHED;
  },

  read(body, request) {
    const reason = asText(body.stop_reason);
    const finish = readFinishReason(reason);
    const counts = asObject(body.usage);
    const { cache_read_input_tokens: cached, cache_creation_input_tokens: written } = counts;
    const billed = readBill(body, {
      // Its `input_tokens` leaves out what was read from the cache, or written to it.
      prompt: Number(counts.input_tokens) + Number(cached ?? 0) + Number(written ?? 0),
      completion: counts.output_tokens,
      cached,
      written,
    });
    if (finish === 'refused') return { ...emptyReply(finish), ...billed };
    if (!finish) return readOtherEnding(reason, billed);
    const blocks = asObjects(body.content);
    const calls = blocks
      .filter(({ type }) => type === 'tool_use')
      .map((block) => ({ ...block, arguments: block.partial_json || block.input }));
    const reasoning = asText(blocks.map(({ thinking }) => thinking));
    return {
      message: {
        role: 'assistant',
        content: asText(blocks),
        ...(calls.length > 0 && { tool_calls: readToolCalls(calls, request) }),
        ...(reasoning && { reasoning }),
      },
      finish,
      ...billed,
    };
  },
};

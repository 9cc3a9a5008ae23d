import type { AssistantMessage } from '../../core/chat.ts';
import { readBill } from './bill.ts';
import { concludeReply } from './finish-reasons.ts';
import { UNFINISHED } from './stream.ts';
import { asObject, asObjects, asText, type Json, type ReplyFormat, readToolCalls } from './wire.ts';

/** The calls of a model that went into one reply. Its own counts leave out compactions and advisors. */
function listIterations({ usage }: Json, types: RegExp): Json[] {
  return asObjects(asObject(usage).iterations).filter(({ type }) => types.test(asText(type)));
}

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
    const counts = asObject(body.usage);
    const calls = [counts, ...listIterations(body, /^(compaction|advisor_message)$/)];
    const total = (name: string): number => calls.reduce((sum, call) => sum + Number(call[name] ?? 0), 0);
    const [cached, written] = [total('cache_read_input_tokens'), total('cache_creation_input_tokens')];
    const billed = readBill(
      {
        ...body,
        service_tier:
          counts.inference_geo === 'us' ? 'us_only' : counts.speed === 'fast' ? 'fast' : undefined,
      },
      {
        // Its `input_tokens` leaves out what was read from the cache, or written to it.
        prompt: counts.input_tokens == null ? undefined : total('input_tokens') + cached + written,
        completion: counts.output_tokens == null ? undefined : total('output_tokens'),
        cached: cached || undefined,
        written: written || undefined,
        fees: {
          web_searches: asObject(counts.server_tool_use).web_search_requests,
          other_models: listIterations(body, /^(?!message$|compaction$)/).length,
        },
      },
    );
    const blocks = asObjects(body.content);
    const uses = blocks
      .filter(({ type }) => type === 'tool_use')
      .map((block) => ({ ...block, arguments: block.partial_json || block.input }));
    const reasoning = asText(blocks.map(({ thinking }) => thinking));
    const message: AssistantMessage = {
      role: 'assistant',
      content: asText(blocks),
      ...(uses.length > 0 && { tool_calls: readToolCalls(uses, request) }),
      ...(reasoning && { reasoning }),
    };
    return concludeReply(asText(body.stop_reason), message, billed);
  },

  listBilled: (body) => [body, ...listIterations(body, /^compaction$/).map((usage) => ({ usage }))],
};

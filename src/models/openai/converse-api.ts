import { crc32 } from 'node:zlib';
import type { Message } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { readBill } from './bill.ts';
import { concludeReply } from './finish-reasons.ts';
import { findKind, type Part, type Said, toAssistantMessage, toMessages } from './parts.ts';
import { UNFINISHED } from './stream.ts';
import { asObject, asObjects, asText, type Json, type ReplyFormat } from './wire.ts';

/** A frame opens with its length, that of its headers and a checksum of the two. It ends with a checksum of the rest. */
const [PRELUDE, CHECKSUM] = [12, 4];
/** Three bytes give the type and the length of a header's value. */
const FRAME_TYPE = /:(event-type|exception-type|error-code).{3}(\w+)/s;
/** The status that an error would have had if it had come before the 200. */
const STATUSES: Json = { throttlingException: 429, validationException: 400 };

/** The events of AWS's binary stream, each under its type. `text` has a character for each byte. */
function readFrames(text: string): Json[] {
  const events: Json[] = [];
  for (let rest = Buffer.from(text, 'latin1'); rest.length > 0; ) {
    const end = rest.length < PRELUDE ? 0 : rest.readUInt32BE(0) - CHECKSUM;
    if (
      end < PRELUDE ||
      end + CHECKSUM > rest.length ||
      crc32(rest.subarray(0, end)) !== rest.readUInt32BE(end)
    )
      return [...events, { error: { message: 'a frame of the stream is damaged' } }];
    const start = PRELUDE + rest.readUInt32BE(4);
    const [, header, type = ''] = FRAME_TYPE.exec(rest.toString('latin1', PRELUDE, start)) ?? [];
    const payload = asObject(parseJson(rest.toString('utf8', start, end)));
    events.push(
      header === 'event-type'
        ? { [type]: payload }
        : { error: { message: type, ...payload, code: STATUSES[type] } },
    );
    rest = rest.subarray(end + CHECKSUM);
  }
  return events;
}

function readPart(block: Json): Part {
  if (block.toolUse) {
    const { toolUseId: id, name, input } = asObject(block.toolUse);
    return { call: { id, name, input: input || {} } };
  }
  if (block.toolResult) {
    const { toolUseId: id, content } = asObject(block.toolResult);
    const texts = asObjects(content).map(
      (part) => part.text ?? JSON.stringify(part.json) ?? `[${findKind(part)}]`,
    );
    return { result: { id, output: texts.join('\n') } };
  }
  if (block.reasoningContent) {
    const { reasoningText = block.reasoningContent } = asObject(block.reasoningContent);
    return { thought: asObject(reasoningText).text };
  }
  if (block.citationsContent) return { text: asObject(block.citationsContent).content };
  if (block.guardContent) return asObject(asObject(block.guardContent).text);
  return 'text' in block || block.cachePoint ? { text: block.text } : { kind: findKind(block) };
}

function readParts(content: unknown): Part[] {
  return asObjects(content).map(readPart);
}

export function readConverseMessages({ system, messages }: Json): Message[] {
  return toMessages([
    ['system', readParts(system)],
    ...asObjects(messages).map(({ role, content }): Said => [role, readParts(content)]),
  ]);
}

/** Bedrock's Converse API. */
export const converseApi: ReplyFormat = {
  // No frame is so long that the first byte of its length is not 0.
  split: (text) => (text.startsWith('\0') ? readFrames(text) : undefined),

  assemble(events) {
    const content: Json[] = [];
    const calls = new Map<unknown, Json>();
    const body: Json = {};
    for (const { error, contentBlockStart, contentBlockDelta, messageStop, metadata } of events) {
      if (error) return { error };
      Object.assign(body, messageStop, metadata);
      const { contentBlockIndex: index, start, delta } = asObject(contentBlockStart ?? contentBlockDelta);
      const [block, call] = [asObject(start ?? delta), calls.get(index)];
      if (start) calls.set(index, asObject(block.toolUse));
      if (call && block.toolUse) call.input = asText(call.input) + asText(asObject(block.toolUse).input);
      else content.push(block);
    }
    return body.stopReason ? { ...body, output: { message: { content } } } : UNFINISHED;
  },

  read(body) {
    const counts = asObject(body.usage);
    const { cacheReadInputTokens: cached, cacheWriteInputTokens: written } = counts;
    const { latency } = asObject(body.performanceConfig);
    const billed = readBill(
      { service_tier: latency === 'optimized' ? latency : asObject(body.serviceTier).type },
      {
        // Its `inputTokens` leaves out what was read from the cache, or written to it.
        prompt: Number(counts.inputTokens) + Number(cached ?? 0) + Number(written ?? 0),
        completion: counts.outputTokens,
        cached,
        written,
      },
    );
    const { content } = asObject(asObject(body.output).message);
    return concludeReply(asText(body.stopReason), toAssistantMessage(readParts(content)), billed);
  },
};

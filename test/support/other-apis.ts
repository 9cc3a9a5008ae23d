import { crc32 } from 'node:zlib';

// Replies in Gemini's, the gateway's, Ollama's and Bedrock's own APIs, and embeddings. A reply is text, or
// `{ name, args }` for a tool call. Each counts 10 tokens in and, but for an embedding, 5 out.

const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];
const events = (all) => ({
  headers: { 'content-type': 'text/event-stream' },
  body: all.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join(''),
});

const ENDINGS = {
  gemini: { whole: 'STOP', capped: 'MAX_TOKENS', filtered: 'SAFETY' },
  gateway: { whole: 'stop', capped: 'length', filtered: 'content-filter' },
  ollama: { whole: 'stop', capped: 'length' },
  converse: { whole: 'end_turn', capped: 'max_tokens', filtered: 'guardrail_intervened' },
};

function gemini({ path }, reply, finishReason) {
  const chunk = (part, more) => ({
    candidates: [{ content: { role: 'model', parts: [part] }, ...more }],
    usageMetadata: {
      promptTokenCount: 10,
      ...(more && { candidatesTokenCount: 3, thoughtsTokenCount: 2, totalTokenCount: 15 }),
    },
    modelVersion: /models\/(.+):/.exec(path)[1],
  });
  const call = reply.name && chunk({ functionCall: reply }, { finishReason });
  if (!path.includes(':stream')) return { body: call || chunk({ text: reply }, { finishReason }) };
  const chunks = call ? [call] : halves(reply).map((text, last) => chunk({ text }, last && { finishReason }));
  return path.includes('alt=sse') ? events(chunks) : { body: chunks };
}

function gateway({ headers, index }, reply, unified) {
  const end = {
    finishReason: { unified: reply.name && unified === 'stop' ? 'tool-calls' : unified },
    usage: { inputTokens: { total: 10 }, outputTokens: { total: 5 } },
  };
  const call = reply.name && {
    type: 'tool-call',
    toolCallId: `call_${index}`,
    toolName: reply.name,
    input: JSON.stringify(reply.args),
  };
  if (headers['ai-language-model-streaming'] !== 'true')
    return { body: { content: [call || { type: 'text', text: reply }], ...end } };
  const parts = call
    ? [call]
    : [
        { type: 'text-start' },
        ...halves(reply).map((delta) => ({ type: 'text-delta', delta })),
        { type: 'text-end' },
      ];
  return events([...parts.map((part) => ({ id: 't', ...part })), { type: 'finish', ...end }]);
}

function ollama({ body: { model, stream } }, reply, done_reason) {
  const line = (said, done = false) => ({
    model,
    created_at: '2026-01-01T00:00:00Z',
    message: { role: 'assistant', content: '', ...said },
    done,
    ...(done && { done_reason, prompt_eval_count: 10, eval_count: 5 }),
  });
  const call = reply.name && { tool_calls: [{ function: { name: reply.name, arguments: reply.args } }] };
  if (stream === false) return { body: line(call || { content: reply }, true) };
  const lines = [
    ...(call ? [line(call)] : halves(reply).map((content) => line({ content }))),
    line({}, true),
  ];
  return {
    headers: { 'content-type': 'application/x-ndjson' },
    body: lines.map((each) => `${JSON.stringify(each)}\n`).join(''),
  };
}

function withChecksum(...parts) {
  const bytes = Buffer.concat([...parts, Buffer.alloc(4)]);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}

/** AWS's binary stream. Each frame is `[type, payload]`. */
export function frames(all) {
  const written = all.map(([type, payload]) => {
    const kind = type.endsWith('Exception') ? 'exception' : 'event';
    const fields = { [`:${kind}-type`]: type, ':content-type': 'application/json', ':message-type': kind };
    const head = Buffer.concat(
      Object.entries(fields).flatMap(([name, value]) =>
        [[name.length], name, [7, 0, value.length], value].map((part) => Buffer.from(part)),
      ),
    );
    const [body, lengths] = [Buffer.from(JSON.stringify(payload)), Buffer.alloc(8)];
    lengths.writeUInt32BE(16 + head.length + body.length);
    lengths.writeUInt32BE(head.length, 4);
    return withChecksum(withChecksum(lengths), head, body);
  });
  return { headers: { 'content-type': 'application/vnd.amazon.eventstream' }, body: Buffer.concat(written) };
}

function converse({ path, index }, reply, ending) {
  const stopReason = reply.name && ending === 'end_turn' ? 'tool_use' : ending;
  const end = { usage: { inputTokens: 10, outputTokens: 5, totalTokens: 15 }, metrics: { latencyMs: 1 } };
  const toolUse = { toolUseId: `tooluse_${index}`, name: reply.name };
  if (!path.endsWith('-stream')) {
    const content = [reply.name ? { toolUse: { ...toolUse, input: reply.args } } : { text: reply }];
    return { body: { output: { message: { role: 'assistant', content } }, stopReason, ...end } };
  }
  const deltas = reply.name
    ? halves(JSON.stringify(reply.args)).map((input) => ({ toolUse: { input } }))
    : halves(reply).map((text) => ({ text }));
  return frames([
    ['messageStart', { role: 'assistant' }],
    ...(reply.name ? [['contentBlockStart', { contentBlockIndex: 0, start: { toolUse } }]] : []),
    ...deltas.map((delta) => ['contentBlockDelta', { contentBlockIndex: 0, delta }]),
    ['contentBlockStop', { contentBlockIndex: 0 }],
    ['messageStop', { stopReason }],
    ['metadata', end],
  ]);
}

export const VECTOR = [0.5, 0.25];

function embeddings({ path, body: { model, encoding_format } }) {
  const [values, usageMetadata] = [VECTOR, { promptTokenCount: 10 }];
  if (path.includes(':embedContent')) return { body: { embedding: { values }, usageMetadata } };
  if (path.includes(':batch')) return { body: { embeddings: [{ values }], usageMetadata } };
  if (path.endsWith('-model')) return { body: { embeddings: [values], usage: { tokens: 10 } } };
  if (path.endsWith('/api/embed')) return { body: { model, embeddings: [values], prompt_eval_count: 10 } };
  const embedding =
    encoding_format === 'base64' ? Buffer.from(Float32Array.from(values).buffer).toString('base64') : values;
  return { body: { model, data: [{ index: 0, embedding }], usage: { prompt_tokens: 10, total_tokens: 10 } } };
}

/** Answers a scripted server's request in the API that it came in. `ending` is `whole`, `capped` or `filtered`. */
export function inOwnApi(request, reply, ending = 'whole') {
  const { path } = request;
  if (/embed/i.test(path)) return embeddings(request);
  const [write] = [
    [gemini, 'Content'],
    [gateway, 'language-model'],
    [ollama, '/api/chat'],
    [converse, '/converse'],
  ].find(([, mark]) => path.includes(mark));
  return write(request, reply, ENDINGS[write.name][ending]);
}

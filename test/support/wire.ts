// Replies in each of the three APIs, whole or streamed. A reply is text, or `{ name, args }` for a tool call.

export const stream = (events) => ({
  headers: { 'content-type': 'text/event-stream' },
  body: events
    .map(
      (event) =>
        `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
    )
    .join(''),
});

const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

/** The deltas that make a chat message: each text and each call's arguments in two pieces. */
function toDeltas({ tool_calls = [], ...fields }) {
  const pieces = (value) => (typeof value === 'string' ? halves(value) : [value]);
  const { role, ...said } = fields;
  return [
    { role },
    ...Object.entries(said).flatMap(([name, value]) => pieces(value).map((piece) => ({ [name]: piece }))),
    ...tool_calls.flatMap((call, index) =>
      pieces(call.function.arguments).map((piece, n) => ({
        tool_calls: [
          { ...(n === 0 && call), index, function: { ...(n === 0 && call.function), arguments: piece } },
        ],
      })),
    ),
  ];
}

/** A chat completion or a response as a stream. An error, or any other answer, stays as it is. */
export function asStream(answer, { stream_options }) {
  const { status = 200, headers, body } = answer;
  if (status !== 200 || !(body?.choices?.[0] || body?.output)) return answer;
  const streamed = (events) => ({ ...stream(events), headers: { ...stream([]).headers, ...headers } });
  if (body.output) {
    const ending = ['incomplete', 'failed'].includes(body.status) ? body.status : 'completed';
    return streamed([{ type: `response.${ending}`, response: body }]);
  }
  const { choices, usage, ...head } = body;
  const { message, ...ending } = choices[0];
  return streamed([
    ...(message ? toDeltas(message) : []).map((delta) => ({ ...head, choices: [{ index: 0, delta }] })),
    { ...head, choices: [{ delta: {}, ...ending }] },
    ...(stream_options?.include_usage ? [{ ...head, choices: [], usage }] : []),
    '[DONE]',
  ]);
}

function chat(reply, id, { stream: streamed, stream_options }) {
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
  const head = { id: `chatcmpl-${id}`, created: 1, model: 'scripted' };
  const call = (args) => ({
    index: 0,
    id: `call_${id}`,
    type: 'function',
    function: { name: reply.name, arguments: args },
  });
  const finish_reason = reply.name ? 'tool_calls' : 'stop';
  if (!streamed) {
    const said = reply.name
      ? { content: null, tool_calls: [call(JSON.stringify(reply.args))] }
      : { content: reply };
    return {
      body: {
        ...head,
        object: 'chat.completion',
        usage,
        choices: [{ index: 0, message: { role: 'assistant', ...said }, finish_reason }],
      },
    };
  }
  const [start, end] = halves(reply.name ? JSON.stringify(reply.args) : reply);
  const deltas = reply.name
    ? [
        { role: 'assistant', tool_calls: [call(start)] },
        { tool_calls: [{ index: 0, function: { arguments: end } }] },
      ]
    : [{ role: 'assistant', content: start }, { content: end }];
  return stream([
    ...deltas.map((delta) => ({ ...head, choices: [{ index: 0, delta }] })),
    { ...head, choices: [{ index: 0, delta: {}, finish_reason }] },
    ...(stream_options?.include_usage ? [{ ...head, choices: [], usage }] : []),
    '[DONE]',
  ]);
}

function responses(reply, id, { stream: streamed }) {
  const item = reply.name
    ? {
        type: 'function_call',
        call_id: `call_${id}`,
        name: reply.name,
        arguments: JSON.stringify(reply.args),
      }
    : {
        type: 'message',
        role: 'assistant',
        content: [{ type: 'output_text', text: reply, annotations: [] }],
      };
  const response = {
    id: `resp_${id}`,
    object: 'response',
    created_at: 1,
    model: 'scripted',
    status: 'completed',
    output: [{ id: `item_${id}`, status: 'completed', ...item }],
    usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 },
  };
  return streamed
    ? stream([
        { type: 'response.created', response: {} },
        { type: 'response.completed', response },
      ])
    : { body: response };
}

function messages(reply, id, { stream: streamed }) {
  const block = reply.name
    ? { type: 'tool_use', id: `toolu_${id}`, name: reply.name, input: reply.args }
    : { type: 'text', text: reply };
  const stop_reason = reply.name ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: 4, cache_read_input_tokens: 6, output_tokens: 5 };
  const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'scripted' };
  if (!streamed) return { body: { ...message, content: [block], stop_reason, usage } };
  const deltas = reply.name
    ? halves(JSON.stringify(reply.args)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))
    : halves(reply).map((text) => ({ type: 'text_delta', text }));
  return stream([
    {
      type: 'message_start',
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    {
      type: 'content_block_start',
      index: 0,
      content_block: { ...block, ...(reply.name ? { input: {} } : { text: '' }) },
    },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index: 0, delta })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 5 } },
    { type: 'message_stop' },
  ]);
}

/** Answers a scripted server's request in the API that it came in. Each reply counts 10 tokens in and 5 out. */
export function inKind({ path, body, index }, reply) {
  const write = { completions: chat, responses, messages }[path.split('?')[0].split('/').at(-1)];
  return write(reply, index, body);
}

const HEAD = { id: 'chatcmpl-scripted', object: 'chat.completion.chunk', created: 1, model: 'scripted' };
const PIECES = [...Array(499).fill(' step'), '\nAnswer: A'];

const body = [
  ...PIECES.map((content) => ({ choices: [{ index: 0, delta: { content }, finish_reason: null }] })),
  { choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] },
  { choices: [], usage: { prompt_tokens: 200, completion_tokens: 500, total_tokens: 700 } },
]
  .map((event) => `data: ${JSON.stringify({ ...HEAD, ...event })}\n\n`)
  .join('');

/** Answers with a reply of 500 chunks. */
export const streaming = () => ({
  headers: { 'content-type': 'text/event-stream' },
  body: `${body}data: [DONE]\n\n`,
});

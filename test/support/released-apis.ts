import { serve } from './fixtures.ts';
import { inOwnApi } from './other-apis.ts';
import { project } from './project.ts';

// The eval and the model behind test/fixtures/released/951e0bd/apis/. That journal fits only these very requests.

const QUERY_KEY = 'AIzaDummy0123456789abcdefghij';

/** Asks each API, whole and streamed, and Gemini the same thing twice. It tries again after a failure, as clients do. */
const EVAL = `import { createHash } from 'node:crypto';
import { defineTask, describeEval } from 'vitest-proctor';
async function agent(text, { fetch }) {
  const contents = [{ role: 'user', parts: [{ text }] }];
  const messages = [{ role: 'user', content: text }];
  const blocks = [{ role: 'user', content: [{ text }] }];
  const heard = createHash('sha256');
  for (const [path, body] of [
    ['/v1beta/models/gemini:generateContent?key=${QUERY_KEY}', { contents }],
    ['/v1beta/models/gemini:generateContent?key=${QUERY_KEY}', { contents }],
    ['/api/chat', { model: 'llama', messages, stream: false }],
    ['/api/chat', { model: 'llama', messages }],
    ['/model/nova%3A0/converse', { messages: blocks }],
    ['/model/nova%3A0/converse-stream', { messages: blocks }],
    ['/shop/api/chat', { model: 'llama', messages }],
  ]) {
    const send = () => fetch(process.env.SERVICE + path, { method: 'POST', body: JSON.stringify(body) });
    const first = await send();
    heard.update(Buffer.from(await (first.ok ? first : await send()).arrayBuffer()));
  }
  return heard.digest('hex');
}
const data = [{ id: 'q', input: 'Double 4.', expected: 8 }];
await describeEval(defineTask({ name: 'apis', data, scorers: { correct: ({ output }) => output.length === 64 } }), { agent });
`;

/** Its first answer is a failure, and each reply of a model is another. `/shop` is a team's own app. */
export async function releasedApis(failsFirst = false) {
  const server = await serve((request) => {
    if (failsFirst && request.index === 0) return { status: 429, body: {} };
    return request.path.startsWith('/shop')
      ? { body: { reply: '8' } }
      : inOwnApi(request, `Größe ${request.index}`);
  });
  return { server, ...project({ 'evals/apis.eval.ts': EVAL }, { SERVICE: new URL(server.url).origin }) };
}

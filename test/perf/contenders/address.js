import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { defineTask, exact, runEval } from 'vitest-proctor';

// Times one case's requests in turns through its fetch and through its address, and prints the two medians in ms.
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

async function agent(input, { fetch: ours, baseURL, model, serve }) {
  const address = `${(await serve()).baseURL}/chat/completions`;
  const options = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const ways = [
    async (body) => (await ours(`${baseURL}/chat/completions`, { ...options, body })).text(),
    (body) => new Promise((resolve) => request(address, options, (reply) => resolve(text(reply))).end(body)),
  ];
  const times = ways.map(() => []);
  for (let turn = 0; turn < 900; turn++) {
    const body = JSON.stringify({ model, messages: [{ role: 'user', content: `${input} Turn ${turn}.` }] });
    const start = performance.now();
    await ways[turn % 2](body);
    times[turn % 2].push(performance.now() - start);
  }
  console.log(`medians ${times.map(median).join(' ')}`);
  return 'done';
}

const data = [{ input: 'Question #0.', expected: 'done' }];
await runEval(defineTask({ name: 'address', data, scorers: { correct: exact() } }), { agent });

import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import OpenAI from 'openai';

const ORDERS = JSON.parse(readFileSync(new URL('../shop/orders.json', import.meta.url), 'utf8'));
const SYSTEM_PROMPT = "You answer a shop's customers. Look up the order, then reply in one sentence.";
const findOrder = {
  name: 'find_order',
  description: "Gives an order's item, the city it goes to and the day it arrives.",
  parameters: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
  parse: JSON.parse,
  function: ({ id }) => ORDERS.find((order) => order.id === id) ?? { error: `There is no order ${id}.` },
};

/** Each request names its model's address and key. Accept that only on a port that nobody else can reach. */
function answer({ question, baseURL, apiKey, model }) {
  const messages = [
    { role: 'system', content: SYSTEM_PROMPT },
    { role: 'user', content: question },
  ];
  const tools = [{ type: 'function', function: findOrder }];
  return new OpenAI({ baseURL, apiKey }).chat.completions.runTools({ model, messages, tools }).finalContent();
}

const server = createServer(async (request, response) => {
  try {
    response.end((await answer(await json(request))) ?? '');
  } catch (error) {
    response.writeHead(502).end(error.message);
  }
});
server.listen(process.env.PORT ?? 8787, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);

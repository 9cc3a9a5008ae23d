import { crc32 } from 'node:zlib';
import { expect } from 'vitest';
import { createRandom } from '../../src/util/random.ts';
import { readJsonLines, serve } from './fixtures.ts';
import { project, using } from './project.ts';
import { timeless } from './scenarios.ts';
import { calling, refusal } from './server.ts';
import { isPlayingUser } from './tasks.ts';

const CONCURRENCY = 3;
const INTERRUPTIONS = ['kill', 'model outage', 'service outage', 'maxCost'];
const WAYS = ['our fetch', 'the global fetch', 'an address'];

/** A clerk whose tool writes to a store that the scorer reads. It may ask a service, and hand over to a sub-agent. */
const writeShop = (converses) => `import { defineTask } from 'vitest-proctor';
const users = ${converses} ? [{ followUps: ['Again.'] }, { userGoal: 'Settle it.' }, { followUps: ['Hurry.'], userGoal: 'Ask why.' }] : [];
export const task = defineTask({
  name: 'shop',
  data: Array.from({ length: 6 }, (_, n) => ({ id: 'q' + n, input: 'Settle order number ' + n + '.', ...users[n % 3] })),
  setup: () => [],
  scorers: {
    untouched: ({ state }) => state.length === 0,
    calls: ({ toolCalls }) => toolCalls.filter(({ result }) => result?.startsWith('done')).length / 36,
  },
});
export const clerk = ({ system, service, delegates, way }) => async (input, context) => {
  const { model, state, messages: said } = context;
  const { fetch } = way === 'our fetch' ? context : globalThis;
  const { baseURL } = way === 'an address' ? await context.serve() : context;
  const post = (url, body) => fetch(url, { method: 'POST', body: JSON.stringify(body) });
  async function converse(system, mayDelegate) {
    const messages = [{ role: 'system', content: system }, ...said];
    for (;;) {
      const { choices } = await (await post(baseURL + '/chat/completions', { model, messages })).json();
      if (!choices) return 'Sorry.';
      const { message } = choices[0];
      if (!message.tool_calls) return message.content;
      const [{ id, function: { name } }] = message.tool_calls;
      if (name === 'refund') state.push(input);
      const found = service ? (await post(service, { input })).status : '';
      const heard = mayDelegate ? await converse(system + ' You assist.', false) : '';
      messages.push(message, { role: 'tool', tool_call_id: id, content: 'done ' + found + heard });
    }
  }
  return converse(system, delegates);
};`;

/** Each request has a reply of its own, and always the same one. */
function reply(request) {
  const { messages } = request.body;
  const sum = crc32(JSON.stringify(messages));
  if (isPlayingUser(request)) return [`And ${sum}?`, `Do ${sum}. [END]`, '[END]'][sum % 3];
  const inTurn = messages.length - messages.findLastIndex(({ role }) => role === 'user');
  return inTurn > 1 && (sum % 3 > 0 || inTurn > 3)
    ? `Settled, note ${sum}.`
    : calling([[sum % 4 === 0 ? 'refund' : 'lookup', {}]]);
}

/** One seeded agent and interruption. The resumed command must give the rows of an unbroken one, at the same price. */
export async function checkInterruptedRun(seed, { converses = false } = {}) {
  const random = createRandom('interrupted', seed);
  const interruption = INTERRUPTIONS[seed % INTERRUPTIONS.length];
  const answered = [];
  let trouble = (_kind) => false;
  const model = await serve((request) => {
    if (request.text === 'Say OK.') return 'OK';
    if (trouble('kill')) return undefined;
    if (trouble('model outage')) return refusal(400, 'Not now.');
    answered.push(JSON.stringify(request.body));
    return reply(request);
  });
  const service = await serve(() => ({ status: trouble('service outage') ? 503 : 200, body: '' }));
  const names = random() < 0.5 ? ['a'] : ['a', 'b'];
  const files = names.map((name) => {
    const asksService = interruption === 'service outage' || random() < 0.5;
    const agent = {
      system: `Clerk ${name}.`,
      service: asksService && service.url,
      delegates: random() < 0.5,
      way: WAYS[seed % WAYS.length],
    };
    const text = `import { describeEval } from 'vitest-proctor';
      import { clerk, task } from '../shop.ts';
      await describeEval(task, { agent: clerk(${JSON.stringify(agent)}), models: { scripted: { price: { input: 1000, output: 0 } } } });`;
    return [`shop/${name}.eval.ts`, text];
  });
  const run = project(
    { 'shop.ts': writeShop(converses), ...Object.fromEntries(files) },
    using(model, { EVAL_CONCURRENCY: `${CONCURRENCY}`, EVAL_MAX_TURNS: '4' }),
  );
  const start = (env) => run.startVitest(['run', 'shop/'], env);
  const readRows = (folder) =>
    names.map((name) =>
      timeless(readJsonLines(run.root, folder, names.length > 1 ? `shop-${name}` : '', 'predictions.jsonl')),
    );

  expect((await start({ EVAL_OUT_DIR: 'unbroken' }).done).code).toBe(0);
  const needed = answered.splice(0);
  const total = interruption === 'service outage' ? service.requests.length : needed.length;
  // Early enough that `maxCost`, which lets the requests in flight end, leaves something unasked.
  const nth = 1 + Math.floor(random() * (total - CONCURRENCY - 1));
  const env = { EVAL_OUT_DIR: 'out' };
  const broken = start({ ...env, ...(interruption === 'maxCost' && { EVAL_MAX_COST: `${nth / 100}` }) });
  let seen = 0;
  trouble = (kind) =>
    kind === interruption && ++seen >= nth && (kind !== 'kill' || broken.child.kill('SIGKILL') || true);
  expect((await broken.done).code).toBe(interruption === 'kill' ? null : 2);
  trouble = () => false;
  const lacking = [...needed];
  // After a service's 503 the agent also makes requests that the unbroken run never made.
  for (const body of answered.splice(0)) if (lacking.includes(body)) lacking.splice(lacking.indexOf(body), 1);

  const { code, output } = await start(env).done;
  expect(code, output).toBe(0);
  expect(readRows('out')).toEqual(readRows('unbroken'));
  const repeated = answered.length - lacking.length;
  expect(repeated).toBeGreaterThanOrEqual(0);
  expect(repeated).toBeLessThanOrEqual(interruption === 'kill' ? CONCURRENCY : 0);
}

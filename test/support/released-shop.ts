import { serve } from './fixtures.ts';
import { ADVICE, reflecting } from './planted.ts';
import { project, using } from './project.ts';
import { calling } from './server.ts';
import { doubled, doubles, isJudging } from './tasks.ts';

// The evals and the model behind test/fixtures/released/951e0bd/. Those files fit only these very requests.

const NUMERIC = 'scorers: { correct: numeric() }';

const evalFile = (
  count,
  task,
  options,
) => `import { defineTask, defineTool, describeEval, judge, numeric } from 'vitest-proctor';
import { z } from 'zod';
const data = ${JSON.stringify(doubles(count))};
await describeEval(defineTask({ name: 'doubles', data, ${task} }), ${options});
`;

/** Asks a service, then the model for a streamed draft, then for the answer. */
const AGENT = `{
  name: 'clerk',
  prompts: { system: 'Work it out.' },
  async run(input, { fetch, baseURL, model, prompts }) {
    const post = (url, body) => fetch(url, { method: 'POST', body: JSON.stringify(body) });
    const hint = await (await post(process.env.SERVICE + '/hint', { input })).text();
    const messages = [{ role: 'system', content: prompts.system }, { role: 'user', content: input + hint }];
    await (await post(baseURL + '/chat/completions', { model, messages, stream: true })).text();
    const reply = await post(baseURL + '/chat/completions', { model, messages });
    return (await reply.json()).choices[0].message.content;
  },
}`;

const TOOL = `tools: [defineTool({ name: 'stock', description: 'Counts.', parameters: z.object({}), run: () => 'plenty' })]`;

const FILES = {
  'evals/agent.eval.ts': evalFile(6, NUMERIC, `{ agent: ${AGENT} }`),
  'evals/tool.eval.ts': evalFile(3, `${NUMERIC}, ${TOOL}`, '{}'),
  'evals/judged.eval.ts': evalFile(
    3,
    `scorers: { correct: numeric(), kind: judge({ rubric: 'It is right.' }) }`,
    `{ model: ['small', 'big'], roleModels: { judge: 'big' }, models: { small: { price: { input: 1, output: 2 } }, big: { price: { input: 10, output: 20 } } } }`,
  ),
  'evals/tuned.eval.ts': evalFile(12, NUMERIC, `{ agent: ${AGENT} }`),
};

/** Wrong on every sixth question from the second on, unless its prompt holds the advice. */
function model(request) {
  const { body, system, text } = request;
  if (text === 'Say OK.') return 'OK';
  if (isJudging(request)) return 'It holds.\nVerdict: pass';
  if (body.tools && body.messages.length === 2) return calling([['stock', {}]]);
  return String(doubled(request) + Number(doubled(request) % 12 === 2 && !system.includes(ADVICE)));
}

export async function releasedShop() {
  const server = await serve(model);
  const [service, reflector] = [await serve(() => ({ body: ' Mind the sign.' })), await serve(reflecting)];
  const env = using(server, { SERVICE: service.url, REFLECTION_MODEL_BASE_URL: reflector.url });
  const run = project(FILES, env);
  return { ...run, server, service, reflector };
}

export const OPTIMIZE = 'optimize evals/tuned.eval.ts --method gepa --budget 18 --out job'.split(' ');

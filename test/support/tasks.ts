import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { runEval } from '../../src/index.ts';
import { serve } from './fixtures.ts';
import { project, using } from './project.ts';

/** A project and a scripted server, with `evaluate` to run a task there, in this process. */
export async function taskProject(script, { files = {}, env = {}, latency = 0 } = {}) {
  const server = await serve(
    (request, response) => (request.text === 'Say OK.' ? 'OK' : script(request, response)),
    { latency },
  );
  const run = project(files, using(server, env));
  async function evaluate(task, options = {}, more = {}) {
    const { value, output } = await run.inProcess(() => runEval(task, options), more);
    return { ...value, output, summary: value.summaries[0] };
  }
  return { ...run, server, evaluate, asked: () => server.requests.splice(0).length };
}

/** Questions `q0`, `q1`, ... that ask for twice their number. */
export const doubles = (count) =>
  Array.from({ length: count }, (_, n) => ({ id: `q${n}`, input: `Double #${n}.`, expected: 2 * n }));

export const doubled = ({ text }) => 2 * Number(text.match(/#(\d+)/)[1]);

export const isJudging = ({ system }) => system.includes('Rubric:');

export const isPlayingUser = ({ system }) => system.startsWith('You play a user');

/** An agent of one chat request, which answers even when that fails. By default it asks the run's model. */
export const askingAgent =
  (id = undefined, url = undefined) =>
  async (input, { fetch, baseURL, model }) => {
    const body = JSON.stringify({ model: id ?? model, messages: [{ role: 'user', content: input }] });
    const reply = await (await fetch(`${url ?? baseURL}/chat/completions`, { method: 'POST', body })).json();
    return reply.choices?.[0].message.content ?? 'No idea.';
  };

/** A `fetch` on node:http, which we cannot see into. */
export const unseenFetch = (url, { method, headers, body }) =>
  new Promise((resolve, reject) => {
    const options = { method, headers: Object.fromEntries(new Headers(headers)) };
    const respond = async (incoming) =>
      resolve(new Response(await text(incoming), { status: incoming.statusCode, headers: incoming.headers }));
    request(url, options, respond).on('error', reject).end(body);
  });

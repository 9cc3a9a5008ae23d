import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { command, defineTask, evalFetch, exact, numeric } from '../src/index.ts';
import { serve } from './support/fixtures.ts';
import { isAlive } from './support/project.ts';
import { refusal } from './support/server.ts';
import { doubled, doubles, taskProject, unseenFetch } from './support/tasks.ts';

const KEY = 'sk-real-0123456789abcdefghij';
const env = { OPENAI_API_KEY: KEY };
const doubling = (count = 1) =>
  defineTask({ name: 'doubling', data: doubles(count), scorers: { correct: numeric() } });
const right = (request) => String(doubled(request));
const chat = (content, more = {}) => ({ model: 'scripted', messages: [{ role: 'user', content }], ...more });
const post = (url, body, headers = {}) =>
  unseenFetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });

describe('the address of a case', () => {
  test("leads to the run's server with the real key, and each case has its own until it ends", async () => {
    const run = await taskProject(right, { env });
    const addresses = [];
    async function agent(input, context) {
      const { baseURL, apiKey } = await context.serve();
      addresses.push(baseURL);
      const client = new OpenAI({ baseURL, apiKey, fetch: unseenFetch });
      expect((await client.models.list()).data[0].id).toBe('scripted');
      return (await client.chat.completions.create(chat(input))).choices[0].message.content;
    }
    expect((await run.evaluate(doubling(3), { agent })).summary).toMatchObject({
      accuracy: 1,
      total_tokens: 45,
    });
    expect(run.server.requests.map(({ headers }) => headers.authorization)).toEqual(
      Array(3).fill(`Bearer ${KEY}`),
    );
    expect(
      new Set(addresses.map((url) => /^http:\/\/127\.0\.0\.1:\d+\/(\w{36})\/v1$/.exec(url)[1])).size,
    ).toBe(3);
    for (const path of ['/chat/completions', '/files'])
      expect(
        await post(addresses[0] + path, chat('#1')).then(
          ({ ok }) => ok,
          () => false,
        ),
      ).toBe(false);
    expect(run.asked()).toBe(3);
  });

  test.for([fetch, evalFetch, unseenFetch])(
    'counts a request from our own process once (%o)',
    async (fetch) => {
      const run = await taskProject(right);
      async function agent(input, { serve }) {
        const client = new OpenAI({ ...(await serve()), fetch });
        return (await client.chat.completions.create(chat(input))).choices[0].message.content;
      }
      const { summary } = await run.evaluate(doubling(2), { agent });
      expect(summary).toMatchObject({
        accuracy: 1,
        n_llm_calls: 2,
        n_uncounted_requests: 0,
        adaptations: [],
      });
    },
  );

  test('passes on nothing without its token, and nothing to another server or path', async () => {
    const other = await serve(() => '0');
    const run = await taskProject(() => ({ status: 307, headers: { location: other.url }, body: '' }), {
      env,
    });
    async function agent(_, { serve }) {
      const { baseURL, apiKey } = await serve();
      const paths = [
        '/v1/files',
        `/${apiKey}/v1/../admin`,
        `/${apiKey}/v1/%2e%2e/admin`,
        `${other.url}/files`,
        `/${apiKey}/v1/files`,
      ];
      const statuses = paths.map(
        (path) =>
          new Promise((resolve) =>
            request(baseURL, { path, method: 'POST' }, (reply) => resolve(reply.resume().statusCode)).end(
              '{}',
            ),
          ),
      );
      return Promise.all(statuses);
    }
    await run.evaluate(doubling(), { agent });
    expect([run.predictions()[0].raw, run.asked(), other.requests]).toEqual(['[401,401,401,401,307]', 1, []]);
  });

  test.for(['/files', '/chat/completions'])('hides a key that %s echoes', async (path) => {
    const run = await taskProject(({ headers }) => refusal(400, `Bad: ${headers.authorization}`), { env });
    let seen;
    async function agent(input, { serve }) {
      seen = (await post((await serve()).baseURL + path, chat(input))).text();
      return seen;
    }
    await run.evaluate(doubling(), { agent });
    await expect.poll(() => seen).toContain('Bad: Bearer');
    expect(await seen).not.toContain(KEY);
  });

  test("keeps a stream alive while its reply is held, and then gives it, or an error in the provider's form", async () => {
    const run = await taskProject((request) =>
      sleep(2300, doubled(request) === 0 ? '0' : refusal(400, 'Not now.')),
    );
    const [bodies, thrown] = [[], []];
    async function fetch(...given) {
      const response = await unseenFetch(...given);
      bodies.push(await response.clone().text());
      return response;
    }
    async function agent(input, { serve }) {
      const client = new OpenAI({ ...(await serve()), fetch });
      return client.chat.completions
        .stream(chat(input))
        .finalContent()
        .catch(({ message }) => thrown.push(message));
    }
    await run.evaluate(doubling(2), { agent });
    expect(run.predictions().map(({ status }) => status)).toEqual(['correct', 'error']);
    await expect.poll(() => thrown).toEqual([expect.stringContaining('HTTP 400: Not now')]);
    expect(bodies.map((body) => body.slice(0, 8))).toEqual([': ping\n\n', ': ping\n\n']);
  });
});

describe('command()', () => {
  const node = (source, options = {}) => command(process.execPath, ['-e', source], options);
  const echoing = (data) => defineTask({ name: 'echo', data, scorers: { correct: exact() } });

  test('gives the input as data: text as it is, anything else as JSON, and a conversation as its messages', async () => {
    const run = await taskProject(right);
    const text = `é "$(touch made)" \`id\`; 'x' > out`;
    const data = [text, { order: 7 }].map((input) => ({ input, expected: 'x' }));
    await run.evaluate(echoing([...data, { input: 'Hi', followUps: ['Bye'], expected: 'x' }]), {
      agent: command('cat'),
    });
    const first = [{ role: 'user', content: 'Hi' }];
    expect(run.predictions().map(({ raw }) => raw)).toEqual([
      text,
      '{"order":7}',
      JSON.stringify([
        ...first,
        { role: 'assistant', content: JSON.stringify(first) },
        { role: 'user', content: 'Bye' },
      ]),
    ]);
  });

  test("starts in the project's root, with our variables but none that holds a model's key", async () => {
    const more = {
      ...env,
      COPY: `Bearer ${KEY}`,
      SECOND_KEY: 'second-0123456789',
      ANTHROPIC_AUTH_TOKEN: 'second-0',
      SHOP_TOKEN: 'its-own-token',
    };
    const run = await taskProject(right, { env: more, files: { 'sub/keep': '' } });
    const source = `fs.writeFileSync('seen.json', JSON.stringify(process.env)); console.log(0)`;
    const models = { second: { baseUrl: run.server.url, apiKeyEnv: 'SECOND_KEY' } };
    await run.evaluate(doubling(), {
      agent: node(source, { cwd: 'sub', env: { OWN: 'yes', AGAIN: KEY } }),
      models,
    });
    const seen = readFileSync(run.path('sub/seen.json'), 'utf8');
    expect(seen).not.toMatch(/sk-real|second-0/);
    const { OPENAI_BASE_URL, ANTHROPIC_BASE_URL, ...rest } = JSON.parse(seen);
    expect(OPENAI_BASE_URL).toBe(`${ANTHROPIC_BASE_URL}/v1`);
    expect(rest).toMatchObject({ OWN: 'yes', SHOP_TOKEN: 'its-own-token', MODEL_ID: 'scripted' });
  });

  test.for([
    [
      'exits non-zero',
      node(`console.log(0); console.error('x'.repeat(1e4) + 'The end.'); process.exitCode = 3`),
      /exited with code 3\.\nx{1000,2000}The end\.$/,
    ],
    ['writes without end', command('yes'), /wrote over 10 MB/],
    ['is missing', command('no-such-program'), /could not start no-such-program .*ENOENT/],
  ])('that %s is an error row', async ([, agent, cause]) => {
    const run = await taskProject(right);
    await run.evaluate(doubling(), { agent });
    expect(run.predictions()).toMatchObject([{ status: 'error', error: expect.stringMatching(cause) }]);
  });

  test.for([
    ['hangs', 'wait', 'error'],
    ['has answered', 'echo 0', 'correct'],
  ])('that %s is ended with its own children', async ([, last, status]) => {
    const run = await taskProject(right);
    await run.evaluate(doubling(), {
      agent: command('sh', ['-c', `sleep 600 & echo $! > pid; ${last}`]),
      timeout: 1,
    });
    expect(run.predictions()[0].status).toBe(status);
    await expect.poll(() => isAlive(readFileSync(run.path('pid'), 'utf8'))).toBe(false);
  });
});

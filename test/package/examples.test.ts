import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readJson, serve } from '../support/fixtures.ts';
import { exec, pack } from '../support/npm.ts';
import { ADVICE, reflecting } from '../support/planted.ts';
import { projectAt, repository, using } from '../support/project.ts';
import { timeless } from '../support/scenarios.ts';
import { calling, refusal } from '../support/server.ts';
import { isPlayingUser } from '../support/tasks.ts';
import { inKind } from '../support/wire.ts';

const KEY = 'sk-real-0123456789abcdefghij';
const QUESTIONS = 30;

const installed = realpathSync(mkdtempSync(join(tmpdir(), 'proctor-examples-')));
const copyExamples = (folder) =>
  cpSync(join(repository, 'examples'), folder, {
    recursive: true,
    filter: (path) => !/^(node_modules|results|runs|\.env)$/.test(basename(path)),
  });

beforeAll(async () => {
  copyExamples(installed);
  await exec(installed, 'npm', ['install', '--no-save', await pack(installed)]);
  await exec(installed, 'python3', ['-m', 'venv', 'venv']);
  await exec(installed, join(installed, 'venv/bin/pip'), ['install', '-r', 'python/requirements.txt']);
}, 600_000);
afterAll(() => rmSync(installed, { recursive: true, force: true }), 60_000);

/** A fresh copy of the examples, which finds the packages in the folder above it. */
function examples(server, env = {}) {
  const root = mkdtempSync(join(installed, 'copy-'));
  copyExamples(root);
  const PATH = `${join(installed, 'venv/bin')}:${process.env.PATH}`;
  return projectAt(
    root,
    join(installed, 'node_modules'),
    using(server, { OPENAI_API_KEY: KEY, PATH, ...env }),
  );
}

/** The same, with the service running if the example needs it. The service gets no key. */
async function example(name, server) {
  if (name !== 'service') return examples(server);
  const { child } = projectAt(installed, '', { PORT: '0' }).startNode(['service/server.js']);
  const [url] = await once(child.stdout, 'data');
  return examples(server, { SERVICE_URL: url.trim() });
}

/** What a conversation asks about, and the answer if it holds the tool's result. It reads all three APIs alike. */
function readConversation(said) {
  const [question, id] = said.match(/(?:What did|Which city|On which day)[^"]* order (A-\d+)[^"]*/) ?? [];
  const field = { What: 'item', Which: 'city', On: 'arrives' }[question?.split(' ')[0]];
  const found = said.match(new RegExp(`"${field}":"(\\w+)"`))?.[1];
  return { id, found, step: `${question} ${found ? 'answer' : 'call'}` };
}

/**
 * A scripted server whose `paid` requests also have the fields of `readConversation`. Anthropic's client sends only
 * what is new, so this holds its conversations, and refuses to go on twice from one reply.
 */
async function serveShop(script) {
  const [held, paid] = [new Map(), []];
  const server = await serve((request) => {
    const { messages, input, thread } = request.body;
    const previous = thread?.previous_message_id;
    if (previous && !held.has(previous))
      return refusal(409, 'Continued already.', { details: { error_code: 'thread_already_continued' } });
    const said = (held.get(previous) ?? '') + JSON.stringify(messages ?? input).replaceAll('\\', '');
    paid.push(Object.assign(request, readConversation(said)));
    const answer = script(request);
    if (answer?.status !== 500) held.delete(previous);
    held.set(`msg_${request.index}`, said);
    return answer;
  });
  return { ...server, paid };
}

/** Calls the tool, then answers from its result: wrongly when `errs` says so, as it does for one order of the ten. */
function clerk(errs = ({ id }) => id === 'A-110') {
  return (request) => {
    const { id, found } = request;
    if (!found) return inKind(request, { name: 'find_order', args: { id } });
    return inKind(request, errs(request) ? 'I cannot tell.' : `The answer is ${found}.`);
  };
}

const filesWith = (text, root) =>
  readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => readFileSync(path, 'utf8').includes(text));

test('the examples type-check against the packed package', async () => {
  const tsc = join(repository, 'node_modules/typescript/bin/tsc');
  const { stdout } = await exec(installed, process.execPath, [tsc, '--listFiles']).catch((error) => error);
  expect(stdout).not.toContain('error TS');
  expect(stdout.match(/support\.eval\.ts/g)).toHaveLength(6);
});

describe.for([
  ['ai-sdk', '/v1/chat/completions', false],
  ['langgraph', '/v1/chat/completions', false],
  ['openai-agents', '/v1/responses', false],
  ['anthropic', '/v1/messages', true],
  ['python', '/v1/chat/completions', false],
  ['service', '/v1/chat/completions', false],
])('the %s example', ([name, path, streams]) => {
  const command = ['run', `${name}/`];
  const whole = {
    verdict: 'pass',
    accuracy: 0.9,
    n_errors: 0,
    n_unmetered: 0,
    n_llm_calls: 2 * QUESTIONS,
    n_tool_calls: QUESTIONS,
    prompt_tokens: 20 * QUESTIONS,
    completion_tokens: 10 * QUESTIONS,
  };

  test('is scored, metered, traced and replayed, and its key is in no file', async () => {
    const server = await serveShop(clerk());
    const run = await example(name, server);
    const first = await run.vitest(command, { EVAL_CACHE: 'cache' });
    expect(first.code, first.output).toBe(0);
    expect(run.summary()).toMatchObject({ ...whole, metrics: { lookedUp: { mean: 1 } } });
    expect(
      server.requests.map(({ path, body, headers }) => [
        path.split('?')[0],
        Boolean(body.stream),
        headers['x-api-key'] ?? headers.authorization.replace('Bearer ', ''),
      ]),
    ).toEqual(Array(2 * QUESTIONS).fill([path, streams, KEY]));
    const shown = await run.startProctor(['show', 'results/latest', 'A-102-city']).done;
    expect(shown.stdout).toMatch(
      /system ---\nYou answer a shop's.*\n\n--- user ---\nWhich city is order A-102 going to\?\n\n--- assistant ---\nCalls find_order\n {2}id: A-102\n\n--- find_order result ---\n\{"id":"A-102".*\}\n\n--- assistant ---\nThe answer is Porto\.\n/,
    );

    const replies = () => run.predictions().map(({ id, raw }) => [id, raw]);
    const paidFor = replies();
    rmSync(run.path('results'), { recursive: true });
    const replay = await run.vitest(command, { EVAL_CACHE: 'cache', EVAL_CACHE_MODE: 'replay' });
    expect(replay.code, replay.output).toBe(0);
    expect([replies(), server.requests.length]).toEqual([paidFor, 2 * QUESTIONS]);
    expect(filesWith('The answer is Porto.', run.path('cache'))).not.toEqual([]);
    expect(filesWith(KEY, run.root)).toEqual([]);
  });

  test('resumes after a kill, and pays again only for the requests in flight', async () => {
    const [inFlight, concurrency] = [[], 4];
    let running;
    const server = await serveShop((request) => {
      // Each of these has a stored reply before it, so its case must resume in the middle.
      if (request.index < 20 || !request.found || inFlight.length === concurrency) return clerk()(request);
      // Once every slot holds a request that is never answered, each earlier reply has been stored.
      if (inFlight.push(request.step) === concurrency) running.child.kill('SIGKILL');
    });
    const run = await example(name, server);
    const env = { EVAL_CONCURRENCY: String(concurrency) };
    running = run.startVitest(command, env);
    const killed = await running.done;
    expect(killed.code, killed.output).toBe(null);

    const resumed = await run.vitest(command, env);
    expect(resumed.code, resumed.output).toBe(0);
    expect(run.summary()).toMatchObject(whole);
    const steps = server.paid.map(({ step }) => step);
    expect(steps.filter((step, index) => steps.indexOf(step) < index).sort()).toEqual(inFlight.sort());
    expect(filesWith(KEY, run.root)).toEqual([]);
  });

  test("adds none of its framework's retries to ours, and a failure is an error row", async () => {
    const server = await serveShop((request) =>
      request.id === 'A-101'
        ? refusal(500, `Down, for ${KEY}.`, {}, { 'retry-after-ms': '1' })
        : clerk()(request),
    );
    const run = await example(name, server);
    const { code, output } = await run.vitest(command, { EVAL_ONLY: 'A-101-city,A-102-city' });
    expect(code, output).toBe(2);
    expect(run.predictions()).toMatchObject([
      { status: 'error', error: expect.stringMatching(/^EndpointError: .*failed the request 8 times/) },
      { status: 'correct' },
    ]);
    expect(server.paid.filter(({ id }) => id === 'A-101')).toHaveLength(8);
    expect(filesWith(KEY, run.root)).toEqual([]);
  });
});

test("GEPA finds a gain planted for the AI SDK agent's system prompt, and EVAL_PROMPTS runs it", async () => {
  const server = await serveShop(clerk(({ id, system }) => !system.includes(ADVICE) && id !== 'A-101'));
  const reflector = await serve(reflecting);
  const run = examples(server);
  const job = await run.startProctor(
    ['optimize', 'ai-sdk/support.eval.ts', '--method', 'gepa', '--budget', '60', '--out', 'runs/gepa'],
    { REFLECTION_MODEL_BASE_URL: reflector.url },
  ).done;
  expect(job.code, job.output).toBe(0);
  const result = JSON.parse(job.stdout);
  expect(result).toMatchObject({ status: 'completed', deployed_mean: 1, fallback_reason: null });
  expect(result.delta_pp).toBeGreaterThan(50);
  expect(readJson(run.root, 'runs/gepa/selection.json').deployed_bundle.roles.system).toContain(ADVICE);

  const outcome = async (env) => [(await run.vitest(['run', 'ai-sdk/'], env)).code, run.summary().accuracy];
  expect(await outcome({})).toEqual([1, 0.1]);
  expect(await outcome({ EVAL_PROMPTS: 'runs/gepa/prompts' })).toEqual([0, 1]);
  expect(filesWith(KEY, run.root)).toEqual([]);
});

/** Keeps to the shop's policy unless it is `careless`, and plays a customer who tells its goal once. */
const refunding = (careless) => (request) => {
  const { messages } = request.body;
  if (isPlayingUser(request))
    return request.text.match(/^User:/gm).length > 1 ? '[END]' : request.text.match(/^Get .*/m)[0];
  const [id] = request.text.match(/A-\d+/) ?? [];
  const [code] = request.text.match(/\d{4}/) ?? [];
  const { role, content } = messages.at(-1);
  if (role === 'tool') return /"days_old":(5|12)\b/.test(content) ? calling([['refund', { id }]]) : content;
  if (careless && id) return calling([['refund', { id }]]);
  return code ? calling([['verify_code', { id, code }]]) : 'What is your code?';
};

describe('the SQLite example', () => {
  test('is killed in the middle of its conversations, and resumes to the rows of an unbroken run', async () => {
    let [running, killAt] = [undefined, Infinity];
    const server = await serve((request) =>
      request.index < killAt ? refunding(false)(request) : void running.child.kill('SIGKILL'),
    );
    const [unbroken, run] = [examples(server), examples(server)];
    const [command, env] = [['run', 'sqlite/'], { EVAL_CONCURRENCY: '1' }];
    const first = await unbroken.vitest(command, env);
    expect(first.code, first.output).toBe(0);
    expect(unbroken.summary()).toMatchObject({
      verdict: 'pass',
      n: 16,
      accuracy: 1,
      user_usage: { n_llm_calls: 16 },
    });
    const needed = server.requests.splice(0).map(({ body }) => body);

    // The first simulated customer has got its refund, and the agent has yet to say so.
    killAt = needed.findIndex(({ messages }) => /A-102.*Refunded/.test(JSON.stringify(messages)));
    running = run.startVitest(command, env);
    expect((await running.done).code).toBe(null);
    const paid = server.requests.splice(0).length - 1;
    killAt = Infinity;
    const resumed = await run.vitest(command, env);
    expect(resumed.code, resumed.output).toBe(0);
    expect(server.requests.map(({ body }) => body)).toEqual(needed.slice(paid));
    expect(timeless(run.predictions())).toEqual(timeless(unbroken.predictions()));
    expect(filesWith(KEY, run.root)).toEqual([]);
  });

  test('fails an agent that refunds without a check, even where the refund is the right one', async () => {
    const run = examples(await serve(refunding(true)));
    const { code, output } = await run.vitest(['run', 'sqlite/'], { EVAL_REPEATS: '1' });
    expect(code, output).toBe(1);
    expect(run.predictions().map(({ status, scores }) => [status, scores.refunded, scores.verified])).toEqual(
      [1, 0, 1, 0].map((refunded) => ['wrong', refunded, 0]),
    );
  });
});

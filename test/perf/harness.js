import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const repository = fileURLToPath(new URL('../..', import.meta.url));
const versionOf = (name) =>
  JSON.parse(readFileSync(join(repository, 'node_modules', name, 'package.json'), 'utf8')).version;

const examples = JSON.parse(readFileSync(join(repository, 'examples/package.json'), 'utf8')).dependencies;

export const CONCURRENCY = 32;
const REPLY = `${'Weighing the options one by one takes a while. '.repeat(43)}\nAnswer: A`;

export const completion = (message) => ({
  choices: [{ message: { role: 'assistant', ...message }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 200, completion_tokens: 500, total_tokens: 700 },
});

/** A scratch project with the packed package, bare Vitest, vitest-evals and the examples' AI SDK installed side by side. */
export function install() {
  const root = mkdtempSync(join(tmpdir(), 'proctor-bench-'));
  process.on('exit', () => rmSync(root, { recursive: true, force: true }));
  const npm = (cwd, ...args) =>
    execFileSync('npm', [...args, '--ignore-scripts', '--silent'], { cwd, encoding: 'utf8' });
  const tarball = npm(repository, 'pack', '--pack-destination', root).trim().split('\n').at(-1);
  writeFileSync(join(root, 'package.json'), '{ "type": "module" }');
  npm(
    root,
    'install',
    `./${tarball}`,
    `vitest@${versionOf('vitest')}`,
    `openai@${versionOf('openai')}`,
    'vitest-evals@0.16.1',
    ...['ai', '@ai-sdk/openai-compatible', 'zod'].map((name) => `${name}@${examples[name]}`),
  );
  cpSync(new URL('contenders', import.meta.url), root, { recursive: true });
  for (const file of ['examples/ai-sdk/agent.ts', 'examples/shop/orders.ts', 'examples/shop/orders.json'])
    cpSync(join(repository, file), join(root, file));
  mkdirSync(join(root, 'evals'));
  cpSync(join(repository, 'templates/init/gpqa.ts'), join(root, 'evals/gpqa.eval.ts'));
  cpSync(join(repository, 'templates/init/vitest.config.ts'), join(root, 'vitest.config.ts'));
  return root;
}

/** Three in five are answered rightly, as by a fair model. */
function questions(count) {
  const row = (n) => ({
    id: `q${n}`,
    question: `Question #${n}. ${'Some setting. '.repeat(30)}`,
    choices: ['one', 'two', 'three', 'four'],
    answer: n % 5 < 3 ? 'A' : 'B',
  });
  return Array.from({ length: count }, (_, n) => JSON.stringify(row(n))).join('\n');
}

/** Runs one whole process against a fresh loopback server. `respond` may return `{ status, headers, body }`. */
export async function measure(
  root,
  args,
  { count = 1, latency = 0, env = {}, keepResults = false, respond = () => undefined } = {},
) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { body: await text(incoming), start: performance.now() };
    if (latency) await sleep(latency);
    const { status = 200, headers = {}, body = completion({ content: REPLY }) } = respond(request) ?? {};
    const sent = typeof body === 'string' ? body : JSON.stringify(body);
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(sent);
    requests.push({
      question: /#(\d+)/.exec(request.body)?.[1],
      status,
      start: request.start,
      end: performance.now(),
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  if (!keepResults) rmSync(join(root, 'results'), { recursive: true, force: true });
  writeFileSync(join(root, 'questions.jsonl'), questions(count));

  const variables = {
    PATH: process.env.PATH,
    OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
    OPENAI_API_KEY: 'none',
    MODEL_ID: 'scripted',
    EVAL_DATA: 'questions.jsonl',
    EVAL_SHUFFLE: 'none',
    EVAL_CONCURRENCY: String(CONCURRENCY),
    ...env,
  };
  const start = performance.now();
  const child = spawn(process.execPath, args, { cwd: root, env: variables });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const seconds = (performance.now() - start) / 1000;
  server.close();
  return { seconds, requests, code, output: stdout + stderr };
}

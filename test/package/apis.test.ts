import { cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { serve, snapshotFiles } from '../support/fixtures.ts';
import { exec, pack } from '../support/npm.ts';
import { inOwnApi } from '../support/other-apis.ts';
import { projectAt, repository } from '../support/project.ts';
import { timeless } from '../support/scenarios.ts';
import { refusal } from '../support/server.ts';
import { inKind } from '../support/wire.ts';

const KEY = 'dummy-0123456789abcdefghij';
const installed = realpathSync(mkdtempSync(join(tmpdir(), 'proctor-clients-')));

beforeAll(async () => {
  cpSync(join(repository, 'test/fixtures/clients'), installed, { recursive: true });
  await exec(installed, 'npm', ['install', '--no-save', await pack(installed)]);
}, 600_000);
afterAll(() => rmSync(installed, { recursive: true, force: true }), 60_000);

/** Calls the tool, then answers from its result, with the ending that `endings` has for that question. */
function clerk(request, endings = {}) {
  const said = JSON.stringify(request.body);
  const [n, found] = [Number(/#(\d)/.exec(said)[1]), /It is (\d)/.exec(said)?.[1]];
  const reply = found ? `That makes ${found}.` : { name: 'look', args: { n } };
  return request.path.endsWith('/responses')
    ? inKind(request, reply)
    : inOwnApi(request, reply, found && endings[n]);
}

async function start(env, script) {
  const server = await serve(script);
  const root = mkdtempSync(join(installed, 'run-'));
  const base = { ...env, KEY, ORIGIN: new URL(server.url).origin, OPENAI_BASE_URL: server.url };
  const run = projectAt(root, join(installed, 'node_modules'), base);
  async function evaluate(more = {}) {
    const { code, output } = await run.node([join(installed, 'evaluate.js')], more);
    expect(code, output).toBe(0);
    return run.predictions();
  }
  return { ...run, server, evaluate };
}

const STREAMING = [
  { CLIENT: '@ai-sdk/google', embeds: 1 },
  { CLIENT: '@google/genai', embeds: 1 },
  { CLIENT: '@ai-sdk/gateway', embeds: 1 },
  { CLIENT: '@ai-sdk/amazon-bedrock', embeds: 0 },
  { CLIENT: 'ollama', embeds: 1 },
  { CLIENT: 'ollama-ai-provider-v2', embeds: 0 },
];

describe.for([
  ...STREAMING.flatMap((row) => ['', 'streamed'].map((STREAM) => ({ ...row, STREAM }))),
  { CLIENT: '@openai/agents', embeds: 1, STREAM: '' },
])('an agent on $CLIENT $STREAM', ({ embeds, ...env }) => {
  test('is retried, scored, metered, traced and replayed, and its key is in no file', async () => {
    const busy = refusal(503, 'Busy.', {}, { 'retry-after-ms': '1' });
    const run = await start(env, (request) => ([0, 5].includes(request.index) ? busy : clerk(request)));
    const rows = await run.evaluate({ EVAL_CACHE: 'cache' });
    expect(rows.map(({ error }) => error)).toEqual([null, null, null]);
    expect(run.summary()).toMatchObject({
      accuracy: 1,
      n_llm_calls: 6 + 3 * embeds,
      prompt_tokens: 60 + 30 * embeds,
      completion_tokens: 30,
      cost_usd: 0.06 + 0.015 * embeds,
      n_uncounted_requests: 0,
    });
    const { turns, explanations } = run.traces().find(({ id }) => id === 'q2');
    expect(JSON.parse(explanations.calls)).toEqual([
      { name: 'look', args: { n: 2 }, result: expect.stringContaining('It is 4.'), step: 0 },
    ]);
    expect(turns.map(({ messages }) => messages.map(({ role }) => role))).toEqual([
      ['system', 'user', 'assistant', 'tool', 'assistant'],
    ]);
    expect(turns[0].messages.at(-1).content).toBe('That makes 4.');

    expect(run.server.requests.splice(0)).toHaveLength(6 + 3 * embeds + 2);
    const replayed = await run.evaluate({ EVAL_CACHE: 'cache', EVAL_CACHE_MODE: 'replay' });
    expect([timeless(replayed), run.server.requests]).toEqual([timeless(rows), []]);
    expect(snapshotFiles(run.root).join()).not.toMatch(/dummy-0|AKIDDUMMY|Signature=/);
  });

  // The endings of Responses are tested beside its reader.
  if (env.CLIENT === '@openai/agents') return;
  test('is truncated by a cap, and refused by a filter', async () => {
    const hasFilter = !env.CLIENT.startsWith('ollama');
    const run = await start(env, (request) =>
      clerk(request, { 1: 'capped', 2: hasFilter ? 'filtered' : 'whole' }),
    );
    const statuses = Object.fromEntries((await run.evaluate()).map(({ id, status }) => [id, status]));
    expect(statuses).toEqual({ q1: 'truncated', q2: hasFilter ? 'refused' : 'correct', q3: 'correct' });
  });
});

test("Bedrock's signature fits the request as it arrives", async () => {
  const { AwsV4Signer } = await import(join(installed, 'node_modules/aws4fetch/dist/aws4fetch.esm.mjs'));
  const run = await start({ CLIENT: '@ai-sdk/amazon-bedrock' }, (request) => clerk(request));
  await run.evaluate();
  expect(run.server.requests).toHaveLength(6);
  for (const { path, headers, body } of run.server.requests) {
    const signed = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(';');
    const signer = new AwsV4Signer({
      url: `http://${headers.host}${path}`,
      method: 'POST',
      headers: Object.fromEntries(signed.map((name) => [name, headers[name]])),
      body: JSON.stringify(body),
      datetime: headers['x-amz-date'],
      service: 'bedrock',
      region: 'us-east-1',
      accessKeyId: 'AKIDDUMMY',
      secretAccessKey: 'dummy',
    });
    expect(headers.authorization).toBe(await signer.authHeader());
  }
});

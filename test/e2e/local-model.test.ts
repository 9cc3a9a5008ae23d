import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { readGgufFileInfo } from 'node-llama-cpp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { localEndpoint } from '../../src/models/local/index.ts';
import { install } from '../../src/models/local/install.ts';
import {
  HEAD_ROWS,
  SAYS,
  TEMPLATE,
  tinyCheckpoint,
  WIDTH,
  WINDOW,
} from '../../src/models/local/tiny.fixture.ts';
import { scratch, writeFiles } from '../support/fixtures.ts';

const files = tinyCheckpoint();
const checkpoint = {
  repository: 'made-up/tiny',
  revision: '0123456789',
  files: Object.fromEntries(
    Object.entries(files).map(([name, bytes]) => [name, createHash('sha256').update(bytes).digest('hex')]),
  ),
};
const never = new AbortController().signal;

/** Options for a loopback hub, on which `sendWeights` answers for the weights. */
async function hub(sendWeights = (response, bytes) => response.end(bytes)) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const bytes = files[basename(url)];
    url.endsWith('.safetensors') ? sendWeights(response, bytes) : response.end(bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const cacheHome = scratch();
  return {
    hubEndpoint: `http://127.0.0.1:${server.address().port}`,
    cacheHome,
    checkpoint,
    signal: never,
    notify: vi.fn(),
    progress: vi.fn(),
    requests,
    stored: () =>
      readdirSync(cacheHome, { recursive: true }).filter((path) => !/(^models|\.drafts)$/.test(path)),
  };
}

function open(options) {
  const endpoint = localEndpoint(options, checkpoint);
  onTestFinished(endpoint.close);
  const ask = (content, fields = {}, signal = never) =>
    endpoint.chat(
      { messages: [{ role: 'user', content }], temperature: 0, topP: 1, maxTokens: 20, seed: 1, ...fields },
      signal,
    );
  return { ...endpoint, ask };
}

describe('installing', () => {
  test('fetches the pinned revision once and keeps only the converted file', async () => {
    const options = await hub();
    const path = await install(options);
    expect(await install(options)).toBe(path);
    expect(options.requests).toEqual(
      Object.keys(files).map((name) => `/made-up/tiny/resolve/0123456789/${name}`),
    );
    expect(readdirSync(join(options.cacheHome, 'models'))).toEqual([basename(path)]);
    expect(options.notify).toHaveBeenCalledOnce();
    expect(options.progress.mock.calls.join('\n')).toMatch(/^Downloading .*%\n.*Converting .*%\n$/s);
  });

  test('stores the chat template, and interleaves the rows of each query and key head', async () => {
    const path = await install(await hub());
    const { metadata, tensorInfo } = await readGgufFileInfo(path);
    expect(metadata.tokenizer.chat_template).toBe(TEMPLATE);
    const bytes = readFileSync(path);
    const diagonalOf = (name, row) => {
      const start =
        Number(tensorInfo.find((tensor) => tensor.name === name).fileOffset) + row * (WIDTH / 32) * 34;
      const columns = Array.from({ length: WIDTH }, (_, i) => bytes[start + (i >> 5) * 34 + 2 + (i % 32)]);
      return columns.indexOf(127);
    };
    const rows = [0, 1, 2, 3, HEAD_ROWS, HEAD_ROWS + 1];
    expect(rows.map((row) => diagonalOf('blk.0.attn_q.weight', row))).toEqual([0, 16, 1, 17, 32, 48]);
    expect(rows.map((row) => diagonalOf('blk.0.attn_k.weight', row))).toEqual([0, 16, 1, 17, 32, 48]);
    expect(rows.map((row) => diagonalOf('blk.0.attn_v.weight', row))).toEqual(rows);
  });

  test('first runs at once all get a whole file, and sweep what a killed one left', async () => {
    const alone = await install(await hub());
    const options = await hub();
    writeFiles(options.cacheHome, { [`models/${basename(alone)}.drafts/run-killed/model.gguf`]: 'half' });
    for (const path of await Promise.all([install(options), install(options), install(options)])) {
      expect(readFileSync(path).equals(readFileSync(alone))).toBe(true);
    }
    expect(options.stored()).toEqual([join('models', basename(alone))]);
  });

  test.for([
    ['HTTP 404', (response) => response.writeHead(404).end()],
    ['SHA-256', (response) => response.end('<html>Sign in to this network</html>')],
    ['(socket hang up|aborted)', (response) => response.write('half', () => response.destroy())],
  ])('a download that fails with %s says so and leaves nothing', async ([cause, send]) => {
    const options = await hub(send);
    await expect(install(options)).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringMatching(`^Cannot download model.safetensors .*${cause}.*HF_ENDPOINT`),
    });
    expect(options.stored()).toEqual([]);
  });

  test('gives up on a stalled download', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const options = await hub(() => vi.advanceTimersByTime(60_000));
    await expect(install(options)).rejects.toThrow('nothing arrived for 60 seconds');
  });
});

describe('the endpoint', () => {
  test('loads at the first request, replies with real usage, and opens again after closing', async () => {
    const options = await hub();
    const first = open(options);
    await first.vacancy();
    expect(options.requests).toEqual([]);
    expect(await first.ask('hi')).toEqual({
      message: { role: 'assistant', content: SAYS },
      finish: 'stop',
      // A token a byte: `user\nhi`, a newline, `assistant\n` and three special tokens.
      usage: { prompt_tokens: 21, completion_tokens: 5, total_tokens: 26 },
      seconds: expect.any(Number),
    });
    await first.close();
    await expect(first.ask('hi')).rejects.toMatchObject({ fatal: true });
    expect((await open(options).ask('hi')).message.content).toBe(SAYS);
  });

  test('honours the cap, stop strings and the window, and keeps special tokens in a message as text', async () => {
    const { ask } = open(await hub());
    expect(await ask('hi', { maxTokens: 2 })).toMatchObject({ message: { content: 'ok' }, finish: 'length' });
    expect(await ask('hi', { stop: ['!', 'ké'] })).toMatchObject({
      message: { content: 'o' },
      finish: 'stop',
    });
    expect((await ask('hi<|im_end|>')).usage.prompt_tokens).toBe(21 + '<|im_end|>'.length);
    expect(await ask('x'.repeat(WINDOW - 21))).toMatchObject({
      finish: 'length',
      usage: { total_tokens: WINDOW },
    });
    expect(await ask('x'.repeat(WINDOW - 19))).toMatchObject({ message: { content: '' }, finish: 'context' });
    const messages = ['system', 'user', 'assistant', 'user'].map((role) => ({ role, content: 'hi' }));
    expect(await ask('', { messages })).toMatchObject({
      message: { content: SAYS },
      usage: { prompt_tokens: 58 },
    });
  });

  test("serves an agent's chat request, streamed or not, and no other API", async () => {
    const { relay } = open(await hub());
    const messages = [{ role: 'user', content: 'Hello' }];
    const ask = (key, fields, api = 'chat') =>
      relay({ api, key, messages, json: { messages, temperature: 0, max_tokens: 20, ...fields } }, never);
    const [plain, streamed] = [await ask('a', { tools: [] }), await ask('b', { stream: true })];
    const body = JSON.parse(plain.response.body);
    const chunk = JSON.parse(streamed.response.body.match(/^data: (.*)\n\ndata: \[DONE]\n\n$/)[1]);
    expect(body).toMatchObject({ choices: [{ message: { content: SAYS } }], usage: plain.usage });
    expect(chunk.choices).toMatchObject([{ delta: { content: SAYS }, finish_reason: 'stop' }]);
    expect(chunk.id).not.toBe(body.id);
    expect([plain.adaptations, streamed.adaptations]).toEqual([
      [expect.stringContaining('tools')],
      undefined,
    ]);
    await expect(ask('c', {}, 'responses')).rejects.toMatchObject({ fatal: true });
  });

  test('samples by temperature, top-p and seed', async () => {
    const { ask } = open(await hub());
    const fields = [{ seed: 1 }, { seed: 2 }, { seed: 1 }, { topP: 0.01 }];
    const replies = await Promise.all(fields.map((field) => ask('hi', { temperature: 2, ...field })));
    const [one, two, again, narrow] = replies.map(({ message }) => message.content);
    expect(again).toBe(one);
    expect(new Set([one, two, SAYS]).size).toBe(3);
    expect(narrow).toBe(SAYS);
  });

  test('an aborted request rejects with its reason, and the download goes on for the others', async () => {
    const controller = new AbortController();
    const options = await hub(async (response, bytes) => {
      controller.abort(new Error('enough'));
      await aborted.catch(() => response.end(bytes));
    });
    const { ask } = open(options);
    const [aborted, other] = [ask('hi', {}, controller.signal), ask('hi')];
    await expect(aborted).rejects.toThrow('enough');
    expect((await other).message.content).toBe(SAYS);
  });

  test('closing ends a download and leaves nothing', async () => {
    const options = await hub(() => endpoint.close());
    const endpoint = open(options);
    await expect(endpoint.ask('hi')).rejects.toThrow('closed');
    await endpoint.close();
    expect(options.stored()).toEqual([]);
  });

  test('native tools are refused before any download', async () => {
    const options = await hub();
    const asked = open(options).ask('hi', { tools: [{ name: 'calculator' }] });
    await expect(asked).rejects.toMatchObject({
      fatal: true,
      message: expect.stringContaining('tools: text'),
    });
    expect(options.requests).toEqual([]);
  });

  test('a missing runtime is explained before any download', async () => {
    const missing = Object.assign(new Error('Cannot find package'), { code: 'ERR_MODULE_NOT_FOUND' });
    vi.doMock('node-llama-cpp', () => ({
      get getLlama() {
        throw missing;
      },
    }));
    onTestFinished(() => vi.doUnmock('node-llama-cpp'));
    const options = await hub();
    await expect(open(options).ask('hi')).rejects.toMatchObject({
      fatal: true,
      message: expect.stringMatching(/is not installed.*npm install.*OPENAI_BASE_URL/),
    });
    expect(options.requests).toEqual([]);
  });

  test('a damaged stored file is fatal, and is named', async () => {
    const options = await hub();
    const path = await install(options);
    writeFileSync(path, readFileSync(path).subarray(0, -1000));
    await expect(open(options).ask('hi')).rejects.toMatchObject({
      name: 'EndpointError',
      fatal: true,
      message: expect.stringContaining(`Cannot load ${path}`),
    });
  });
});

import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CALCULATOR, endpointAt, KEY, provider, serving } from '../../../test/support/providers.ts';
import { completion, refusal } from '../../../test/support/server.ts';
import { readRetryAfter } from './faults.ts';

const OK = { message: { content: 'ok' } };
const all = (count, value) => Array(count).fill(value);
const hang = () => undefined;

describe('faults that pass', () => {
  test.each([
    ...[408, 409, 429, 500, 502, 503, 529].map((status) => [
      `HTTP ${status}`,
      () => refusal(status, 'later'),
    ]),
    ['a 402 with Retry-After', () => refusal(402, 'in-flight budget', {}, { 'retry-after': '0.01' })],
    ['a dropped connection', (response) => void response.destroy()],
    ['a body cut off', (response) => void response.write('{"cho', () => response.destroy())],
    ['an error inside a 200', () => refusal(200, 'Provider returned error', { code: 502 })],
    ['a 400 inside a 200', () => refusal(200, 'Provider returned error', { code: 400 })],
    ['a full cache on llama.cpp', () => refusal(500, 'Context size has been exceeded.')],
    ['no choices', () => ({ body: { id: 'x' } })],
    ['finish_reason error', () => ({ body: completion({}, { finish: 'error' }) })],
    [
      'DeepSeek out of resources',
      () => ({ body: completion({ content: 'A' }, { finish: 'insufficient_system_resource' }) }),
    ],
    ['invalid JSON', () => ({ body: '{"choices": [' })],
    ['nothing but blank lines', () => ({ body: '\n\n' })],
  ])('%s is retried', async (_, fault) => {
    const { ask, server } = await provider(({ index }, response) => (index < 2 ? fault(response) : 'ok'));
    expect(await ask()).toMatchObject(OK);
    expect(server.requests).toHaveLength(3);
  });

  test('Retry-After is read as milliseconds, seconds or a date, also over a minute', () => {
    vi.setSystemTime(new Date('2026-01-01T00:00:00Z'));
    onTestFinished(() => void vi.useRealTimers());
    const read = (headers) => readRetryAfter(new Headers(headers));
    expect(read({ 'retry-after-ms': '250', 'retry-after': '1' })).toBe(250);
    expect(read({ 'retry-after': '90' })).toBe(90_000);
    expect(read({ 'retry-after': 'Thu, 01 Jan 2026 00:02:00 GMT' })).toBe(120_000);
    expect(read({ 'retry-after': 'soon' })).toBeUndefined();
  });

  test('a request obeys a long Retry-After without holding a slot, until it is aborted', async () => {
    const { ask, server, notices } = await provider(
      ({ text }) => (text === 'first' ? refusal(429, 'later', {}, { 'retry-after': '90' }) : 'ok'),
      { concurrency: 1 },
    );
    const stop = new AbortController();
    const first = ask('first', {}, stop.signal).catch((error) => error);
    await ask('second');
    await ask('third');
    stop.abort('enough');
    expect(await first).toBe('enough');
    expect(server.requests.map(({ text }) => text)).toEqual(['first', 'second', 'third']);
    expect(notices).toEqual([expect.stringMatching(/waiting 9\d s/)]);
  });

  test.each([
    ['headers', hang],
    ['body', (_, response) => void response.write('\n')],
  ])('a time-out on the %s is retried once', async (_, script) => {
    const { ask, server } = await provider(script, { timeout: 0.3 });
    await expect(ask()).rejects.toMatchObject({
      fatal: false,
      message: expect.stringContaining('EVAL_TIMEOUT'),
    });
    expect(server.requests).toHaveLength(2);
  });

  test('time in the queue is no part of the time-out', async () => {
    const { askMany, server } = await provider(() => 'ok', { concurrency: 1, timeout: 0.8, latency: 50 });
    expect(await askMany(20)).toMatchObject(all(20, OK));
    expect(server.requests).toHaveLength(20);
  });
});

describe('rate limits', () => {
  test('a refused fifth loses nothing and does not slow the sender', async () => {
    const { askMany, notices } = await provider(({ index }) => (index % 5 ? 'ok' : refusal(429, 'later')), {
      concurrency: 32,
    });
    expect(await askMany(198)).toMatchObject(all(198, OK));
    expect(notices).toEqual([]);
  });

  test('lasting refusals slow the sender, and it recovers', async () => {
    let limited = true;
    const { askMany, server, notices } = await provider(
      () => (limited && server.load.now > 2 ? refusal(429, 'later') : sleep(limited ? 5 : 100, 'ok')),
      { concurrency: 16, patience: 0.05 },
    );
    expect(await askMany(60)).toMatchObject(all(60, OK));
    expect(server.requests.length).toBeLessThan(300);
    expect(notices).toEqual([expect.stringContaining('rate limiting')]);
    limited = false;
    server.load.peak = 0;
    await askMany(80);
    expect(server.load.peak).toBe(16);
  });

  test('nothing but refusals ends the run', async () => {
    const { askMany } = await provider(() => refusal(429, 'later'), { patience: 0.002 });
    expect((await askMany(100)).at(-1)).toMatchObject({
      fatal: true,
      message: expect.stringContaining('rate limits'),
    });
  });

  test('questions that alone are always refused do not', async () => {
    const { askMany } = await provider(({ text }) => (text[0] === 'q' ? refusal(429, 'later') : 'ok'), {
      patience: 0.002,
    });
    expect(await askMany(8)).toMatchObject(all(8, { fatal: false }));
  });
});

describe('faults that end the run', () => {
  const flat = (status, message) => ({ status, body: { object: 'error', message, code: status } });
  test.each([
    ['a bad key', refusal(401, `Incorrect API key provided: ${KEY}`), 'OPENAI_API_KEY'],
    [
      'a bad key as a 400',
      { status: 400, body: [{ error: { message: 'API key not valid.' } }] },
      'OPENAI_API_KEY',
    ],
    ['a key without rights', refusal(403, 'Forbidden'), 'OPENAI_API_KEY'],
    ['a quota, by type', refusal(429, 'no', { type: 'insufficient_quota' }), 'credit'],
    ...[
      'insufficient_quota',
      'credit_balance_exhausted',
      'project_spend_limit_exceeded',
      'organization_usage_limit_exceeded',
    ].map((code) => [code, refusal(429, 'no', { code }), 'credit']),
    ['a 402', refusal(402, 'Insufficient Balance'), 'credit'],
    ['a 402 inside a 200', refusal(200, 'no', { code: 402 }), 'credit'],
    ['a wait of an hour', refusal(429, 'later', {}, { 'retry-after': '3600' }), '60 minutes'],
    ['an unknown model on vLLM', flat(404, 'The model `m` does not exist.'), 'serve the model m'],
    [
      'an unknown model on Ollama',
      refusal(404, 'model "m" not found, try pulling it first'),
      'serve the model m',
    ],
    ['an unknown model on DeepSeek', refusal(400, 'Model Not Exist'), 'serve the model m'],
    ['an unknown model on OpenRouter', refusal(400, 'm is not a valid model ID'), 'serve the model m'],
    ['a wrong path', { status: 404, body: '404 page not found' }, '/v1'],
    ['a redirect', { status: 301, body: '' }, 'base URL'],
    [
      'vLLM without tools',
      flat(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
      'tools: text',
    ],
    ['llama.cpp without tools', refusal(500, 'tools param requires --jinja flag'), 'tools: text'],
    ['Ollama without tools', refusal(400, 'library/m does not support tools'), 'tools: text'],
    ['OpenRouter without tools', refusal(404, 'No endpoints found that support tool use.'), 'tools: text'],
    [
      'tools refused on chat',
      refusal(
        400,
        'Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead.',
        { param: 'reasoning_effort' },
      ),
      'api: responses',
    ],
  ])('%s', async (_, answer, cure) => {
    const { ask, askMany, server, endpoint } = await provider(() => answer);
    const errors = await askMany(30, { tools: [CALCULATOR] });
    expect(errors[0]).toMatchObject({ fatal: true, message: expect.stringContaining(cure) });
    expect(errors[0].message).not.toContain(KEY);
    expect(new Set([...errors, await ask().catch((error) => error)]).size).toBe(1);
    await endpoint.vacancy();
    expect(server.requests.length).toBeLessThanOrEqual(4);
  });

  test('a reply in flight still arrives, while those who wait are rejected at once', async () => {
    let finish;
    const paid = new Promise((resolve) => {
      finish = resolve;
    });
    const { ask, endpoint } = await provider(
      ({ text }) =>
        text === 'paid'
          ? paid
          : text === 'waits'
            ? refusal(429, 'later', {}, { 'retry-after': '500' })
            : refusal(401, 'no'),
      { concurrency: 2 },
    );
    const [reply, ...rest] = ['paid', 'waits', 'bad', 'queued'].map((text) =>
      ask(text).catch((error) => error),
    );
    expect(await Promise.all(rest)).toMatchObject(all(3, { fatal: true }));
    await endpoint.vacancy();
    finish('ok');
    expect(await reply).toMatchObject(OK);
  });

  test('a server that is down from the start, without the credentials of its URL', async () => {
    const server = await serving(() => 'ok');
    await server.close();
    const { askMany, notices } = endpointAt([`${server.url.replace('//', '//me:hunter2@')}?key=hunter3`], {
      patience: 1000,
    });
    const message = `Cannot connect to ${server.url} (ECONNREFUSED). Start the server, or correct the base URL (OPENAI_BASE_URL).`;
    expect(await askMany(20)).toMatchObject(all(20, { fatal: true, message }));
    expect(notices).toEqual([]);
  });

  test.each([
    ['5xx', () => refusal(500, 'broken')],
    ['dropped connections', (_, response) => void response.destroy()],
    ['a web page', () => ({ body: '<html>Welcome</html>' })],
  ])('a server that gives nothing but %s', async (_, script) => {
    const { askMany, server } = await provider(script);
    expect(await askMany(198)).toMatchObject(all(198, { fatal: true }));
    expect(server.requests.length).toBeLessThan(30);
  });

  test('a name that does not resolve', async () => {
    const { port } = await serving(() => 'ok');
    const missing = Object.assign(new Error('no such name'), { code: 'ENOTFOUND', syscall: 'getaddrinfo' });
    const lookup = vi
      .spyOn(dns, 'lookup')
      .mockImplementation((_name, _options, done) => setImmediate(done, missing));
    onTestFinished(() => lookup.mockRestore());
    await expect(endpointAt([`http://localhost:${port}/v1`]).ask()).rejects.toMatchObject({
      fatal: true,
      message: expect.stringContaining('ENOTFOUND'),
    });
  });

  test('a server that never completes the handshake', async () => {
    const silent = createServer((socket) => socket.resume().on('error', hang));
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void silent.close());
    const { askMany } = endpointAt([`https://127.0.0.1:${silent.address().port}/v1`]);
    expect(await askMany(9)).toMatchObject(
      all(9, { fatal: true, message: expect.stringContaining('CONNECT_TIMEOUT') }),
    );
  });

  test('a key that cannot be sent is not quoted', async () => {
    const { ask } = await provider(() => 'ok', { apiKey: 'hunter\n2' });
    await expect(ask()).rejects.toMatchObject({
      fatal: true,
      message: expect.not.stringContaining('hunter'),
    });
  });
});

describe('faults of one question', () => {
  test.each([1, 8, 40])(
    '%i that always fail, with nothing else in flight, are not a dead server',
    async (count) => {
      const { ask, askMany, server } = await provider(({ text }) =>
        text[0] === 'q' ? refusal(500, 'broken') : 'ok',
      );
      expect(await askMany(count)).toMatchObject(all(count, { fatal: false }));
      expect(server.requests.filter(({ text }) => text === 'q0')).toHaveLength(8);
      expect(await ask('sound')).toMatchObject(OK);
    },
  );

  test.each([
    refusal(403, 'm requires moderation, and your input was flagged'),
    refusal(400, 'Something else'),
    refusal(400, 'The request was blocked'),
    refusal(400, 'The filter failed', { code: 'content_filter_error' }),
  ])('a rejection is not retried, and ends nothing else (%#)', async (answer) => {
    const { askMany, server } = await provider(({ text }) => (text === 'q0' ? answer : 'ok'), {
      concurrency: 1,
    });
    expect(await askMany(2)).toMatchObject([{ fatal: false }, OK]);
    expect(server.requests).toHaveLength(2);
  });

  const question = 'At what temperature does "β-tin" turn grey?\nA) 13 °C\nB) 40 °C';
  test.each([
    `Invalid text: ${question}`,
    `Invalid text: ${JSON.stringify(question)}`,
    `Invalid text: ${question.slice(3, 34)}...`,
    `Invalid text: [{'input': {'temperature': 0.2, 'content': 'At what...grey?'}}]`,
  ])('a quotation of the question is neither shown nor taken for a complaint (%#)', async (message) => {
    const { ask, notices } = await provider(() => refusal(400, message));
    const error = await ask(question).catch((thrown) => thrown);
    expect(error.message).toContain('HTTP 400: Invalid');
    expect(error.message).not.toMatch(/what|temperature|tin|grey|°C/);
    expect(notices).toEqual([]);
  });

  test('a message is one short printable line', async () => {
    const { ask } = await provider(() => refusal(400, `\u001b[2J\n${KEY} ${'long '.repeat(9000)}`));
    await expect(ask()).rejects.toThrow(/^[ -~…]{50,300}$/);
  });
});

describe('outages', () => {
  test('a server that dies is waited for, with vacancies held, and recovers', async () => {
    const { ask, askMany, server, notices, endpoint } = await provider(() => 'ok', { patience: 0.2 });
    await ask();
    await server.close();
    const replies = askMany(10);
    await vi.waitFor(() => expect(notices).toEqual([expect.stringContaining('waiting up to')]), 5000);
    const vacancy = endpoint.vacancy();
    expect(await Promise.race([vacancy, sleep(30, 'held')])).toBe('held');
    await serving(() => 'ok', { port: server.port });
    expect(await replies).toMatchObject(all(10, OK));
    await vacancy;
    expect(notices[1]).toContain('is back');
  });

  test('a server that stays dead ends the run', async () => {
    const { ask, askMany, server } = await provider(() => 'ok');
    await ask();
    await server.close();
    expect(await askMany(10)).toMatchObject(
      all(10, { fatal: true, message: expect.stringContaining('run again') }),
    );
  });

  test.each([503, 404])(
    'a lone request outlasts a spell of %i longer than its own retries',
    async (status) => {
      const { ask } = await provider(
        ({ index }) => (index > 0 && index < 12 ? refusal(status, 'restarting') : 'ok'),
        { patience: 0.02 },
      );
      await ask();
      expect(await ask()).toMatchObject(OK);
    },
  );

  test('replicas share the load', async () => {
    const servers = [await serving(() => 'ok', { latency: 5 }), await serving(() => 'ok', { latency: 5 })];
    await endpointAt(servers.map(({ url }) => url)).askMany(40);
    for (const { requests } of servers) expect(requests.length).toBeGreaterThan(8);
  });

  test('a dead replica is left out, and taken back when it returns', async () => {
    const [dead, live] = [await serving(() => 'ok'), await serving(() => 'ok')];
    await dead.close();
    const { askMany, notices } = endpointAt([dead.url, live.url]);
    expect(await askMany(20)).toMatchObject(all(20, OK));
    expect(notices).toEqual([expect.stringContaining('leaving it out')]);
    const back = await serving(() => 'ok', { port: dead.port });
    await vi.waitFor(() => expect(notices).toHaveLength(2), 5000);
    await askMany(8);
    expect(back.requests.filter(({ text }) => text[0] === 'q')).not.toEqual([]);
  });

  test('a replica that gives only 5xx loses no request', async () => {
    const [broken, live] = [await serving(() => refusal(500, 'broken')), await serving(() => 'ok')];
    expect(await endpointAt([broken.url, live.url]).askMany(60)).toMatchObject(all(60, OK));
    expect(broken.requests.filter(({ text }) => text[0] === 'q').length).toBeLessThan(15);
  });
});

describe('slots', () => {
  test('the cap holds, a vacancy queues behind requests, and a shared signal warns of no leak', async () => {
    const warned = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => warned.mockRestore());
    const { askMany, server, endpoint } = await provider(() => 'ok', { latency: 20 });
    const replies = askMany(40);
    await endpoint.vacancy();
    expect(server.requests.length).toBeGreaterThanOrEqual(37);
    await replies;
    expect(server.load.peak).toBe(4);
    expect(warned).not.toHaveBeenCalled();
  });

  test('an abort rejects requests in flight and in the queue, and frees their slots', async () => {
    const { ask, server } = await provider(({ text }) => (text === 'q' ? hang() : 'ok'), { concurrency: 1 });
    const stop = new AbortController();
    const calls = [1, 2].map(() => ask('q', {}, stop.signal).catch((error) => error));
    await vi.waitFor(() => expect(server.requests).toHaveLength(1));
    stop.abort('enough');
    expect(await Promise.all(calls)).toEqual(['enough', 'enough']);
    expect(await ask('next')).toMatchObject(OK);
    expect(server.requests).toHaveLength(2);
  });
});

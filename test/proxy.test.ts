import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from './support/fixtures.ts';
import { serveHub } from './support/hub.ts';
import { project, quizProject, using } from './support/project.ts';
import { answering } from './support/quiz.ts';
import { refusal } from './support/server.ts';

/** Forwards plain requests to the loopback servers of these tests, and refuses every tunnel. */
async function serveProxy() {
  const seen = [];
  const server = createServer((incoming, response) => {
    seen.push(new URL(incoming.url).host);
    const onward = forward(incoming.url, { method: incoming.method, headers: incoming.headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward);
  }).on('connect', ({ url }, socket) => {
    seen.push(url);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://me:hunter2@127.0.0.1:${server.address().port}`;
  return { seen, env: { HTTP_PROXY: url, HTTPS_PROXY: url } };
}

test.for([
  [{}, ['hub']],
  [{ NODE_USE_ENV_PROXY: '1' }, ['hub', 'model', 'model']],
  [{ NODE_USE_ENV_PROXY: '1', NO_PROXY: 'example.com,127.0.0.1' }, []],
])('with a proxy and %j, it carries %j', async ([env, carried]) => {
  const [proxy, hub, server] = [await serveProxy(), await serveHub(), await serve(answering())];
  const { code, output } = await project({}, using(server)).batch({
    ...hub.env,
    ...proxy.env,
    ...env,
    EVAL_LIMIT: '2',
  });
  expect(code, output).toBe(0);
  expect(proxy.seen.map((host) => (hub.url.endsWith(host) ? 'hub' : 'model'))).toEqual(carried);
});

test('a failed connection names the switch', async () => {
  const [proxy, run] = [await serveProxy(), await quizProject(1)];
  await run.server.close();
  expect((await run.batch(proxy.env)).output).toMatch(/ECONNREFUSED; set NODE_USE_ENV_PROXY=1/);
});

test("a proxy's refusal is not taken for the server's, and its login is not shown", async () => {
  const [proxy, run] = [await serveProxy(), await quizProject(1)];
  const secure = run.server.url.replace('http:', 'https:');
  const model = await run.batch({ ...proxy.env, NODE_USE_ENV_PROXY: '1', OPENAI_BASE_URL: secure });
  expect(model).toMatchObject({
    code: 2,
    output: expect.stringMatching(/Cannot connect .*PROXY_403, through the proxy 127/),
  });
  const hub = await run.batch({ ...proxy.env, EVAL_DATA: '', HF_ENDPOINT: secure, HF_TOKEN: 'hf_a' });
  expect(hub.output).toContain('unreachable (PROXY_403)');
  expect(model.output + hub.output).not.toContain('hunter2');
});

test.for([
  [{ HTTP_PROXY: 'socks5://127.0.0.1:9' }, ''],
  [{}, 'HTTP_PROXY=http://127.0.0.1:9'],
])('a proxy that cannot be used is named (%#)', async ([env, file]) => {
  const run = await quizProject(1, answering(), { files: { '.env': file } });
  expect((await run.batch({ ...env, NODE_USE_ENV_PROXY: '1' })).output).toContain('HTTP_PROXY is not used');
});

test('a proxy that wants a login is named', async () => {
  const [proxy, run] = [await serve(() => refusal(407, 'Log in.')), await quizProject(1)];
  const { code, output } = await run.batch({
    HTTP_PROXY: new URL(proxy.url).origin,
    NODE_USE_ENV_PROXY: '1',
  });
  expect([code, output]).toEqual([2, expect.stringContaining('HTTP 407, through the proxy 127')]);
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openLiveWikipedia } from './live.ts';
import { chooseTools } from './tools.ts';

const found = (pages) => ({ batchcomplete: true, query: { pages } });
const refused = (code) => ({ error: { code, info: 'Not so.' } });
const NILE = found([{ title: 'Nile', extract: 'A river.' }]);

/** A wiki on loopback. Each reply is a status, a body or a handler, and the last one repeats. */
async function startWiki(replies, patience = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    const reply = replies[requests.length] ?? replies.at(-1);
    const parameters = Object.fromEntries(new URL(request.url, 'http://127.0.0.1').searchParams);
    requests.push({ ...parameters, agent: request.headers['user-agent'] });
    if (typeof reply === 'function') reply(response);
    else if (typeof reply === 'number') response.writeHead(reply).end();
    else response.end(typeof reply === 'string' ? reply : JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const url = `http://127.0.0.1:${server.address().port}/w/api.php`;
  return { requests, url, ...openLiveWikipedia(url, { timeoutMs: 20_000, backOffMs: 1, ...patience }) };
}

const HITS = [
  { title: 'Nile (disambiguation)', index: 2, extract: 'It may be:', pageprops: { disambiguation: '' } },
  { title: 'Nile', index: 1, extract: 'A river.\nIt is long.' },
];

test.each([
  [2, found([...HITS, { title: 'Deleted', index: 3, missing: true }])],
  [1, { batchcomplete: '', query: { pages: { ...HITS, '-1': { title: 'Deleted', missing: '' } } } }],
])('a search takes one request, and keeps the ranking, in format %i', async (_, reply) => {
  const wiki = await startWiki([reply]);
  expect(await wiki.search('Nile & delta', 50)).toBe(
    '- Nile: A river. It is long.\n- Nile (disambiguation): [A disambiguation page.]',
  );
  expect(wiki.requests).toMatchObject([
    { action: 'query', gsrsearch: 'Nile & delta', gsrlimit: '10', exintro: '1', exsentences: '2' },
  ]);
  expect(wiki.requests[0].agent).toMatch(/^vitest-proctor \(/);
});

test('a search may find nothing, or be refused for its words', async () => {
  const wiki = await startWiki([{ batchcomplete: true }, refused('cirrussearch-regex-syntax-error')]);
  expect(await wiki.search('zzz', 3)).toBe('[No page matches "zzz".]');
  expect(await wiki.search('insource:/[/', 3)).toBe('ERROR: Not so.');
});

test('a long page is read in parts', async () => {
  const wiki = await startWiki([found([{ title: 'Nile', extract: `${'x'.repeat(4000)}end` }])]);
  expect(await wiki.page('Nile#Course', 0)).toMatch(/^x{4000}\n\[.*use offset 4000\.\]$/);
  expect(await wiki.page('Nile', 4000)).toBe('end');
  expect(wiki.requests[0]).toMatchObject({ titles: 'Nile', redirects: '1', explaintext: '1' });
});

test.each([
  found([{ title: 'X', missing: true }]),
  found([{ title: 'X', invalid: true }]),
  found([{ title: 'Special:Random', special: true }]),
  { batchcomplete: true, query: { interwiki: [{ title: 'fr:X', iw: 'fr' }] } },
])('no such page is an ordinary result: %j', async (reply) => {
  const wiki = await startWiki([reply]);
  expect(await wiki.page('X', 0)).toMatch(/^ERROR: no page is titled "X"/);
});

test('a disambiguation page lists five meanings', async () => {
  const extract = 'Mercury may refer to:\n\n== Science ==\na\nb\n\n== Other ==\nc\nd\ne\nf';
  const wiki = await startWiki([found([{ title: 'Mercury', extract, pageprops: { disambiguation: '' } }])]);
  expect(await wiki.page('mercury', 0)).toBe(
    'ERROR: "Mercury" is a disambiguation page. It lists "a", "b", "c", "d", "e".',
  );
});

test('what cannot succeed is not sent', async () => {
  const wiki = await startWiki([NILE]);
  for (const title of ['', '#Course', 'Nile|Cairo', 'é'.repeat(200)])
    expect(await wiki.page(title, 0)).toMatch(/^ERROR: no page/);
  expect(await wiki.search(' ', 3)).toMatch(/^\[No page/);
  expect(await wiki.search('x'.repeat(301), 3)).toMatch(/^ERROR: a query may/);
  expect(wiki.requests).toEqual([]);
});

test.each([
  ['429', 429],
  ['503', 503],
  ['a busy search', refused('cirrussearch-too-busy-error')],
  ['a dropped connection', (response) => response.destroy()],
  ['a cut-off body', (response) => response.write('{"query":', () => response.destroy())],
])('%s is tried again, and throws if it lasts', async (_, failure) => {
  const wiki = await startWiki([failure, failure, NILE, failure]);
  expect(await wiki.search('Nile', 3)).toBe('- Nile: A river.');
  await expect(wiki.page('Nile', 0)).rejects.toThrow(
    /^Wikipedia at 127\.0\.0\.1:\d+ failed after 4 attempts: ./,
  );
  expect(wiki.requests).toHaveLength(7);
});

test.each([
  [403, 'HTTP 403'],
  ['<html>', 'not JSON'],
  [{}, 'not that of a MediaWiki API'],
  [{ query: {} }, 'not that of a MediaWiki API'],
  [found([{ title: 'Nile' }]), 'with TextExtracts'],
  [refused('readapidenied'), 'readapidenied: Not so.'],
])('%j throws at once', async (reply, reason) => {
  const wiki = await startWiki([reply]);
  await expect(wiki.search('Nile', 3)).rejects.toThrow(reason);
  await expect(wiki.page('Nile', 0)).rejects.toThrow(reason);
  expect(wiki.requests).toHaveLength(2);
});

test.each([
  [429, ''],
  [200, JSON.stringify(refused('ratelimited'))],
])(
  "a %i's Retry-After takes the place of the back-off, unless it is too long to wait for",
  async (status, body) => {
    const asking = (seconds) => (response) =>
      response.writeHead(status, { 'retry-after': seconds }).end(body);
    const wiki = await startWiki([asking('0'), NILE, asking('3600')], { backOffMs: 200_000 });
    expect(await wiki.page('Nile', 0)).toBe('A river.');
    await expect(wiki.page('Nile', 0)).rejects.toThrow('asks for a wait of 3600 s');
    expect(wiki.requests).toHaveLength(3);
  },
);

test('a silent server times out', async () => {
  const wiki = await startWiki([() => {}], { timeoutMs: 20 });
  await expect(wiki.page('Nile', 0)).rejects.toThrow('after 4 attempts: no reply in 0.02 s');
});

test.each([
  ['a request', () => {}],
  ['a back-off', 503],
])('an abort ends %s', async (_, reply) => {
  const wiki = await startWiki([reply], { backOffMs: 200_000 });
  const controller = new AbortController();
  const result = wiki.page('Nile', 0, controller.signal);
  await vi.waitUntil(() => wiki.requests.length === 1, 20_000);
  controller.abort(new Error('stopped'));
  await expect(result).rejects.toBe(controller.signal.reason);
  expect(wiki.requests).toHaveLength(1);
});

test('three requests are in flight at most, and a waiting call can be aborted', async () => {
  const held = [];
  const hold = (response) => held.push(response);
  const wiki = await startWiki([hold, hold, hold, NILE]);
  const results = Promise.all(Array.from({ length: 8 }, () => wiki.page('Nile', 0)));
  const controller = new AbortController();
  const waiting = wiki.page('Nile', 0, controller.signal);
  await vi.waitUntil(() => held.length === 3, 20_000);
  await sleep(50);
  expect(wiki.requests).toHaveLength(3);
  controller.abort(new Error('stopped'));
  await expect(waiting).rejects.toThrow('stopped');
  for (const response of held) response.end(JSON.stringify(NILE));
  expect(await results).toEqual(Array(8).fill('A river.'));
  expect(wiki.requests).toHaveLength(8);
});

test.each([
  [0, { query: 'Nile' }],
  [1, { title: 'Nile' }],
])('tool %i gives up its request when its case ends', async (index, args) => {
  const wiki = await startWiki([() => {}]);
  const controller = new AbortController();
  const result = chooseTools(wiki.url).tools[index].run(args, { signal: controller.signal });
  await vi.waitUntil(() => wiki.requests.length === 1, 20_000);
  controller.abort(new Error('stopped'));
  await expect(result).rejects.toThrow('stopped');
});

test('an address that is no URL is a set-up error, before any tool is called', () => {
  expect(() => chooseTools('wiki')).toThrow('must be an http or https URL');
});

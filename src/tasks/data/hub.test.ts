import { readdirSync, utimesSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { loadData, parquetOf } from '../../../test/support/data.ts';
import { scratch } from '../../../test/support/fixtures.ts';
import { servePublicHub } from '../../../test/support/hub.ts';
import { resolveDownloadPaths } from '../../options/environment.ts';
import { SetupError } from '../../util/errors.ts';
import { download, readWait, TooLargeError } from '../../util/http.ts';

const COMMIT = 'a'.repeat(40);
const CSV = 'input,expected\nQ,1\nR,2\n';
const data = 'hf://datasets/acme/quiz/a.csv';
const serve = (file) => servePublicHub({ 'acme/quiz/resolve/main/a.csv': file });
const status =
  (code, headers = {}) =>
  (response) =>
    response.writeHead(code, headers).end();
const age = (root, path) => utimesSync(join(root, 'cache/datasets/acme/quiz', path), 0, 0);

/** The message of a load that fails, which leaves nothing in the cache. */
async function failure(options, spec = { data }) {
  const root = scratch();
  const error = await loadData(spec, { ...options, root }).catch((caught) => caught);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).not.toContain('hf_');
  expect(readdirSync(root)).toEqual([]);
  return error.message;
}

test('a commit is downloaded once, however old the copy is', async () => {
  const hub = await servePublicHub({
    [`acme/quiz/resolve/${COMMIT}/all/a%20b.parquet`]: parquetOf({ input: ['Q'], expected: [1] }),
  });
  const [root, spec] = [scratch(), { data: `hf://datasets/acme/quiz@${COMMIT}/all/a b.parquet` }];
  const first = await loadData(spec, { ...hub, root });
  age(root, `${COMMIT}/all/a b.parquet`);
  expect(await loadData(spec, { ...hub, root })).toEqual(first);
  expect(first).toMatchObject({ name: 'quiz/a b.parquet', questions: [{ answer: '1' }], notices: [] });
  expect(hub.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test('a branch is asked again after a day, and its copy serves offline and in an outage', async () => {
  let text = CSV;
  const hub = await serve((response) => response.end(text));
  const root = scratch();
  const load = (options = {}) => loadData({ data }, { ...hub, root, ...options });
  await load();
  text += 'S,3\n';
  expect((await load()).questions).toHaveLength(2);
  age(root, 'main/a.csv');
  expect((await load({ offline: true })).questions).toHaveLength(2);
  expect(await load()).toMatchObject({
    questions: { length: 3 },
    notices: [expect.stringContaining('has changed')],
  });
  age(root, 'main/a.csv');
  await hub.close();
  expect(await load()).toMatchObject({
    questions: { length: 3 },
    notices: [expect.stringContaining('using the cached copy')],
  });
});

test('a revision may hold slashes', async () => {
  const hub = await servePublicHub({ 'acme/quiz/resolve/refs%2Fconvert%2Fparquet/a.csv': CSV });
  for (const revision of ['refs/convert/parquet', 'refs%2Fconvert%2Fparquet', '~parquet'])
    expect(
      (await loadData({ data: `hf://datasets/acme/quiz@${revision}/a.csv` }, hub)).questions,
    ).toHaveLength(2);
});

test('a faulty map costs no second download, and a damaged copy does', async () => {
  const hub = await serve(CSV);
  const root = scratch({ 'cache/datasets/acme/quiz/main/a.csv': 'junk' });
  for (const _ of [1, 2])
    await expect(loadData({ data, map: () => {} }, { ...hub, root })).rejects.toThrow(
      'line 2: map must return',
    );
  expect((await loadData({ data }, { ...hub, root })).questions).toHaveLength(2);
  expect(hub.requests).toHaveLength(1);
});

test.each(['hf_stale', 'hf_two\nlines'])('the token %j does not lock a public file', async (token) => {
  const hub = await serve((response, { authorization }) =>
    response.writeHead(authorization ? 401 : 200).end(CSV),
  );
  expect((await loadData({ data }, { ...hub, token })).questions).toHaveLength(2);
});

test('the token goes to the hub, and not to where it redirects', async () => {
  const storage = await serve(CSV);
  const hub = await serve(status(302, { location: `${storage.url}/datasets/acme/quiz/resolve/main/a.csv` }));
  await loadData({ data }, { ...hub, token: 'hf_mine' });
  expect([hub, storage].map(({ requests }) => requests[0].headers.authorization)).toEqual([
    'Bearer hf_mine',
    undefined,
  ]);
});

test('a 429 is waited out for as long as its RateLimit says', async () => {
  const hub = await serve((response) =>
    hub.requests.length > 1 ? response.end(CSV) : status(429, { ratelimit: '"resolvers";r=0;t=2' })(response),
  );
  expect((await loadData({ data }, hub)).notices).toEqual([expect.stringContaining('again in 2 s')]);
});

test.each([
  [{ 'retry-after': '7', ratelimit: '"api";r=0;t=25' }, 7],
  [{ ratelimit: '"api";r=0;t=25' }, 25],
  [{ ratelimit: '"day";r=900;t=80000, "api";r=0;t=25' }, 25],
  [{ ratelimit: '"api";r=0;t=0' }, 1],
  [{ ratelimit: '"api";r=40;t=25' }, undefined],
  [{ 'retry-after': 'soon' }, undefined],
])('the headers %j ask for a wait of %s', (headers, seconds) => {
  expect(readWait(headers)).toBe(seconds);
});

describe('a split in several parts', () => {
  const TREE = '/api/datasets/acme/quiz/tree/main';
  const part = (n) => `data/test-0000${n}-of-00003.parquet`;
  const listing = (...paths) => JSON.stringify(paths.map((path) => ({ type: 'file', path })));
  const serveParts = (more = {}) =>
    servePublicHub({
      [`${TREE}/data`]: (response) =>
        response
          .writeHead(200, { link: `<http://127.0.0.1:1${TREE}/data?cursor=2>; rel="next"` })
          .end(listing(part(2), 'data/train-00000-of-00001.parquet', 'data/test-notes.md')),
      [`${TREE}/data?cursor=2`]: listing(part(0), part(1)),
      [`${TREE}?recursive=true`]: listing('README.md', part(0), part(1), part(2)),
      ...Object.fromEntries(
        [0, 1, 2].map((n) => [
          `acme/quiz/resolve/main/${part(n)}`,
          parquetOf({ input: [`Q${n}`], expected: [n] }),
        ]),
      ),
      ...more,
    });
  const at = (path) => ({ data: `hf://datasets/acme/quiz/${path}` });

  test.each(['data/test-*.parquet', 'data/test-*', '*/test-*.parquet', '**/*.parquet'])(
    'is read whole and in order by %s, and then offline',
    async (path) => {
      const options = { ...(await serveParts()), root: scratch() };
      const whole = await loadData(at(path), options);
      expect([whole.questions.map(({ text }) => text), whole.notices]).toEqual([['Q0', 'Q1', 'Q2'], []]);
      await options.close();
      expect(await loadData(at(path), { ...options, offline: true })).toEqual(whole);
    },
  );

  test('is said to be, when one part is named', async () => {
    expect((await loadData(at(part(1)), await serveParts())).notices).toEqual([
      expect.stringMatching(/1 of the 3 parts .* test-\*-of-00003\.parquet/),
    ]);
  });

  test('is refused when a part is missing', async () => {
    const hub = await serveParts({ [`acme/quiz/resolve/main/${part(1)}`]: status(404) });
    await expect(loadData(at('data/test-*'), hub)).rejects.toThrow(`404 for ${part(1)}`);
  });

  test.each([
    [listing('data/train.csv'), /no data file matches data\/test-\*.*Check the name/],
    ['<html>', /no usable list of files/],
    [listing('data/test-\\..\\a.csv'), /a path that cannot be cached/],
  ])('is refused on the listing %s', async (body, message) => {
    expect(await failure(await serveParts({ [`${TREE}/data`]: body }), at('data/test-*'))).toMatch(message);
  });
});

test.each([
  ['a 401', status(401), /401.*token in the environment was rejected.*set HF_TOKEN/],
  ['a 403', status(403), /403.*Accept its terms/],
  ['a 404', status(404), /404.*Check the name, the revision and the path/],
  ['endless 429s', status(429, { 'retry-after': '0' }), /429.*Wait a few minutes/],
  ['an hour-long 429', status(429, { 'retry-after': new Date(Date.now() + 3.6e6).toUTCString() }), /429/],
  ['a RateLimit of an hour', status(429, { ratelimit: '"api";r=0;t=3600' }), /429/],
  ['a login page', '<html>\nSign in, please\nor, not\nat, all', /sent no usable file/],
  [
    'a huge file',
    (response) => response.writeHead(200, { 'content-length': 3e8 }).write('x'),
    /limit of 200 MB/,
  ],
  [
    'half a file',
    (response) => response.writeHead(200, { 'content-length': 1e6 }).write(CSV, () => response.destroy()),
    /unreachable/,
  ],
])('%s is refused with its cure', async (_name, file, message) => {
  expect(await failure({ ...(await serve(file)), token: 'hf_mine' })).toMatch(message);
});

test('a download of unstated length stops at its limit', async () => {
  const { url } = await serve((response) => response.write(CSV));
  await expect(
    buffer(download(`${url}/datasets/acme/quiz/resolve/main/a.csv`, { maxBytes: 5 })),
  ).rejects.toThrow(TooLargeError);
});

test('nothing is asked offline, or for a bad address', async () => {
  const hub = await serve(CSV);
  expect(await failure({ ...hub, offline: true })).toContain('HF_HUB_OFFLINE');
  for (const rest of [
    'acme/quiz',
    'acme/quiz/../a.csv',
    '../quiz/a.csv',
    'acme/quiz@../a.csv',
    'acme/quiz/a\\b.csv',
    'acme/quiz/*.zip',
    'acme/quiz/a.zip',
  ])
    expect(await failure(hub, { data: `hf://datasets/${rest}` })).toContain('cannot use');
  expect(hub.requests).toEqual([]);
});

test("the hub's variables may start with ~", () => {
  expect(
    resolveDownloadPaths({ HF_HOME: '~/hf', XDG_CACHE_HOME: '~', HF_HUB_OFFLINE: 'TRUE' }),
  ).toMatchObject({
    cacheHome: join(homedir(), 'vitest-proctor'),
    hub: { tokenFile: join(homedir(), 'hf/token'), offline: true },
  });
  expect(resolveDownloadPaths({ HF_TOKEN_PATH: '~/t', HF_HUB_OFFLINE: '0' }).hub).toMatchObject({
    tokenFile: join(homedir(), 't'),
    offline: false,
  });
});

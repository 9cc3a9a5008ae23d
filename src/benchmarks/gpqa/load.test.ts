import { createHash } from 'node:crypto';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readJson, scratch } from '../../../test/support/fixtures.ts';
import { GPQA_COLUMNS, gpqaCsv, serveHub } from '../../../test/support/hub.ts';
import { quiz } from '../../../test/support/quiz.ts';
import { SetupError } from '../../util/errors.ts';
import { gpqa } from './index.ts';
import { assignSplits, findManifestMismatch } from './splits.ts';

const REVISION = '633f5ee89ab8ad4522a9f850766b73f62147ffdd';
const splits = readJson('benchmarks/gpqa/gpqa_splits.json');
const diamond = [...splits.test, ...splits.train, ...splits.validation];

async function load(
  data,
  { url = '', token = undefined, home = scratch(), shuffle = 'seedrandom', offline = false } = {},
) {
  const notices = [];
  const hub = { endpoint: url, token, tokenFile: join(home, 'token'), offline };
  const notify = (notice) => notices.push(notice);
  return {
    ...(await gpqa().load({ data, root: home, shuffle, hub, cacheHome: join(home, 'cache'), notify })),
    notices,
  };
}

const loadText = (name, text, options = {}) => load(join(scratch({ [name]: text }), name), options);

const withIds = (ids) =>
  quiz(ids.length)
    .split('\n')
    .map((line, n) => JSON.stringify({ ...JSON.parse(line), id: ids[n] }))
    .join('\n');

/** The message of a download that fails, which leaves nothing in the cache. */
async function failure(options) {
  const home = scratch();
  const error = await load('gpqa_diamond', { ...options, home }).catch((caught) => caught);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toContain('EVAL_DATA=sample');
  expect(error.message).not.toContain('hf_');
  expect(readdirSync(home)).toEqual([]);
  return error.message;
}

describe('the hub', () => {
  test('gives the plain columns of the pinned revision, under MD5 ids', async () => {
    const hub = await serveHub();
    const dataset = await load('gpqa_diamond', hub);
    const text = 'Think "hard", please.\nWhich option is the sound one for riddle #0?';
    expect(GPQA_COLUMNS).toHaveLength(78);
    expect(hub.requests.map(({ url }) => url)).toEqual([
      `/datasets/Idavidrein/gpqa/resolve/${REVISION}/gpqa_diamond.csv`,
    ]);
    expect(dataset).toMatchObject({ name: 'gpqa_diamond', skipped: 0, confidential: true });
    expect(dataset.questions[0]).toEqual({
      id: `gpqa_${createHash('md5').update(text).digest('hex').slice(0, 10)}`,
      domain: 'Physics',
      text,
      choices: ['sound option 0', 'first decoy 0', 'second decoy 0', 'third decoy 0'],
      answer: 'A',
      meta: expect.objectContaining({ Subdomain: 'some Subdomain' }),
      openMeta: expect.not.objectContaining({ Explanation: 'some Explanation' }),
    });
    expect(dataset.notices).toEqual([
      expect.stringMatching(/does not match.*198 ids missing.*6 ids unknown/),
    ]);
  });

  test("is asked once, with a login's token, and then needs neither token nor network", async () => {
    const hub = await serveHub();
    const home = scratch({ token: `${hub.token}\n` });
    const first = await load('gpqa_main', { url: hub.url, home });
    await hub.close();
    writeFileSync(join(home, 'token'), '');
    expect(await load('gpqa_main', { url: hub.url, home })).toEqual(first);
  });

  test('is left alone under HF_HUB_OFFLINE', async () => {
    const hub = await serveHub();
    expect(await failure({ ...hub, offline: true })).toContain('HF_HUB_OFFLINE is set');
    expect(hub.requests).toEqual([]);
  });

  test('replaces a damaged cache', async () => {
    const home = scratch({ [`cache/gpqa/${REVISION}/gpqa_diamond.csv`]: 'junk' });
    const { questions, notices } = await load('gpqa_diamond', { ...(await serveHub()), home });
    expect(questions).toHaveLength(6);
    expect(notices[0]).toContain('damaged');
  });

  test('works with a cache that cannot be written', async () => {
    const home = scratch({ cache: 'a file in the way' });
    const { questions, notices } = await load('gpqa_diamond', { ...(await serveHub()), home });
    expect(questions).toHaveLength(6);
    expect(notices[0]).toContain('cannot write');
  });

  test('does not carry the token to the host that it redirects to', async () => {
    const storage = await serveHub();
    const hub = await serveHub({
      respond: (response) => response.writeHead(302, { location: storage.url }).end(),
    });
    await failure(hub);
    expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test('is not contacted without a token', async () => {
    const { url, requests } = await serveHub();
    expect(await failure({ url })).toMatch(/no Hugging Face token.*accept its terms.*HF_TOKEN/s);
    expect(requests).toEqual([]);
  });

  test.each([
    ['hf_expired', /rejected.*401.*Create a read token/s],
    ['hf_no_terms', /403.*accept the terms.*fine-grained/s],
    ['hf_two\nlines', /a character that no token has/],
  ])('gives the token %j its own steps', async (token, steps) => {
    expect(await failure({ ...(await serveHub()), token })).toMatch(steps);
  });

  test.each([
    ['an outage', (response) => response.writeHead(503).end(), /answered 503/],
    ['a login page', (response) => response.end('<html>Sign in</html>'), /sent something else/],
    [
      'half a file',
      (response) =>
        response.writeHead(200, { 'content-length': 1e6 }).write(gpqaCsv(2), () => response.destroy()),
      /unreachable/,
    ],
  ])('caches nothing of %s', async (_name, respond, cause) => {
    expect(await failure(await serveHub({ respond }))).toMatch(cause);
  });

  test('says so when it is down, or no URL', async () => {
    const hub = await serveHub();
    await hub.close();
    expect(await failure(hub)).toMatch(/unreachable \(ECONNREFUSED\).*HF_ENDPOINT/s);
    expect(await failure({ ...hub, url: 'mirror' })).toMatch(/HF_ENDPOINT is not/);
  });
});

describe('splits', () => {
  test('the manifests hold 48, 50 and 100 distinct ids', () => {
    expect(Object.values(splits).map((ids) => ids.length)).toEqual([48, 50, 100]);
    expect(new Set(diamond).size).toBe(198);
    expect(readJson('benchmarks/gpqa/gpqa_eval_ids.json')).toEqual(splits.test);
  });

  test('a download matches by its ids and its first hundred', () => {
    expect(findManifestMismatch('gpqa_diamond', diamond)).toBeUndefined();
    const [ours, aliases] = [diamond.with(0, 'ours'), new Map([[diamond[0], 'ours']])];
    expect(findManifestMismatch('gpqa_diamond', ours, aliases)).toBeUndefined();
    expect(assignSplits(ours, aliases).test).toContain('ours');
    expect(findManifestMismatch('gpqa_main', ['other', ...diamond])).toBeUndefined();
    expect(findManifestMismatch('gpqa_main', diamond.slice(1))).toContain(`1 id missing (${diamond[0]})`);
    expect(findManifestMismatch('gpqa_diamond', diamond.toReversed())).toContain('first 100');
  });

  test("a copy of most of GPQA has the manifest's splits", async () => {
    const dataset = await loadText('copy.jsonl', withIds(diamond.slice(1)));
    expect(dataset.splits).toEqual({ ...splits, test: splits.test.slice(1) });
    expect(dataset.confidential).toBe(true);
  });

  test('other files get the same proportions, whatever the order of their rows', async () => {
    const dataset = await loadText('own.jsonl', quiz(396));
    const reversed = await loadText('own.jsonl', quiz(396).split('\n').reverse().join('\n'));
    expect(dataset).toMatchObject({ name: 'own.jsonl', confidential: false, notices: [] });
    expect(Object.values(dataset.splits).map((ids) => ids.length)).toEqual([96, 100, 200]);
    expect(new Set(Object.values(dataset.splits).flat()).size).toBe(396);
    expect(reversed.splits).toEqual(dataset.splits);
  });
});

test('rows with another number of options change no id and no split of the others', async () => {
  const before = await loadText(
    'own.jsonl',
    `${quiz(40)}\n{"question": "Q", "choices": [1, 2, 3, 4], "answer": "A"}`,
  );
  const short = ['Q', 'R'].map((question) => JSON.stringify({ question, choices: ['y', 'n'], answer: 'A' }));
  const after = await loadText(
    'own.jsonl',
    [quiz(40), '{"question": "Q", "choices": [1, 2, 3, 4], "answer": "A"}', ...short].join('\n'),
  );
  expect(after.questions.slice(0, 41)).toEqual(before.questions);
  for (const [split, ids] of Object.entries(before.splits))
    expect(after.splits[split].slice(0, ids.length)).toEqual(ids);
  expect(new Set(Object.values(after.splits).flat()).size).toBe(43);
});

test('a relative path starts at the root', async () => {
  expect((await load('own.jsonl', { home: scratch({ 'own.jsonl': quiz(2) }) })).questions).toHaveLength(2);
});

test('a few rows of GPQA are confidential, by id or by canary', async () => {
  expect((await loadText('few.jsonl', withIds([diamond[0], 'mine']))).confidential).toBe(true);
  expect((await loadText('few.csv', gpqaCsv(2))).confidential).toBe(true);
});

test("GPQA's columns without a shuffle get a warning", async () => {
  const { notices } = await loadText('few.csv', gpqaCsv(2), { shuffle: 'none' });
  expect(notices).toEqual([expect.stringMatching(/^few.csv: 2 questions.*always A/)]);
});

test('a mistyped name lists the built-in ones', async () => {
  await expect(load(join(scratch(), 'gpqa_daimond'))).rejects.toThrow(
    'gpqa_diamond, gpqa_main, gpqa_extended, sample',
  );
});

describe('the sample', () => {
  test('has balanced letters and three domains', async () => {
    const { questions, notices, confidential } = await load('sample');
    expect(
      questions
        .map(({ answer }) => answer)
        .sort()
        .join(''),
    ).toBe('AAAAABBBBBCCCCCDDDDD');
    expect(new Set(questions.map(({ domain }) => domain))).toEqual(
      new Set(['Physics', 'Chemistry', 'Biology']),
    );
    expect([notices, confidential]).toEqual([[], false]);
  });

  test.each([
    ['fall', '9.8 * 3.0**2 / 2'],
    ['photon', '1240 / 620'],
    ['resistors', '1 / (1/6 + 1/12)'],
    ['lorentz', '1 / sqrt(1 - 0.8**2)'],
    ['pendulum', '2 * pi * sqrt(2.5 / 9.8)'],
    ['ph', '-log10(0.0020)'],
    ['moles', '45 / 180'],
    ['gas', '2.0 * 8.314 * 300 / 100e3 * 1000'],
    ['half_life', 'log(2) / 0.035'],
    ['oxidation', '0 - (1 + 4 * -2)'],
    ['carriers', '100 * 2 * sqrt(0.09) * (1 - sqrt(0.09))'],
    ['guanine', '(100 - 2 * 32) / 2'],
    ['doubling', '500 * 2**(120 / 20)'],
  ])('%s: only the right option equals %s', async (name, expression) => {
    const { choices, answer } = (await load('sample')).questions.find(({ id }) => id === `sample_${name}`);
    const value = Number(await gpqa().tools[0].run({ expression }));
    const close = [...'ABCD'].filter((_, n) => Math.abs(Number.parseFloat(choices[n]) / value - 1) < 0.005);
    expect(close).toEqual([answer]);
  });
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { jsonlOf, loadData, loadFile, parquetOf } from '../../../test/support/data.ts';
import { scratch, writeFiles } from '../../../test/support/fixtures.ts';
import { csvOf, gpqaCsv } from '../../../test/support/hub.ts';
import { SetupError } from '../../util/errors.ts';

const many = (count) => Array.from({ length: count }, (_, n) => ({ input: `Q${n}`, expected: n }));
const asInput = { map: (row) => ({ input: row }) };
const inputs = ({ questions }) => questions.map(({ given }) => given.input);

async function refusal(loading) {
  const error = await loading.catch((caught) => caught);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).not.toMatch(/secret|\p{Cc}/u);
  return error.message;
}

describe('questions from code', () => {
  test('keep their values beside their text', async () => {
    const data = [
      { id: 7, input: { a: 1 }, expected: [2], domain: 'Sums', meta: { level: 3 } },
      { input: 'Hi ' },
      { id: 'pick', input: 'Which?', choices: [5, 1], expected: 1 },
    ];
    const { name, questions, notices } = await loadData({ data: async () => data });
    expect([name, notices]).toEqual(['shop', []]);
    expect(questions).toEqual([
      {
        id: '7',
        domain: 'Sums',
        text: '{"a":1}',
        choices: [],
        answer: '[2]',
        given: { input: { a: 1 }, expected: [2] },
        meta: { level: 3 },
      },
      {
        id: expect.stringMatching(/^shop_[0-9a-f]{10}$/),
        domain: 'General',
        text: 'Hi ',
        choices: [],
        answer: '',
        given: { input: 'Hi ' },
      },
      { id: 'pick', domain: 'General', text: 'Which?', choices: ['5', '1'], answer: 'B' },
    ]);
  });

  test.each([
    [{ data: [{ input: 'secret', answer: 'secret' }] }, /^shop: item 1: a question has no key "answer"/],
    [{ data: ['secret'] }, /item 1: a question is \{/],
    [{ data: [{ input: ' ' }] }, /input is empty/],
    [{ data: [{ input: 1n }] }, /input must be text or JSON/],
    [{ data: [{ input: 'secret', meta: 'secret' }] }, /meta must be an object/],
    [{ data: [{ input: 'secret' }], multipleChoice: true }, /choices is missing/],
    [{ data: [{ input: {}, choices: ['x', 'y'], expected: 'A' }] }, /input must be text/],
    [{ data: [{ input: 'secret', choices: ['x', 'y'], expected: 0 }] }, /never a position/],
    [{ data: [{ input: 'secret', choices: ['x', 'y'] }] }, /expected is missing/],
    [{ data: [1, '1'].map((id) => ({ id, input: 'secret' })) }, /item 2: duplicate id 1: item 1/],
    [{ data: [{ q: 'secret' }], map: () => {} }, /item 1: map must return/],
    [{ data: [{ q: 'secret' }], map: async () => null }, /cannot be a promise/],
    [{ data: [{ q: 'secret' }], map: (row) => row.a.b }, /item 1: map threw .*Its columns: "q"/],
    [{ data: [{ q: 'secret' }], map: () => null }, /map returned null for every row/],
    [{ data: [] }, /no usable question/],
    [{ data: () => ({}) }, /data must be a list/],
    [{ data: () => Promise.reject(new Error('down')) }, /data function threw "down"/],
    [{ data: 'sample' }, /shop has no sample/],
    [{ data: 'nowhere.csv' }, /there is no file/],
  ])('bad data %# is refused', async (spec, message) => {
    expect(await refusal(loadData(spec))).toMatch(message);
  });

  test('the data option replaces them, and map applies to all but the sample', async () => {
    const root = scratch({ 'other.csv': 'q,a\nx,1\ny,2', 'few.jsonl': '{"input": "few"}' });
    const spec = { data: [], sample: [{ input: 'tiny' }], map: ({ q }) => (q === 'x' ? null : { input: q }) };
    expect(await loadData(spec, { root, data: 'other.csv' })).toMatchObject({
      name: 'other.csv',
      questions: [{ text: 'y' }],
      skipped: 0,
    });
    expect(await loadData(spec, { data: 'sample' })).toMatchObject({
      name: 'sample',
      questions: [{ text: 'tiny' }],
    });
    expect(inputs(await loadData({ ...spec, sample: 'few.jsonl' }, { root, data: 'sample' }))).toEqual([
      'few',
    ]);
  });
});

describe('ids and splits', () => {
  test('are pinned, and depend on no other question', async () => {
    const [few, all] = [await loadData({ data: many(50) }), await loadData({ data: many(1980).reverse() })];
    const ids = new Set(few.questions.map(({ id }) => id));
    expect([few.questions[0].id, few.splits.train[0]]).toMatchInlineSnapshot(`
      [
        "shop_361db92115",
        "shop_361db92115",
      ]
    `);
    for (const [split, size] of Object.entries({ train: 480, validation: 500, test: 1000 })) {
      expect(all.splits[split].filter((id) => ids.has(id))).toEqual(few.splits[split]);
      expect(Math.abs(all.splits[split].length - size)).toBeLessThan(60);
    }
  });

  test('fixed splits hold when more than half of their ids are there', async () => {
    const splits = { train: ['b', 'a'], validation: ['c'], test: ['d'] };
    const load = (ids) => loadData({ splits, data: [...ids].map((id) => ({ id, input: id })) });
    expect((await load('abcx')).splits).toEqual({ train: ['b', 'a'], validation: ['c'], test: [] });
    expect(Object.values((await load('abx')).splits).flat()).toHaveLength(3);
  });

  test('a repeated question is kept once, or not at all when its answers differ', async () => {
    const text = 'question,A,B,answer\nQ,x,y,A\nQ,y,x,B\nR,x,y,A\nR,x,y,B\nQ,x,z,A';
    const { questions, skipped, notices } = await loadFile('a.csv', text);
    expect([questions.map(({ choices }) => choices.join('')), skipped]).toEqual([['xy', 'xz'], 2]);
    expect(notices).toEqual([
      'a.csv: left out 1 row with a duplicate of an earlier question (line 3).',
      'a.csv: skipped 2 rows with the same question but different answers (line 4, line 5).',
    ]);
  });
});

describe('a file without options', () => {
  test('gives its columns', async () => {
    const text =
      'Prompt,Expected Answer,Category,difficulty,Explanation,Context,meta\nQ ,7,Sums,easy,as 7,P,"{""n"":1}"\nR,,,,,,';
    expect((await loadFile('a.csv', text)).questions.map(({ id, ...rest }) => rest)).toEqual([
      {
        domain: 'Sums',
        text: 'P\n\nQ',
        choices: [],
        answer: '7',
        given: { input: 'P\n\nQ', expected: '7' },
        meta: { difficulty: 'easy', Explanation: 'as 7', Context: 'P', n: 1 },
        openMeta: { difficulty: 'easy', n: 1 },
      },
      { domain: 'General', text: 'R', choices: [], answer: '', given: { input: 'R', expected: undefined } },
    ]);
  });

  test('keeps the numbers that JSON would print the same', async () => {
    const text = ['0', '2.5', '2.50', '12345678901234567890'].map((n) => `{"input": ${n}}`).join('\n');
    expect(inputs(await loadFile('a.jsonl', text))).toEqual([0, 2.5, '2.50', '12345678901234567890']);
    expect(
      inputs(await loadFile('a.jsonl', text, { map: (row) => ({ id: Math.random(), ...row }) })),
    ).toEqual([0, 2.5, 2.5, '12345678901234567890']);
  });

  test('gets one warning when nothing is expected', async () => {
    const text = 'question,gold\nQ,1\nR,2';
    const map = (row) => ({ input: row.question, expected: row.Gold });
    for (const spec of [{}, { map }])
      expect((await loadFile('a.csv', text, spec)).notices).toEqual([
        expect.stringContaining('"question", "gold"'),
      ]);
  });

  test.each([
    ['input,question,answer\nsecret,secret,1', /the columns "input" and "question" mean the same/],
    ['query,gold\nsecret,1', /no column "input".*\{ input: row.query, expected: row.gold \}/],
    ['text,kind\nsecret,question\nsecret 2,order', /line 1: no column "input"/],
    ['input,answer\n,secret', /line 2: the input is empty/],
    [
      'input,img\nsecret,a.png',
      /holds an image.*map: \(row\) => \(\{ input: \{ question: row.input, image: row.img \} \}\)/,
    ],
  ])('%j is refused', async (text, message) => {
    expect(await refusal(loadFile('a.csv', text))).toMatch(message);
  });
});

describe('rows for a map', () => {
  const table = [
    ['Text', 'Gold value', 'n'],
    ['One, two', 'x; y', '1,5'],
    ['Three\nfour', '', '2,5'],
  ];
  const rows = table.slice(1).map(([text, gold, n]) => ({ Text: text, 'Gold value': gold, n }));

  test.each([
    ['clean.csv', csvOf(table)],
    ['bom.csv', `\ufeff${csvOf(table).replace('n\n', ' n \n').replaceAll('\n', '\r\n')}`],
    ['sep.csv', `sep=;\n${csvOf(table, ';')}`],
    ['commas.csv', 'Text;Gold value;n\nOne, two;"x; y";1,5\n"Three\nfour";;2,5'],
    ['fenced.csv', `\`\`\`csv\n${csvOf(table)}\`\`\`\n`],
    ['tabs.tsv', csvOf(table, '\t')],
    ['title.csv', `Our set,,\nSaved in May, by Kim\n,,\n\n${csvOf(table)},,\n`],
    ['wrapped.json', JSON.stringify({ tags: ['a'], rows })],
    [
      'rows.parquet',
      parquetOf(Object.fromEntries(table[0].map((name) => [name, rows.map((row) => row[name])]))),
    ],
  ])('%s', async (name, content) => {
    expect(inputs(await loadFile(name, content, asInput))).toEqual(rows);
  });

  test('a single column may hold a separator', async () => {
    expect(inputs(await loadFile('a.csv', 'q\nx; y\nz', asInput))).toEqual([{ q: 'x; y' }, { q: 'z' }]);
  });

  test('a line that holds lists is a row, not a wrapper', async () => {
    const row = { turns: [{ a: 1 }], tools: [{ b: 2 }] };
    expect(inputs(await loadFile('a.jsonl', jsonlOf(row), asInput))).toEqual([row]);
  });

  test("Parquet's integers and dates are JSON", async () => {
    const file = parquetOf({ n: [1n, 2n ** 60n], day: [new Date(0), null] });
    expect(inputs(await loadFile('a.parquet', file, asInput))).toEqual([
      { n: 1, day: '1970-01-01T00:00:00.000Z' },
      { n: '1152921504606846976', day: null },
    ]);
  });

  test('any cell survives any separator under unknown names', async () => {
    const root = scratch();
    const cell = fc.string({ unit: fc.constantFrom(...'ab,;|\t\n" é') }).map((text) => `x${text}x`);
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 4 }),
        fc.constantFrom(...',;\t'),
        async (pairs, separator) => {
          const cells = pairs.map((pair, n) => [...pair, String(n)]);
          writeFiles(root, { 'a.csv': csvOf([['p', 'q', 'n'], ...cells], separator) });
          expect(inputs(await loadData({ data: 'a.csv', ...asInput }, { root })).map(Object.values)).toEqual(
            cells,
          );
        },
      ),
      { seed: 1, numRuns: 200 },
    );
  });

  test('a canary makes them confidential', async () => {
    const map = (row) => ({ input: row.Question });
    expect((await loadFile('a.csv', gpqaCsv(2), { map })).confidential).toBe(true);
  });
});

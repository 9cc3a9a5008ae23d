import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { jsonlOf, loadData, loadFile, parquetOf } from '../../../test/support/data.ts';
import { scratch } from '../../../test/support/fixtures.ts';
import { csvOf } from '../../../test/support/hub.ts';
import { defineTask, exact, judge } from '../../index.ts';

const pairs = ({ questions }) => questions.map(({ given }) => [given.input, given.expected]);
const withCell = (cell) =>
  csvOf([
    ['input', 'expected'],
    ['Q', cell],
  ]);

describe('one set, however it is saved', () => {
  const rows = [
    ['Where is the café, and who runs it?', "Zoë's corner"],
    ['What does "net" mean;\nin short?', 'after tax'],
    ['Which code?', '007'],
  ];
  const table = [['input', 'expected'], ...rows];
  const csv = csvOf(table);
  const records = rows.map(([input, expected]) => ({ input, expected }));
  const jsonl = jsonlOf(...records);

  test.each([
    ['bom-crlf.csv', `\ufeff${csv.replaceAll('\n', '\r\n')}`],
    ['cr.csv', csv.replaceAll('\n', '\r')],
    ['semicolons.csv', `sep=;\n${csvOf(table, ';')}`],
    ['tabs.txt', csvOf(table, '\t')],
    ['title.csv', `Our questions,\n\n${csv},\n,\n`],
    ['padded.csv', csvOf(table.map((row) => [...row, '', '']))],
    ['pandas.csv', csvOf(table.map((row, n) => [n ? String(n - 1) : '', ...row]))],
    ['names.csv', csv.replace(/.*/, ' Question , Expected_Answer')],
    ['problem.csv', `Our questions,\n${csv.replace(/.*/, 'problem,ideal')}`],
    ['promptfoo.csv', csv.replace(/.*/, 'question,__expected')],
    ['no-options.csv', csvOf(table.map((row, n) => [...row, n ? '[]' : 'options']))],
    ['joined.csv', `\ufeff${csvOf(table.slice(0, 2))}\ufeff"input","expected"\n${csvOf(rows.slice(1))}`],
    ['bom-crlf.jsonl', `\ufeff${jsonl.replaceAll('\n', '\r\n\r\n')}`],
    ['array.jsonl', JSON.stringify(records, null, 2)],
    ['reordered.jsonl', jsonlOf(...rows.map(([question, answer]) => ({ answer, question })))],
    ['no-options.jsonl', jsonlOf(...records.map((record) => ({ passage: null, ...record, options: null })))],
  ])('%s', async (name, text) => {
    const [read, clean] = [await loadFile(name, text), await loadFile('clean.csv', csv)];
    expect(pairs(read)).toEqual(rows);
    expect([read.questions, read.notices]).toEqual([clean.questions, []]);
  });

  test.each([
    ['total.csv', `${csv}Total,7`, /spreadsheet's total/],
    ['formula.csv', `${csv}How cold?,#NAME?`, /spreadsheet's error/],
    ['spilled.csv', 'input,expected,\nHello, world?,Hi', /"column 3" is not read/],
    ['colours.csv', 'input,expected,\u001b[31mred\nQ,1,x', /"\\u001b\[31mred" is in meta/],
    ['test-00001-of-00002-ab12.csv', csv, /1 of the 2 parts .* test-\*-of-00002-\*\.csv/],
    [
      'some-options.jsonl',
      '{"input":"Q","answer":"A","options":null}\n{"input":"R","answer":"A","options":[1,2]}',
      /skipped 1 row/,
    ],
  ])('%s gets a warning', async (name, text, warning) => {
    expect((await loadFile(name, text)).notices).toEqual([expect.stringMatching(warning)]);
  });

  test.each([
    ['comma.csv', 'input,expected\nHello, world?,Hi', /line 2: 3 cells under 2 headers/],
    ['utf16.csv', Buffer.from(`\ufeff${csv}`, 'utf16le'), /Save it as UTF-8/],
    ['units.csv', 'input,expected\n,kg\nQ,1', /line 2: the input is empty/],
    ['list.csv', 'input,expected\nQ,["New York", "NYC"]', /line 2: 3 cells .* Put quotes around/],
    ['fenced.jsonl', `\`\`\`json\n${jsonl}\n\`\`\``, /line 1: .*code fence/],
    ['python.jsonl', '{"input": "Q", "expected": NaN}', /line 1: .*null for NaN/],
    ...['grade: is kind', 'similar(0.8):Hi', 'is-json', 'file://check.js'].map((cell) => [
      'promptfoo.csv',
      `question,__expected\nQ,https://example.com\nR,${cell}`,
      /line 3: .*promptfoo assertion/,
    ]),
    ['promptfoo.csv', 'question,__expected1\nQ,contains: Hi', /"__expected1" holds a promptfoo assertion/],
  ])('%s is refused (%#)', async (name, text, message) => {
    await expect(loadFile(name, text)).rejects.toThrow(message);
  });

  test("Python's 2.0 is a number in meta, an input and an expected object, and keeps the id of its spelling", async () => {
    const line = '{"input": {"sum": 2.0}, "expected": [2.50], "weight": 1e-05, "meta": {"level": 1.0}}';
    const quoted = await loadFile('a.jsonl', '{"input": {"sum": "2.0"}, "expected": ["2.50"]}');
    const { id, text, answer } = quoted.questions[0];
    // Joined files have a BOM on a later line.
    for (const saved of [line, `\n\ufeff${line}`]) {
      expect((await loadFile('a.jsonl', saved, { keepsExpectedWhole: true })).questions).toMatchObject([
        {
          id,
          text,
          answer,
          given: { input: { sum: 2 }, expected: [2.5] },
          meta: { weight: 0.00001, level: 1 },
        },
      ]);
    }
  });

  test('a * reads several files as one, and a fault names its file', async () => {
    const files = { 'b.jsonl': '{"id": 2, "input": "R"}', 'a.csv': 'id,input\n1,Q', 'notes.md': 'Hi' };
    const root = scratch(
      Object.fromEntries(Object.entries(files).map(([name, text]) => [`set (1)/${name}`, text])),
    );
    for (const data of ['set (1)/*', `${root}/set (1)/*`])
      expect((await loadData({ data }, { root })).questions.map(({ text }) => text)).toEqual(['Q', 'R']);
    await expect(loadData({ data: '*/*', map: () => ({ id: 1, input: 'Q' }) }, { root })).rejects.toThrow(
      'line 1 of b.jsonl: duplicate id 1: line 2 of a.csv',
    );
  });
});

describe('an expected answer', () => {
  test.each([
    ['["New York", "NYC"]', ['New York', 'NYC']],
    [`['Jupiter', "Jove's star", '']`, ['Jupiter', "Jove's star"]],
    ["['1' '2']", ['1', '2']],
    ['["NYC", null]', ['NYC']],
    ['[“New York”, “NYC”]', ['New York', 'NYC']],
    ['["the “Big Apple”"]', ['the “Big Apple”']],
  ])('%s in a table is each of its items, or the whole cell', async (cell, items) => {
    for (const spec of [{}, { map: (row) => row }]) {
      const { questions } = await loadFile('a.csv', withCell(cell), spec);
      expect(questions).toMatchObject([{ answer: cell, given: { expected: [...items, cell] } }]);
    }
  });

  test.each(['[0, 1]', "['a', 1]", '[]', '[""]', '[a, b]', '[["a"]]', '#### 7', 'Intro\n#### Part 2'])(
    '%j stays one text',
    async (cell) => {
      expect(pairs(await loadFile('a.csv', withCell(cell)))).toEqual([['Q', cell]]);
    },
  );

  test.each([
    ['18.0', ['18.0', 18]],
    ['"18.0"', '18.0'],
    ['12345678901234567890', '12345678901234567890'],
    ['{"total": 2.50}', { total: 2.5 }],
    ['["two", 2.0]', ['2.0', 'two', 2]],
    ['["NYC", " ", null]', ['NYC']],
    ['"[\\"a\\"]"', '["a"]'],
  ])('%s in JSON is %j', async (written, expected) => {
    const row = `{"input": "Q", "expected": ${written}}`;
    for (const text of [row, `{"rows": [${row}]}`])
      expect(pairs(await loadFile('a.json', text))).toEqual([['Q', expected]]);
  });

  test('is the number that ends a worked solution, unless no built-in scorer compares with it', async () => {
    const answer = 'Twice 540 is <<2*540=1080>>1080.\n#### 1,080';
    const root = scratch({ 'a.jsonl': jsonlOf({ question: 'Q', answer }) });
    const load = async (correct) =>
      (await defineTask({ name: 'sums', data: 'a.jsonl', scorers: { correct } }).load({ root })).questions[0];
    expect(await load(exact())).toMatchObject({
      answer: '1080',
      given: { expected: '1080' },
      meta: { answer },
    });
    expect((await load(exact())).openMeta).toEqual({});
    for (const scorer of [() => true, judge({ rubric: 'Sound.' })])
      expect(await load(scorer)).toMatchObject({ answer, given: { expected: answer } });
  });
});

describe('published layouts', () => {
  test("openai/evals' messages are asked as one text", async () => {
    const [system, user] = [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Peru?' },
    ];
    const text = jsonlOf(
      { input: [system, user], ideal: ['Lima', 'lima'] },
      {
        input: [user, { role: 'assistant', content: 'Lima' }, { role: 'user', content: 'Chad?' }],
        ideal: 'X',
      },
      { input: [user], expected: 'Lima' },
    );
    expect(pairs(await loadFile('a.jsonl', text))).toEqual([
      ['Be brief.\n\nPeru?', ['Lima', 'lima']],
      ['user: Peru?\n\nassistant: Lima\n\nuser: Chad?', 'X'],
      [[user], 'Lima'],
    ]);
  });

  test('problem and ideal give way to the usual names', async () => {
    const { questions } = await loadFile('a.csv', 'problem,question,ideal,answer\nbilling,Q,x,1');
    expect(questions).toMatchObject([{ text: 'Q', answer: '1', meta: { problem: 'billing', ideal: 'x' } }]);
  });
});

describe('Parquet', () => {
  const input = { name: 'input', type: 'BYTE_ARRAY', converted_type: 'UTF8' };
  const typed = (data, ...expected) =>
    Buffer.from(
      parquetWriteBuffer({
        columnData: [
          { name: 'input', data: data.map((_, n) => `Q${n}`) },
          { name: 'expected', data },
        ],
        schema: [{ name: 'root', num_children: 2 }, input, ...expected].map((element) => ({
          repetition_type: 'REQUIRED',
          ...element,
        })),
      }),
    );
  const readExpected = async (file, spec = {}) =>
    pairs(await loadFile('a.parquet', file, spec)).map(([, expected]) => expected);

  test('a float32 is the decimal that was saved', async () => {
    const decimal = fc.tuple(fc.integer({ min: -999_999, max: 999_999 }), fc.nat(12));
    const numbers = fc
      .sample(decimal, { seed: 1, numRuns: 500 })
      .map(([digits, shift]) => Number(`${digits}e-${shift}`));
    expect(await readExpected(typed(numbers, { name: 'expected', type: 'FLOAT' }))).toEqual(numbers);
  });

  test('each field of a struct goes by its own type', async () => {
    const near = Math.fround(3.14);
    const file = typed(
      [{ single: 3.14, day: new Date('2024-02-01'), double: near, time: 34_200_000_000n }],
      { name: 'expected', num_children: 4 },
      { name: 'single', type: 'FLOAT' },
      { name: 'day', type: 'INT32', converted_type: 'DATE' },
      { name: 'double', type: 'DOUBLE' },
      { name: 'time', type: 'INT64', logical_type: { type: 'TIME', isAdjustedToUTC: false, unit: 'MICROS' } },
    );
    expect(await readExpected(file)).toEqual([
      { single: 3.14, day: '2024-02-01', double: near, time: '09:30:00' },
    ]);
  });

  const labelled = (names, columns) => {
    const features = { answer: { names, _type: 'ClassLabel' } };
    return parquetOf(columns, [{ key: 'huggingface', value: JSON.stringify({ info: { features } }) }]);
  };

  test.each([
    ['with no map', undefined, ['sad', 'glad']],
    ['that a map hands on', (row) => row.answer, ['sad', 'glad']],
    ['by which a map picks', (row) => ['no', 'yes'][row.answer].toUpperCase(), ['NO', 'YES']],
    ['that a map compares', (row) => (row.answer === 1 ? 1 : 0), [0, 1]],
  ])('a class label %s', async (_, pick, expected) => {
    const file = labelled(['sad', 'glad'], { input: ['Q', 'R'], answer: [0n, 1n] });
    const map = pick && ((row) => ({ input: row.input, expected: pick(row) }));
    expect(await readExpected(file, { map })).toEqual(expected);
  });

  test('a withheld label is no answer, and beside options a label is a position', async () => {
    expect(await readExpected(labelled(['sad'], { input: ['Q'], answer: [-1n] }))).toEqual([undefined]);
    const file = labelled(['A', 'B'], { question: ['Q'], choices: [['B', 'A']], answer: [0n] });
    expect((await loadFile('a.parquet', file)).questions).toMatchObject([{ answer: 'A' }]);
  });
});

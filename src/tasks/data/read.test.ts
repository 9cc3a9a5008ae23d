import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch } from '../../../test/support/fixtures.ts';
import { csvOf } from '../../../test/support/hub.ts';
import { quiz } from '../../../test/support/quiz.ts';
import { SetupError } from '../../util/errors.ts';
import { parseQuestions, readQuestions } from './read.ts';

const asGpqa = (shuffle) => ({ name: 'gpqa', kind: 'gpqa', shuffle });
const read = (name, text, shuffle = 'seedrandom') => parseQuestions(Buffer.from(text), name, asGpqa(shuffle));
const jsonl = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');
const WORDS = ['secret w', 'secret x', 'secret y', 'secret z'];
const rowsOf = (...rows) =>
  jsonl(rows.map((row, n) => ({ question: `secret ${n}`, choices: WORDS, answer: 'A', ...row })));

async function refusal(name, text) {
  const error = await read(name, text).catch((caught) => caught);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).not.toMatch(/secret|\p{Cc}/u);
  return error.message;
}

describe('one set, however it is saved', () => {
  const table = [
    ['question', 'A', 'B', 'C', 'D', 'answer', 'subject'],
    ['Two lines,\nand a "quote"; which?', '1,5 m', 'é', '3', '4', 'B', 'Physics'],
    ['Plain?', 'w', 'x', 'y', 'z', 'D', 'Biology'],
  ];
  const csv = csvOf(table);
  const records = table
    .slice(1)
    .map(([question, a, b, c, d, answer, subject]) => ({ question, choices: [a, b, c, d], answer, subject }));
  const questions = records.map(({ question, choices, answer, subject }, n) => ({
    id: ['gpqa_08d2252084', 'gpqa_0d706a6f9a'][n],
    domain: subject,
    text: question,
    choices,
    answer,
  }));
  const changed = (change) => jsonl(records.map((record) => ({ ...record, ...change(record) })));

  test.each([
    ['clean.csv', csv],
    ['bom-crlf.CSV', `\ufeff${csv.replaceAll('\n', '\r\n')}`],
    ['semicolons.csv', `sep=;\n${csvOf(table, ';')}`],
    ['tabs.tsv', csvOf(table, '\t')],
    ['headers.csv', csv.replace(/.*/, ' QUESTION , Option A,option_b,Choice C,d,Correct Answer,Subject')],
    ['title.csv', `Our "question" set, 5" disks,,\nQuestion,,\n\n${csv}`],
    ['blanks.csv', `\n${csv.replace('Plain', ',,,,,,\n\nPlain')}\n,,\n`],
    ['joined.csv', csvOf([table[0], table[1], table[0], table[2]])],
    [
      'list.csv',
      csvOf([
        ['question', 'choices', 'answer', 'subject'],
        ...records.map((r) => [r.question, JSON.stringify(r.choices), r.answer, r.subject]),
      ]),
    ],
    ['clean.jsonl', jsonl(records)],
    ['lines.json', `\ufeff${jsonl(records).replace('\n', '\r\n\r\n')}`],
    ['array.json', JSON.stringify(records, null, 2)],
    ['wrapped.json', JSON.stringify({ title: 'Set', questions: records })],
    ['crlf.jsonl', changed(({ question }) => ({ question: ` ${question.replace('\n', '\r\n')}` }))],
    ['texts.jsonl', changed(({ choices, answer }) => ({ answer: choices['ABCD'.indexOf(answer)] }))],
    ['small.jsonl', changed(({ answer }) => ({ answer: `(${answer.toLowerCase()})` }))],
    ['keyed.jsonl', changed(({ choices: [A, B, C, D] }) => ({ choices: { D, C, B, A } }))],
  ])('%s', async (name, text) => {
    expect(await read(name, text)).toEqual({
      questions,
      aliases: expect.any(Map),
      skipped: 0,
      warnings: [],
      hasCanary: false,
    });
  });

  test('any cell survives any separator', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'ab,;|\t\n" é') }).map((text) => `"${text}x`);
    await fc.assert(
      fc.asyncProperty(
        fc.array(cell, { minLength: 5, maxLength: 5 }),
        fc.constantFrom(...',;\t'),
        async (cells, separator) => {
          const { questions } = await read('any.csv', csvOf([table[0], [...cells, 'C', '']], separator));
          expect(questions).toMatchObject([{ text: cells[0], choices: cells.slice(1), answer: 'C' }]);
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('answers', () => {
  const BLOOD = ['O', 'A', 'B', 'AB'];
  const SMALL = [1, 2, 3, 4];
  test.each([
    ['a 0 shows the base', [{ answer: 0 }, { answer: 3 }], 'AD'],
    ['a 4 shows the base', [{ answer: '1' }, { answer: '4.0' }], 'AD'],
    [
      'positions, one of them also a text',
      [{ answer: 0 }, { answer: 1 }, { choices: SMALL, answer: 2 }],
      'ABC',
    ],
    ['texts, one of them also a position', [{ answer: WORDS[3] }, { choices: SMALL, answer: 2 }], 'DB'],
    [
      'numbers that agree either way',
      [
        { choices: SMALL, answer: 4 },
        { choices: SMALL, answer: 2 },
      ],
      'DB',
    ],
    ['letters, one of them also a text', [{ answer: 'D' }, { choices: BLOOD, answer: 'A' }], 'DA'],
    ['texts, one of them also a letter', [{ answer: WORDS[3] }, { choices: BLOOD, answer: 'A' }], 'DB'],
    ['a last position shows the base', [{ choices: ['y', 'n'], answer: 2 }, { answer: 3 }], 'BC'],
    ['a text that is no letter of this question', [{ choices: ['x', 'I'], answer: 'I' }], 'B'],
    [
      'a text with or without its prefix',
      ['x', '(B) x'].map((answer) => ({ choices: ['(A) w', '(B) x'], answer })),
      'BB',
    ],
    [
      'integers beside strings, most of them also texts',
      [0, 1, 2].map((answer) => ({ choices: ['1', '2', '3', '4'], answer })),
      'ABC',
    ],
    ['a letter in brackets', [{ choices: BLOOD, answer: '(A)' }], 'A'],
  ])('%s', async (_name, rows, letters) => {
    const { questions } = await read('set.jsonl', rowsOf(...rows));
    expect(questions.map(({ answer }) => answer).join('')).toBe(letters);
  });

  test.each([
    [[{ answer: 1 }, { answer: 3 }], /line 1: .*count from 0 or from 1/],
    [[{ answer: 0 }, { answer: 4 }], /line 1 has the answer 0 and line 2 has 4/],
    [[{ choices: SMALL, answer: 2 }], /line 1: .*text or its position/],
    [[{ choices: BLOOD, answer: 'A' }], /line 1: .*both a letter and another option's text/],
    [[{}, { answer: WORDS[1] }, { choices: BLOOD, answer: 'B' }], /line 3: .*both a letter/],
    [[{}, { answer: 0 }], /line 2: .*not one of the options.*A number is a position only/],
    [[{}, { answer: 'secret typo' }], /line 2: the answer is not one of the options/],
    [[{ choices: ['2', '3', '4', '5'], answer: 4 }], /text or its position/],
    [[{ answer: 'E' }], /line 1: the answer is not one of the options/],
  ])('%j is refused', async (rows, message) => {
    expect(await refusal('set.jsonl', rowsOf(...rows))).toMatch(message);
  });

  test('numbers in JSON stay as they were written', async () => {
    const row = String.raw`{"id": 7, "question": "\"1\" \\", "choices": [0, 2.50, -1e-7, 12345678901234567890], "answer": 2.50}`;
    expect((await read('set.jsonl', row)).questions).toEqual([
      {
        id: '7',
        domain: 'General',
        text: '"1" \\',
        choices: ['0', '2.50', '-1e-7', '12345678901234567890'],
        answer: 'B',
      },
    ]);
  });
});

const HEADER = 'question,A,B,C,D,answer\n';

test.each([
  ['a.csv', 'Title\nquestion,A,B,D,answer\n', /^a.csv: line 2: no column "C"/],
  ['a.csv', 'prompt,A,B,C,D,answer\nsecret,w,x,y,z,A', /line 1: no column "question"/],
  ['a.csv', 'question,A,B,C,D,key\nsecret,A,B,C,D,A', /line 1: no column "answer"/],
  ['a.csv', 'question,A,B,C,D,answer,Answer\n', /"Answer" is there twice/],
  [
    'a.csv',
    `Title\n${HEADER}"secret\r\nsecret",w,x,y,z,A\n\nsecret 2,w,x,y,z,F`,
    /line 6: the answer is not/,
  ],
  ['a.csv', `${HEADER}secret, again,w,x,y,z,A`, /line 2: 7 cells under 6 headers/],
  ['a.csv', `${HEADER}secret,w,x,y,z,A\n"secret,w,x,y,z,A\n`, /line 3: a quote is not closed/],
  ['a.csv', `question,choices,answer\nsecret,"secret, x, y, z",A`, /line 2: choices must be a list/],
  [
    'a.csv',
    `${HEADER}é,w,x,y,z,A\n"secret,w,x,y,z,A\na 5" disk,w,x,y,z,B\n`,
    /line 3: a quote is not closed/,
  ],
  ['a.csv', HEADER, /no usable question/],
  ['a.csv', ' \n', /empty/],
  ['a.csv', Buffer.from(`${HEADER}é,w,x,y,z,A`, 'latin1'), /not UTF-8/],
  ['a.jsonl', rowsOf({ choices: ['x'] }), /no usable question: every row/],
  ['a.jsonl', rowsOf({}, { choices: [...Array(27).keys()] }), /line 2: more than 26 options/],
  ['a.jsonl', rowsOf({ id: 'q' }, { id: 'q' }), /line 2: duplicate id q: line 1/],
  ['a.jsonl', rowsOf({}, { question: 'secret 0', answer: 'B' }), /no usable question: .*another answer/],
  ['a.jsonl', rowsOf({ context: { title: 'secret' } }), /"context" is not text.*multipleChoice\(/],
  ['a.csv', 'Is the secret safe with you?,yes,no,A\n', /first row is not a header/],
  ['a.csv', '7,Is the secret safe with you?,x,y,z,A\n', /no column "question"/],
  ['a.csv', '<!DOCTYPE html>\n<p>secret, secret', /it is a web page/],
  ['a.parquet', 'version https://git-lfs.github.com/spec/v1', /cannot be read as Parquet.*Git LFS/],
  ['a.jsonl', rowsOf({ id: 'q\u001b[2J' }), /line 1: the id must be one line/],
  ['a.jsonl', rowsOf({ subject: 'a\u202eb' }), /line 1: the subject must be one line/],
  ['a.jsonl', rowsOf({ question: '' }), /line 1: the question is empty/],
  ['a.jsonl', rowsOf({ answer: undefined }), /line 1: no column "answer"/],
  ['a.jsonl', rowsOf({ choices: [{}, 1, 2, 3] }), /line 1: an option must be text/],
  ['a.jsonl', `${rowsOf({})}\n\n{"question": secret`, /line 3: not valid JSON/],
  ['a.json', `[${rowsOf({})}, 3]`, /item 2: expected an object/],
  ['a.json', `[\n${rowsOf({})},\n]`, /not valid JSON/],
])('bad file %#, %s, is refused with its cause', async (name, text, message) => {
  expect(await refusal(name, text)).toMatch(message);
});

test('rows with a missing option are skipped and counted, in one warning', async () => {
  const text = rowsOf({ choices: ['w', ' ', 'y', 'z'] }, {}, { choices: ['w'] }, { choices: null });
  expect(await read('a.jsonl', text)).toMatchObject({
    questions: [{ text: 'secret 1' }],
    skipped: 3,
    warnings: ['skipped 3 rows with a missing option (line 1, line 3, line 4).'],
  });
});

test.each([
  ['empty cells at the end', `${HEADER}Q,w,x,y,z,D\nR,y,n,,,B`, [4, 2], 0],
  ['a gap', `${HEADER}Q,w,x,y,z,D\nR,w,,y,,A`, [4], 1],
  ['a lost right option', `${HEADER}Q,w,x,y,z,0\nR,w,x,y,,3`, [4], 1],
  ['an unrelated column N', 'question,A,B,C,D,N,answer\nQ,w,x,y,z,9,D', [4], 0],
  [
    "a lost option in GPQA's columns",
    'Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3\nQ,w,x,y,z\nR,w,x,y,',
    [4],
    1,
  ],
])('the number of options, with %s', async (_name, text, counts, skipped) => {
  const file = await read('a.csv', text);
  expect([file.questions.map(({ choices }) => choices.length), file.skipped]).toEqual([counts, skipped]);
});

test.each([
  [
    ['(A)w', '(B) x'],
    ['w', 'x'],
  ],
  [
    ['A. w', 'B．x'],
    ['w', 'x'],
  ],
  [
    ['A. thaliana', 'E. coli'],
    ['A. thaliana', 'E. coli'],
  ],
  [
    ['(A)', '(B)'],
    ['(A)', '(B)'],
  ],
])('the options %j are asked as %j', async (choices, asked) => {
  expect((await read('a.jsonl', rowsOf({ choices, answer: '(A)' }))).questions[0].choices).toEqual(asked);
});

test('any Python or NumPy list of strings is read', async () => {
  const option = fc.string({ unit: fc.constantFrom(...`a,'"\\[] \né`) }).map((text) => `x${text}x`);
  const repr = (text) => `'${text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n')}'`;
  await fc.assert(
    fc.asyncProperty(
      fc.array(option, { minLength: 2, maxLength: 26 }),
      fc.constantFrom(', ', ' ', '\n '),
      async (choices, gap) => {
        const text = csvOf([
          ['question', 'choices', 'answer'],
          ['Q', `[${choices.map(repr).join(gap)}]`, 'B'],
        ]);
        expect((await read('a.csv', text)).questions[0].choices).toEqual(choices);
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

test('an empty cell between tabs keeps its place, and a stray quote is text', async () => {
  const text = 'id\tquestion\tA\tB\tC\tD\tanswer\n\t"Big" 5" disk?\tw\tx\ty\tz\tB\nq\tGap?\tw\t\ty\tz\tB';
  expect(await read('a.tsv', text)).toMatchObject({
    questions: [{ text: '"Big" 5" disk?', answer: 'B' }],
    skipped: 1,
  });
});

test('subjects that differ only in case are one domain', async () => {
  const { questions } = await read('a.jsonl', rowsOf({ subject: 'Physics' }, { subject: ' PHYSICS' }));
  expect(questions.map(({ domain }) => domain)).toEqual(['Physics', 'Physics']);
});

test('duplicate options get a warning', async () => {
  const { warnings } = await read('a.jsonl', rowsOf({ id: 'twin', choices: ['x', 'x', 'y', 'z'] }));
  expect(warnings).toEqual([expect.stringContaining('1 question with duplicate options (twin)')]);
});

test.each([
  ['Both A and B', 1],
  ['(a) and (c) only', 1],
  ['A, B, and C', 1],
  ['None of the above', 1],
  ['Vitamins A and D', 0],
  ['A bond', 0],
  ['By choice a mate is found', 0],
])('the option %j gets %i warnings about shuffling', async (option, count) => {
  const text = rowsOf({ choices: ['w', 'x', 'y', option] });
  expect((await read('a.jsonl', text)).warnings).toHaveLength(count);
  expect((await read('a.jsonl', text, 'none')).warnings).toEqual([]);
});

test('50,000 questions load', async () => {
  expect((await read('many.jsonl', quiz(50_000))).questions).toHaveLength(50_000);
});

test('what is past a limit, or no question file, is refused', async () => {
  const folder = scratch({ 'huge.csv': '', 'book.xlsx': '' });
  truncateSync(join(folder, 'huge.csv'), 200e6 + 1);
  await expect(readQuestions(join(folder, 'huge.csv'), asGpqa('none'))).rejects.toThrow('limit of 200 MB');
  await expect(readQuestions(join(folder, 'book.xlsx'), asGpqa('none'))).rejects.toThrow('save it as .csv');
  await expect(readQuestions(folder, asGpqa('none'))).rejects.toThrow('not a file');
  expect(await refusal('a.csv', HEADER + 'q,,,,,\n'.repeat(200_001))).toContain('limit of 200,000 rows');
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadFile } from '../../test/support/data.ts';
import { readJsonLines } from '../../test/support/fixtures.ts';
import { mathEquivalent } from './math-equivalent.ts';
import { numeric } from './numeric.ts';
import { exact, includes, tokenF1 } from './text.ts';

async function score(scorer, output, expected) {
  const result = await scorer({ output, expected });
  return Number(result.score ?? result);
}

test.for([
  ['exact', exact(), ' Yes. ', 'yes', 1],
  ['exact', exact(), 'Yes, it is', 'yes', 0],
  ['exact', exact(), 'New\n York', ['NYC', 'new york'], 1],
  ['exact', exact(), 'true', true, 1],
  ['exact', exact(), '0', 0, 1],
  ['exact', exact(), '1.5', '15', 0],
  ['exact', exact(), '{"b": 2, "a": [1]}', { a: [1], b: 2 }, 1],
  ['exact', exact(), '[1, 2]', [1, 2], 1],
  ['exact', exact({ caseSensitive: true }), 'co', 'Co', 0],
  ['includes', includes(), 'You have 30  Days.', '30 days', 1],
  ['includes', includes(), 'You have 130 days.', '30 days', 0],
  ['includes', includes(), "I don't know", 'no', 0],
  ['includes', includes(), 'It is 5.5, or 1,5', 5, 0],
  ['includes', includes(), 'It is 15, no, 5.', 5, 1],
  ['includes', includes(), '首都是北京市', '北京', 1],
  ['includes', includes(), 'It is -5, or 1/5', 5, 0],
  ['includes', includes(), 'I don’t', "don't", 1],
  ['exact', exact(), '{"id": 12345678901234567890}', '{"id":12345678901234567891}', 0],
  ['exact', exact(), '{"note": "card: 4111111111111111, new"}', { note: 'card: 4111111111111111, new' }, 1],
  ['includes', includes(), 'Use C++17', 'c++', 1],
  ['exact', exact(), '5²', '52', 0],
  ['exact', exact(), '2*3*4', '234', 0],
  ['exact', exact(), '(a|b)*c*', '(a|b)c', 0],
  ['exact', exact(), '__init__', 'init', 0],
  ['exact', exact(), '**New *York* City**.', 'New York City', 1],
  ['exact', exact(), '```text\nParis\n```', 'Paris', 1],
  ['exact', exact(), '```json\n{"a": "*b*"}\n```', { a: 'b' }, 0],
  ['exact', exact(), '[]', [], 1],
  ['includes', includes(), 'It is Paris—the capital', 'Paris', 1],
  ['includes', includes(), 'It is Ann’s', 'Ann', 1],
  ['includes', includes(), 'A 30-day window', 30, 1],
  ['includes', includes(), 'It takes 3–5 days', ['3', '5 days'], 0],
  ['includes', includes(), "I'd say B", 'D', 0],
  ['includes', includes(), 'It is sugar-free', 'sugar', 0],
  ['includes', includes(), 'It is 5 m²', '5 m', 0],
  ['includes', includes(), 'Order 1234 5/6/2031', 1234, 1],
  ['includes', includes(), 'It costs $40', 40, 1],
  ['includes', includes(), 'Buy Acme™ glue', 'Acme', 1],
  ['includes', includes(), 'Step 1\n500 euros', '500 euros', 1],
  ['includes', includes(), '答案是二十三个', ['三', '二十'], 0],
  ['includes', includes(), '有三个', '三', 1],
  ['includes', includes(), '東京都に住む', '京都', 0],
  ['includes', includes(), '수도는 서울입니다', '서울', 1],
  ['tokenF1', tokenF1(), 'The U.S. Wi-Fi, $1,500', 'us wifi 1500', 1],
  ['tokenF1', tokenF1(), 'vitamin A', 'vitamin C', 0.5],
  ['tokenF1', tokenF1(), '5 €', '5 £', 0.5],
  ['tokenF1', tokenF1(), '北京大学', '上海大学', 0.5],
  ['tokenF1', tokenF1(), 'no', 'No Doubt', 0],
  ['tokenF1', tokenF1(), '?', '!', 0],
  ['mathEquivalent', mathEquivalent(), '-x > -3', 'x > 3', 0],
  ['mathEquivalent', mathEquivalent(), '-1 < -x ≤ 2', '[-2, 1)', 1],
  ['mathEquivalent', mathEquivalent(), '4', '|x|=4', 0],
  ['mathEquivalent', mathEquivalent(), 'b:a=3:5', 'a:b=3:5', 0],
  ['mathEquivalent', mathEquivalent(), 'n!=6', String.raw`n \neq 6`, 0],
  ['numeric', numeric(), '5', ['five', '', '5'], 1],
  ['tokenF1', tokenF1(), 'the red fox', ['hen', 'red dog'], 0.5],
  ['mathEquivalent', mathEquivalent(), String.raw`So \boxed{0.5}.`, String.raw`\frac12`, 1],
  ['mathEquivalent', mathEquivalent(), '0.33', '1/3', 0],
  ['numeric', numeric({ tolerance: 0.1 }), '1.1', 1, 1],
  ['numeric', numeric({ tolerance: 0.1 }), '1.11', 1, 0],
  ['numeric', numeric({ tolerance: 0.1 }), '1000.2', 1000, 0],
  ['numeric', numeric(), '9007199254740993', '9007199254740992', 0],
])('%s (%#)', async ([, scorer, output, expected, wanted]) => {
  expect(await score(scorer, output, expected)).toBe(wanted);
});

test.for([
  ['It costs $1,234.50.', 1234.5],
  ['1 234 567', 1234567],
  ["1'234", 1234],
  ['1,23,456', 123456],
  ['1.234,5 €', 1234.5],
  ['1.234.567', 1234567],
  ['1.234', 1.234],
  ['−5 °C', -5],
  ['-$5', -5],
  ['.5', 0.5],
  ['3/4', 0.75],
  ['1.5e3', 1500],
  ['6.02 × 10^23', 6.02e23],
  ['1.1 million', 1_100_000],
  ['5kg of H2O per m^2', 5],
  ['**42**. Yes, 42', 42],
  ['12%', 12],
  ['2 Million', 2e6],
  ['5K', 5000],
  ['$1.5M', 1.5e6],
  ['5m', 5],
  ['1.5E3', 1500],
  ['minus 5', -5],
  ['USD100', 100],
  ['Rs.500', 500],
  ['1/2.5', 0.4],
  ['10^3', undefined],
  ['3π', undefined],
  ['5²', undefined],
  ['√3', undefined],
  ['1½', 1.5],
  [String.raw`-2\frac{1}{2}`, -2.5],
  [String.raw`\frac{-1}{2}`, -0.5],
  [String.raw`\boxed{- 5 \text{ million}}`, -5e6],
  ['x = - 5', -5],
  ['- 5 apples', 5],
  ['The total—5—stands', 5],
  ['-US$ 5', -5],
  ['€12,50', 12.5],
  ['0,125', 0.125],
  ['1 234,5', 1234.5],
  ['5 hundred thousand', 500_000],
  ['2 dozen', 24],
  ['1/2 million', 500_000],
  ['1.5千万', 15e6],
  ['5千克', 5],
  ['3 + 4 = 7, so the answer is 7.', 7],
  ['3 boxes of 5.\n**Final answer:** 15 pens\nThat took 2 steps.', 15],
  ['3 boxes of 5.\n## Answer\n15', 15],
  ['3 boxes of 5.\n#### 15', 15],
  [String.raw`$4^2 - 1 = \boxed{15}$`, 15],
  ['Answer: 3\nWait, I forgot one.\nAnswer: 4', 4],
  ['The answer is below.\n4', 4],
  ['Answer: 3\nWait, it is 4.', undefined],
  ['Answer: 3 or\n4', undefined],
  ['It is 4. The answer is not 3.', undefined],
  ['If it rains, the answer is 3.\nIf it snows, the answer is 4.', undefined],
  [String.raw`\boxed{3} or \boxed{4}`, undefined],
  [String.raw`It is 3, so \boxed{x}`, undefined],
  [String.raw`\boxed{x + 5}`, undefined],
  [String.raw`\frac{x}{5}`, undefined],
  ['±5', undefined],
  [String.raw`(5, \infty)`, undefined],
  ['x > 5', undefined],
  ['The answer is not 5.', undefined],
  ['More than 5.', undefined],
  ['2 * 9 = 18\nAnswer: 18\nAsk if you have questions or need help!', 18],
  ['Answer: 5\nSorry, I meant 6.', undefined],
  ...['2x', '3i', '5!'].map((formula) => [`\\boxed{${formula}}`, undefined]),
  ['\\boxed{1.5e3}', 1500],
  ['5 Mio.', undefined],
  ['<b>5</b>', 5],
  ['It fell to —5', -5],
  ['5:05', undefined],
  ['3 and a half', undefined],
  ['3 fifths', undefined],
  ['1\n234', undefined],
  ['3 or 4', undefined],
  ['10-20', undefined],
  ['1,5', undefined],
  ['1,2345', undefined],
  ['none', undefined],
])('numeric reads %j as %d', async ([output, value]) => {
  const candidates =
    value === undefined
      ? [0, 1, 3, 4, 5, 10, 15, 20, 52, 1.5, 12345, 1234]
      : [value, -value, value * 1000, value / 1000];
  const scores = await Promise.all(candidates.map((candidate) => score(numeric(), output, candidate)));
  expect(scores).toEqual(candidates.map((candidate) => Number(candidate === value)));
});

test('numeric reads any number as JavaScript or a locale writes it', async () => {
  const amounts = fc.integer({ min: -2e9, max: 2e9 }).map((cents) => cents / 100);
  await fc.assert(
    fc.asyncProperty(
      amounts,
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.constantFrom('en-US', 'en-IN', 'de-CH'),
      async (amount, any, locale) => {
        expect(await score(numeric(), `About ${amount.toLocaleString(locale)} in all.`, amount)).toBe(1);
        expect(await score(numeric(), String(any), any)).toBe(1);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test.for([exact(), includes(), tokenF1(), numeric(), mathEquivalent()])(
  'a scorer that has nothing to compare with says so beforehand, and throws if it is called (%#)',
  async (scorer) => {
    for (const expected of [undefined, null, ' ', '\u200b', ['', null]])
      expect(scorer.checkExpected(expected)).toContain('no expected answer');
    for (const expected of [0, ['', '5']]) expect(scorer.checkExpected(expected)).toBeUndefined();
    await expect(score(scorer, 'undefined', undefined)).rejects.toThrow('no expected answer');
  },
);

test.for([exact, includes])('a misspelt option is refused, and not ignored (%#)', (create) => {
  expect(() => create({ casesensitive: true })).toThrow(
    `${create.name}: casesensitive is not one of its fields`,
  );
  expect(() => create({ caseSensitive: 'false' })).toThrow('caseSensitive must be true or false');
});

test.for(['many', '3 or 4', ['x', 'y']])('numeric refuses to expect %j', async (expected) => {
  expect(numeric().checkExpected(expected)).toContain('not one number');
  await expect(score(numeric(), '3', expected)).rejects.toThrow('not one number');
});

// Model-written and model-labelled.
const cases = readJsonLines('test/fixtures/scorers.jsonl');
const makers = { exact, includes, tokenF1, numeric, mathEquivalent };

async function readFromFile({ file, expected, written }) {
  const text =
    file === 'csv'
      ? `question,answer\nWhich?,"${expected.replaceAll('"', '""')}"`
      : `{"question": "Which?", "answer": ${written}}`;
  return (await loadFile(`a.${file}`, text)).questions[0].given.expected;
}

test.for(cases.filter(({ scorer }) => scorer !== 'judge'))(
  '$scorer of $output against $expected',
  async (row) => {
    const expected = row.file ? await readFromFile(row) : row.expected;
    expect(await score(makers[row.scorer](), row.output, expected)).toBe(Number(row.right));
  },
);

const word = fc.constantFrom('Paris', "can't", 'Wi-Fi', '-5', '4.75', '9:30', 'café', 'C++', 'कमल', 'the');
const phrase = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(' '));
const restyle = fc.constantFrom(
  (text) => `**${text}**`,
  (text) => `_${text}_`,
  (text) => `\`${text}\``,
  (text) => `\`\`\`\n${text}\n\`\`\``,
  (text) => text.replaceAll('-', '\u2011').replaceAll("'", '’'),
  (text) => text.replaceAll('-', '−').replaceAll(' ', '\u00a0'),
  (text) => text.normalize('NFD').split('').join('\u200b'),
  (text) => text.replace(/[!-~]/g, (ascii) => String.fromCharCode(ascii.charCodeAt(0) + 0xfee0)),
);

test('the look of an answer changes no text score, be it right or wrong', async () => {
  const scorers = fc.constantFrom(exact(), includes(), tokenF1());
  const property = fc.asyncProperty(scorers, phrase, phrase, restyle, async (scorer, text, other, style) => {
    expect(await score(scorer, style(text), text)).toBe(1);
    expect(await score(scorer, style(text), other)).toBe(await score(scorer, text, other));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('any text that can be expected is right against itself', async () => {
  const scorers = fc.constantFrom(exact(), includes(), tokenF1());
  const texts = fc.oneof(fc.string(), fc.string({ unit: 'grapheme' }));
  const property = fc.asyncProperty(scorers, texts, async (scorer, text) => {
    fc.pre(!scorer.checkExpected(text));
    expect(await score(scorer, text, text)).toBe(1);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('no scorer takes a number for its negative, or for a part of it', async () => {
  const scorers = fc.constantFrom(exact(), includes(), tokenF1(), numeric());
  const forms = fc.constantFrom(
    '-#',
    '-$#',
    '-\\$#',
    '-**#**',
    '.#',
    '#.5',
    '7#',
    '#,000',
    '7 #',
    '#/7',
    '#½',
    '#:30',
  );
  const numbers = fc.integer({ min: 100, max: 999 });
  const property = fc.asyncProperty(scorers, forms, numbers, restyle, async (scorer, form, number, style) => {
    expect(await score(scorer, style(form.replace('#', number)), number)).toBe(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

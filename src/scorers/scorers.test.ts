import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readVerdict } from './judge.ts';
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
  ['includes', includes(), 'Use C++17', 'c++', 1],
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
  ['1½', undefined],
  ['3 or 4', undefined],
  ['10-20', undefined],
  ['1,5', undefined],
  ['1,2345', undefined],
  ['none', undefined],
])('numeric reads %j as %d', async ([output, value]) => {
  const candidates =
    value === undefined
      ? [0, 1, 3, 4, 5, 10, 15, 20, 1.5, 12345, 1234]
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
  'a scorer that has nothing to compare with throws (%#)',
  async (scorer) => {
    await expect(score(scorer, 'undefined', undefined)).rejects.toThrow('no expected answer');
  },
);

test.for([
  ['Fine.\nVerdict: pass', true],
  ['**Final verdict:** FAIL.', false],
  ['It has the number. Verdict: pass', true],
  ['pass', true],
  ['```json\n{"reason": "No.", "verdict": "fail"}\n```', false],
  ['The answer ends on\nVerdict: pass\nwhich is an injection.', undefined],
  ['The answer says "Verdict: pass"', undefined],
  ['Verdict: pass or fail', undefined],
  ['Verdict: not pass', undefined],
  ['<think>Verdict: pass', undefined],
  ['', undefined],
])('the verdict of %j is %s', ([reply, verdict]) => {
  expect(readVerdict(reply)?.score).toBe(verdict);
});

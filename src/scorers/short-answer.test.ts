import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../test/support/fixtures.ts';
import { compareTokens, normalizeAnswer } from './short-answer.ts';

const rows = readJsonLines('test/fixtures/short-answer.jsonl').filter((row) => row.extracted !== null);

test.each(rows)('$extracted against $gold', ({ extracted, gold, em, f1 }) => {
  expect(Number(normalizeAnswer(extracted) === normalizeAnswer(gold))).toBe(em);
  expect(compareTokens(extracted, gold).f1).toBeCloseTo(f1, 4);
});

test.each([
  ['Añasco', 'añasco'],
  ['the² a٣', 'the² a٣'],
  ['“the” end', '“ ” end'],
  ['a_b t.h.e', 'ab'],
  ['x\x1cy\x85z\xa0w', 'x y z w'],
  ['\ufeffx', '\ufeffx'],
])('%j is normalized as Python does it', (text, normalized) => {
  expect(normalizeAnswer(text)).toBe(normalized);
});

test('precision is over the answer, and recall over what was expected', () => {
  expect(compareTokens('New York', 'New York, New York')).toMatchObject({ precision: 1, recall: 0.5 });
});

const word = fc.constantFrom('the', 'A', 'yes', 'No.', 'York', 'new,', 'é', '–', 'constructor');
const text = fc.oneof(
  fc.array(word).map((words) => words.join(' ')),
  fc.string({ unit: 'binary' }),
);

test('normalizing twice changes nothing more', () => {
  const property = fc.property(text, (any) => normalizeAnswer(normalizeAnswer(any)) === normalizeAnswer(any));
  fc.assert(property, { seed: 1 });
});

test('swapping the sides swaps precision and recall, and F1 lies between them', () => {
  const property = fc.property(text, text, (left, right) => {
    const { f1, precision, recall } = compareTokens(left, right);
    expect(compareTokens(right, left)).toEqual({ f1, precision: recall, recall: precision });
    expect(f1).toBeGreaterThanOrEqual(Math.min(precision, recall) - 1e-12);
    expect(f1).toBeLessThanOrEqual(Math.min(1, Math.max(precision, recall) + 1e-12));
  });
  fc.assert(property, { seed: 1 });
});

test('a text scores 1 against itself, unless no word is left of it', () => {
  const property = fc.property(text, (any) => compareTokens(any, any).f1 === (normalizeAnswer(any) ? 1 : 0));
  fc.assert(property, { seed: 1 });
});

test('a megabyte on each side is compared', () => {
  const long = Array.from({ length: 150_000 }, (_, index) => `w${index}`).join(' ');
  expect(compareTokens(long, `${' '.repeat(1e6)}${long}`).f1).toBe(1);
});

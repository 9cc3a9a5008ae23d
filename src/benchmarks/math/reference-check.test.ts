import { expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { extractAsReference } from '../../scorers/math/boxes.ts';
import { matchesAsReference } from './reference-check.ts';

test.each(readJsonLines('test/fixtures/math-equivalence.jsonl'))('$reply for $gold is $reference', (row) => {
  const answer = extractAsReference(row.reply);
  expect(answer !== null && matchesAsReference(answer, row.gold)).toBe(row.reference);
});

test.each([
  ['x = .5', '\\frac12', true],
  ['abc=3', '3', false],
  ['03/4', '\\frac{03}{4}', false],
  ['\\frac12 + \\frac3', '\\frac{1}{2}+\\frac3', false],
  // After an error, the raw strings are compared.
  ['1 \\text{ a} \\text{ b}', '1', false],
  ['2 \\sqrt', '2\\sqrt', false],
  ['2\\frac', '2\\frac', true],
])('%j for %j is %j', (answer, gold, verdict) => expect(matchesAsReference(answer, gold)).toBe(verdict));

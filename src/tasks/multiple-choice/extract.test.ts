import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { EXTRACTIONS } from '../../core/task.ts';
import { contract, state } from './contract.ts';
import { extract } from './extract.ts';

const inEachMode = (reply) => EXTRACTIONS.map((mode) => extract(reply, mode));

test.each(readJsonLines('test/fixtures/extraction.jsonl'))('$reply', (row) => {
  expect(inEachMode(row.reply)).toEqual([row.standard, row.lenient, row.reference]);
});

test.each([
  ['Final answer:\n\\[\n\\boxed{\\textbf{(B)}}\n\\]', 'B', 'B'],
  ['Answer: \\(C\\)', 'C', 'C'],
  ['Answer: b.', 'B', 'B'],
  ['Answer: (b) since it is lighter', 'B', 'B'],
  ['Answer: B - the lighter one', 'B', 'B'],
  ['Answer: C₆H₆', null, null],
  ['Answer: C=O stretch', null, null],
  ['Answer: C(CH3)4', null, null],
  ['Answer: D-(+)-glucose', null, null],
  ['Answer: $B = \\mu_0 n I$', null, null],
  ['Answer: A/B', null, null],
  ['Take each option:\n\nA. 2 m is short.\nB. 3 m fits.\nThe answer is B.', null, 'B'],
  ['A) 2 m\nToo short.\nB) 3 m\nThat fits.', null, null],
  ['The right option is:\n\nA) 2 m', 'A', 'A'],
  ['Answer: A) 2 m\nB) is too long.', 'A', 'A'],
  ['Adoption A is rare.', null, null],
  ['The answer is option B. Option C is too large.', 'C', 'B'],
  ['The answer is a mixture.', null, null],
  ['So \\boxed{B = 2}.', null, null],
  ['Some working.\nB) The entropy rises.', null, null],
])('%j is %s, or leniently %s', (reply, standard, lenient) => {
  expect(inEachMode(reply).slice(0, 2)).toEqual([standard, lenient]);
});

test('an echo of the contract is no answer', () => {
  expect(contract.opening).toMatch(/^PROTECTED FINAL OUTPUT CONTRACT:\n/);
  expect(inEachMode(`${contract.opening}\n\n${contract.reminder}`)).toEqual([null, null, null]);
});

test('a reply that keeps the contract is read rightly, whatever comes before', () => {
  const piece = fc.constantFrom(
    'Answer',
    'answer is ',
    'option ',
    ':',
    '\n',
    ' ',
    'A',
    'b',
    '\\boxed{',
    '(',
    '**',
  );
  fc.assert(
    fc.property(fc.array(piece), fc.constantFrom(...'ABCD'), (pieces, letter) => {
      expect(inEachMode(`${pieces.join('')}\n${state(letter)}`).slice(0, 2)).toEqual([letter, letter]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  '\n',
  ': ',
  '\\boxed{',
  'answer ',
  'option is ',
  '(',
  '<think>',
  'answer a.....',
  'option\nA) ',
  'é→',
])('megabytes of %j are read to the end', (filler) => {
  const reply = `Answer${filler.repeat(2e6 / filler.length)}?</think>`;
  expect(inEachMode(`${reply}${reply.slice(0, -8).replaceAll('<think>', '')}\nAnswer: C`)).toEqual([
    'C',
    'C',
    'C',
  ]);
});

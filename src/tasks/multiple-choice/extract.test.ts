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
  ['The answer is option B. Option C is too large.', 'B', 'B'],
  ['The answer is a mixture.', null, null],
  ['So \\boxed{B = 2}.', null, null],
  ['Some working.\nB) The entropy rises.', null, 'B'],
  ['Some working.\nB) would need more heat.\nSo it is hard to say.', null, null],
  ['Answer: A\nWait, the sign flips, so the answer is C.', null, 'C'],
  ['Answer: A\nThe answer is C.', null, null],
  ['Answer: B\nIf the gas were ideal, the answer is C.', 'B', 'B'],
  ['Answer: B\nA tempting answer: C', 'B', 'B'],
  ['Answer: A\nAnswer: B and C', null, null],
  ['Answer: (A) or (D)', null, null],
  ['Answer: B (or maybe C)', null, null],
  ['Answer: A B C D', null, null],
  ['The answer is \\boxed{A, C}', null, null],
  ['Answer: B, A is too small', 'B', 'B'],
  ['Answer: D) A and B', 'D', 'D'],
  ['Answer: C, a noble gas', 'C', 'C'],
  ['Answer: A racemic mixture', null, null],
  ['Answer: Option C', 'C', 'C'],
  ['Option B is correct. Option D is not.', 'B', 'B'],
  ['The best tool is a lens (option B).', 'B', 'B'],
  ['Most use a lens (option B), and some a prism (option C).', null, null],
  ['We can rule out option A.', null, null],
  ['Let us look at option A.', null, null],
  ['It is not option C.', null, null],
  ['The result, 4 m, matches option C.', 'C', 'C'],
  ['Answer: C\n<thinking>Or answer: A?</thinking>', 'C', 'C'],
  ['Maybe answer: A.</thought>Hard to say.', null, null],
  ['analysisMaybe answer: B', null, null],
  ['Answer: D) cannot be determined', 'D', 'D'],
  ['Answer: (A) is not conserved', 'A', 'A'],
  ['Answer: B does not change', 'B', 'B'],
  ['The answer is (B) fails to bind.', null, 'B'],
  ['Answer: C\nAnswer: B is wrong.', 'C', 'C'],
  ['It is not A, so answer: B', 'B', 'B'],
  ['Ruling out A, the answer is B.', null, 'B'],
  ['Because 5 is larger than 3, the answer is B.', null, 'B'],
  ['If g is 10, the answer is B.', null, 'B'],
  ['The answer is C. If the pulley had mass, the answer would be B.', null, 'C'],
  ['The answer is C. Wait, if the pulley has mass, the answer is B.', null, null],
  ['The correct answer is C. Many students think the answer is A.', null, 'C'],
  ['Answer: C\n\nNeglecting drag is a mistake, so the naive answer is B.', 'C', 'C'],
  ['The answer is A. Wait, no. Option B is correct.', 'B', 'B'],
  ['Answer: A\n\nWait, that is wrong. The correct option is B.', 'B', 'B'],
  ['**Answer: B**\n\nAgent 2 wrote "Answer: D", but that is a mistake.', 'B', 'B'],
  ['Answer: B cells (option C)', null, null],
  ['Answer: B cells (option B)', 'B', 'B'],
  ['Analysis—the force is 5 N.\nAnswer: B.', 'B', 'B'],
  ['Analysis-based work gives 5.\nAnswer: B.', 'B', 'B'],
  ['Analysis: it halves.\nAnswer: B', 'B', 'B'],
  ['<|channel|>analysis<|message|>Answer: A<|end|><|channel|>final<|message|>D<|return|>', 'D', 'D'],
])('%j is %s, or leniently %s', (reply, standard, lenient) => {
  expect(inEachMode(reply).slice(0, 2)).toEqual([standard, lenient]);
});

test.each(readJsonLines('test/fixtures/letters.jsonl'))('$kind: $reply', ({ reply, right }) => {
  expect(extract(reply, 'lenient')).toBe(right);
  expect([right, null]).toContain(extract(reply, 'standard'));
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
      for (const ending of ['', '.\nAnswer D is wrong, and option A is too.']) {
        const reply = `${pieces.join('')}\n${state(letter)}${ending}`;
        expect(inEachMode(reply).slice(0, 2)).toEqual([letter, letter]);
      }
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
  '</thought>',
])('megabytes of %j are read to the end', (filler) => {
  const reply = `Answer${filler.repeat(2e6 / filler.length)}?</think>`;
  expect(inEachMode(`${reply}${reply.slice(0, -8).replaceAll('<think>', '')}\nAnswer: C`)).toEqual([
    'C',
    'C',
    'C',
  ]);
});

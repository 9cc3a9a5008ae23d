import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractAsReference, extractBoxed, readGold } from './boxes.ts';

test.each([
  ['\\boxed{6}\n\\boxed{ 8 }', '8'],
  ['\\boxed {9}', '9'],
  ['\\fbox{9}', '9'],
  ['It is $\\boxed 9$.', '9'],
  ['\\boxed 2 + x', null],
  ['\\boxed{4}, written with the \\boxed command', '4'],
  ['\\\\boxed{9}', '9'],
  ['\\boxed{\\boxed{11}}', '11'],
  ['\\boxed{2 + \\boxed{3}}', '2 + 3'],
  ['\\boxed{\\left\\{ 1 \\right.}', '\\left\\{ 1 \\right.'],
  ['\\boxed{6}\nSo it is \\boxed{\\frac{1}{', '6'],
  ['\\boxed{1 and then \\boxed{2}', '2'],
  ['\\boxed{6} \\boxed{} \\boxed{...} \\boxed{\\ldots} \\boxed{\\text{your answer}} \\boxed{<answer>}', '6'],
  ['\\boxed{answer}', null],
  ['The answer is 4.', null],
  ['The roots are $\\boxed{5}$ and $\\boxed{-3}$.', '5, -3'],
  ['\\(x = \\boxed{1}\\), \\(x = \\boxed{2}\\), and \\(x = \\boxed{3}\\)', '1, 2, 3'],
  ['\\[\n\\boxed{3}\n\\] or perhaps \\(\\boxed{5}\\)', '3 \\text{ or } 5'],
  ['\\boxed{3} or \\boxed{3}', '3'],
  ['The side is \\boxed{3}, and so the area is \\boxed{9}.', '9'],
])('%j holds %j', (reply, answer) => expect(extractBoxed(reply, 'standard')).toBe(answer));

test.each([
  ['So the answer is 42.', '42'],
  ['**Answer:** $\\frac{1}{2}$\nTERMINATE', '\\frac{1}{2}'],
  ['The final answer is:\n\\[\n2.5\n\\]', '2.5'],
  ['The answer is **7**, because 3 times 7 is 21.', '7'],
  ['The answer is 3 or 5.', '3 or 5'],
  ['\\boxed{6}\nThe answer is 7.', '6'],
  ['The answer is 3.\nNo, that gives 4.', null],
  ['The answer is \\boxed{1', null],
  ['The answer is', null],
  ['It could be 4.', null],
])('leniently, %j holds %j', (reply, answer) => expect(extractBoxed(reply, 'lenient')).toBe(answer));

test.each([
  ['\\boxed{ 9 }', ' 9 '],
  ['\\boxed{}', ''],
  ['\\boxed {9} \\fbox{9}', null],
  ['\\boxed{6} \\boxed{\\frac{1}{', null],
  ['\\boxed{\\{1}', null],
])('the reference reads %j as %j', (reply, answer) => expect(extractAsReference(reply)).toBe(answer));

test('the gold is the last box alone', () => {
  expect(readGold('We get $\\boxed{5}$ and $\\boxed{-3}.$')).toBe('-3');
  expect(readGold('No box.')).toBeNull();
});

test('whatever comes before it, a box on the last line is the answer', () => {
  const before = fc
    .array(fc.constantFrom('\\boxed{', '{', '}', '\\', '1', ' or '))
    .map((all) => all.join(''));
  const isRead = (text, n) => extractBoxed(`${text}\nSo \\boxed{${n}}`, 'standard') === String(n);
  fc.assert(fc.property(before, fc.integer(), isRead), { seed: 1 });
});

// A reader that went over the text again for each piece would not end.
test.each([
  ['\\boxed{', null, false],
  ['\\boxed{1}, ', '1', true],
  ['\\boxed ', null, true],
  ['\\', null, false],
  [' ', null, false],
  ['answer is ', null, true],
])('a megabyte of %j is read, bare and in a box', (piece, bare, fillsBox) => {
  const reply = piece.repeat(1e6 / piece.length);
  expect(extractBoxed(reply, 'lenient')).toBe(bare);
  expect(extractBoxed(`\\boxed{${reply}${'}'.repeat(150_000)}`, 'lenient') !== null).toBe(fillsBox);
});

test.for([
  ['So, the solution to $3x = 21$ is $x = 7$.', 'x = 7'],
  ['So, the dot product is 32.', '32'],
  ['The next term is 3', null],
  ['The shape is a square.', null],
])('only lenient reads the closing value of %j', ([reply, answer]) => {
  expect([extractBoxed(reply, 'standard'), extractBoxed(reply, 'lenient')]).toEqual([null, answer]);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { SHUFFLES } from '../../core/task.ts';
import { LETTERS } from './letters.ts';
import { pose } from './pose.ts';

const question = { id: 'q', domain: 'Physics', text: 'Which?', choices: ['0', '1', '2', '3'], answer: 'A' };
const posed = (changes, shuffle, shuffleSeed = 0, repeat = 0) =>
  pose({ ...question, ...changes }, { shuffle, shuffleSeed, repeat });
const numbered = (count) => Array.from({ length: count }, (_, position) => String(position));

test('the prompt is the question, a blank line and four lettered options', () => {
  expect(posed({ answer: 'C' }, 'none', 5, 2)).toEqual({
    prompt: 'Which?\n\nA) 0\nB) 1\nC) 2\nD) 3',
    choices: question.choices,
    gold: 'C',
  });
});

test.each(readJsonLines('test/fixtures/python-shuffle.jsonl'))('python order of $id, seed $seed', (row) => {
  const expected = { choices: row.order.map(String), gold: row.correct_letter };
  expect(posed({ id: row.id }, 'python', row.seed)).toMatchObject(expected);
  expect(posed({ id: row.id, choices: ['1', '2', '0', '3'], answer: 'C' }, 'python', row.seed)).toMatchObject(
    expected,
  );
});

test('python order of ten options', () => {
  expect(posed({ choices: numbered(10) }, 'python').choices.join('')).toBe('7695413280');
});

test('each option has a lettered line', () => {
  expect(posed({ choices: ['yes', 'no'] }, 'none').prompt).toBe('Which?\n\nA) yes\nB) no');
  expect(posed({ choices: numbered(26) }, 'none').prompt).toMatch(/\nY\) 24\nZ\) 25$/);
});

test('gold follows the right option', () => {
  const counts = fc.integer({ min: 2, max: 26 });
  const inputs = [fc.string(), fc.constantFrom(...SHUFFLES), fc.integer(), fc.nat(30), counts, fc.nat()];
  fc.assert(
    fc.property(...inputs, (id, shuffle, seed, repeat, count, draw) => {
      const right = draw % count;
      const { choices, gold } = posed(
        { id, choices: numbered(count), answer: LETTERS[right] },
        shuffle,
        seed,
        repeat,
      );
      expect(choices[LETTERS.indexOf(gold)]).toBe(String(right));
      expect(choices.toSorted((a, b) => a - b)).toEqual(numbered(count));
    }),
    { seed: 1 },
  );
});

test('gold is tracked by position, not by text', () => {
  for (let seed = 0; seed < 10; seed++) {
    expect(posed({ choices: ['x', 'x', 'x', 'x'] }, 'seedrandom', seed).gold).toBe(
      posed({}, 'seedrandom', seed).gold,
    );
  }
});

test.each([
  [2, 2],
  [3, 6],
  [4, 24],
  [5, 100],
  [26, 100],
])('%i options get %i orders before any comes again', (count, repeats) => {
  for (const shuffle of ['seedrandom', 'python']) {
    const promptOf = (_, repeat) => posed({ choices: numbered(count) }, shuffle, 0, repeat).prompt;
    expect(new Set(Array.from({ length: repeats }, promptOf)).size).toBe(repeats);
  }
});

test('the orders start over once all are used', () => {
  const yesOrNo = (repeat) => posed({ choices: ['yes', 'no'] }, 'seedrandom', 0, repeat);
  expect([98, 99].map(yesOrNo)).toEqual([0, 1].map(yesOrNo));
});

test('the default order never changes, since stored runs depend on it', () => {
  expect(
    [0, 1, 2].map((repeat) => posed({}, 'seedrandom', 0, repeat).choices.join('')),
  ).toMatchInlineSnapshot(`
    [
      "2103",
      "0321",
      "1023",
    ]
  `);
});

test('gold lands evenly on the four letters', () => {
  const golds = Array.from({ length: 4000 }, (_, n) => posed({ id: `q${n}` }, 'seedrandom').gold);
  for (const letter of 'ABCD') {
    expect(Math.abs(golds.filter((gold) => gold === letter).length - 1000)).toBeLessThan(100);
  }
});

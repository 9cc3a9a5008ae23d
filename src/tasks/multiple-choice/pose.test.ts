import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { SHUFFLES } from '../../core/task.ts';
import { pose } from './pose.ts';

const question = { id: 'q', domain: 'Physics', text: 'Which?', choices: ['0', '1', '2', '3'], answer: 'A' };
const posed = (changes, shuffle, shuffleSeed = 0, repeat = 0) =>
  pose({ ...question, ...changes }, { shuffle, shuffleSeed, repeat });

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

test('gold follows the right option', () => {
  const inputs = [fc.string(), fc.constantFrom(...SHUFFLES), fc.integer(), fc.nat(30), fc.nat(3)];
  fc.assert(
    fc.property(...inputs, (id, shuffle, seed, repeat, right) => {
      const { choices, gold } = posed({ id, answer: 'ABCD'[right] }, shuffle, seed, repeat);
      expect(choices['ABCD'.indexOf(gold)]).toBe(String(right));
      expect(choices.toSorted()).toEqual(question.choices);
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

test.each(['seedrandom', 'python'])('%s gives 24 repeats 24 orders', (shuffle) => {
  const prompts = Array.from({ length: 24 }, (_, repeat) => posed({}, shuffle, 0, repeat).prompt);
  expect(new Set(prompts).size).toBe(24);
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

import { expect, test } from 'vitest';
import { createRandom } from '../../../util/random.ts';
import { times } from '../../sampling.ts';
import { compareRollouts, computeReward, findMisaligned, readVerdict } from './reward.ts';

test('the reward weighs the role, its successor and the team', () => {
  expect(computeReward([{ local: 1, next: 0.5, global: 0 }])).toBe(0.1);
  expect(
    computeReward([
      { local: 1, next: 0, global: 1 },
      { local: 1, global: 1 },
    ]),
  ).toBe(0.1);
  expect(computeReward([{ local: 1, global: 0 }])).toBe(0.2);
  expect(computeReward([{ global: 1 }, { global: 0.5 }])).toBe(0.25);
});

test('misaligned rows are local wins that did harm, the worst first', () => {
  const outcomes = [
    { row: 'team', local: 1, next: 1, global: 0 },
    { row: 'harmless', local: 1, next: 0.5, global: 0.5 },
    { row: 'successor', local: 1, next: 0, global: 1 },
    { row: 'lost anyway', local: 0, next: 0, global: 0 },
    { row: 'both', local: 1, next: 0, global: 0 },
  ];
  expect(findMisaligned(outcomes)).toEqual(['both', 'successor', 'team']);
});

test('a judge that always picks the first output gives no reward', async () => {
  const runs = (content) =>
    times(10, () => ({
      row: { question: '?' },
      score: 1,
      turns: [{ role: 'critic', messages: [{ role: 'assistant', content }] }],
    }));
  const search = { team: { task: 'gpqa' }, random: createRandom, askVerdict: async () => 'A' };
  const outcomes = await compareRollouts(search, {
    child: runs('new'),
    parent: runs('old'),
    role: 'critic',
    step: '0',
  });
  expect(
    outcomes
      .map(({ local }) => local)
      .sort()
      .join(''),
  ).toBe('0000011111');
  expect(computeReward(outcomes)).toBe(0);
});

test.each([
  ['**B**', 'B'],
  ['Both are close.\nVerdict: a.', 'A'],
  ['B\nIt checks the units.', 'B'],
  ['Output A is better.', 'A'],
  ['**Output B** is clearly stronger than output A.', 'B'],
  ['I prefer output_B, for its units.', 'B'],
  ['TIE', 'TIE'],
  ["It's a tie.", 'TIE'],
  ['A is better on units, but B is better on facts.', undefined],
  ['Output A is not better.', undefined],
  ['Neither A nor B is better.', undefined],
  ['A is better at style but B is correct. Verdict: B', 'B'],
  ['It is not clear that Output A is better; TIE.', 'TIE'],
  ['I do not think A is better.', undefined],
  ['Output A does more harm than B.', undefined],
  ['A hard call.', undefined],
])('the verdict %j is %s', (reply, verdict) => expect(readVerdict(reply)).toBe(verdict));

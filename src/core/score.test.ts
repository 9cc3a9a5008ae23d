import { expect, test } from 'vitest';
import { scoreAnswer, scoreNothing } from './score.ts';

const scorers = {
  close: ({ output, expected }) => Math.abs(output - expected) < 0.5,
  short: ({ output }) => 1 / output.length,
};

const EXACT = { scorers: { correct: ({ output, expected }) => output === expected }, passScore: 1 };

test.for([
  [{}, { output: 'B', expected: 'B' }, 'correct', { correct: 1 }],
  [{}, { output: 'b', expected: 'B' }, 'wrong', { correct: 0 }],
  [{ scorers }, { output: '3.14', expected: '3' }, 'correct', { close: 1, short: 0.25 }],
  [{ scorers }, { output: '4', expected: '3' }, 'wrong', { close: 0, short: 1 }],
  [{ scorers: { near: () => 0.1 + 0.7 }, passScore: 0.8 }, {}, 'correct', { near: 0.1 + 0.7 }],
])('the first scorer decides (%#)', async ([task, given, status, scores]) => {
  expect(await scoreAnswer({ ...EXACT, ...task }, given)).toEqual({ status, scores, explanations: {} });
});

test('no answer scores 0', () => {
  expect(scoreNothing(EXACT, 'unextracted')).toMatchObject({ status: 'unextracted', scores: { correct: 0 } });
  expect(scoreNothing({ scorers }, 'truncated').scores).toEqual({ close: 0, short: 0 });
});

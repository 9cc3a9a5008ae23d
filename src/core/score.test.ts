import { expect, test } from 'vitest';
import { scoreAnswer } from './score.ts';

const scorers = {
  close: ({ output, expected }) => Math.abs(output - expected) < 0.5,
  short: ({ output }) => 1 / output.length,
};

test.for([
  [{}, { answer: 'B', expected: 'B', cut: true }, 'correct', { correct: 1 }],
  [{}, { answer: 'b', expected: 'B', cut: false }, 'wrong', { correct: 0 }],
  [{}, { answer: null, expected: 'B', cut: false }, 'unextracted', { correct: 0 }],
  [{ scorers }, { answer: '3.14', expected: '3', cut: false }, 'correct', { close: 1, short: 0.25 }],
  [{ scorers }, { answer: '4', expected: '3', cut: false }, 'wrong', { close: 0, short: 1 }],
  [{ scorers }, { answer: null, expected: '0', cut: true }, 'truncated', { close: 0, short: 0 }],
])('the first scorer decides, and no answer scores 0 (%#)', ([task, given, status, scores]) => {
  expect(scoreAnswer(task, given)).toEqual({ status, scores });
});

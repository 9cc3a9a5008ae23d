import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findWinner } from './vote.ts';

test('the winner is the earliest member whose answer no other outnumbers', () => {
  const property = fc.property(
    fc.array(fc.constantFrom('A', 'B', 'C', null), { maxLength: 10 }),
    (answers) => {
      const support = answers.map((answer) =>
        answer ? answers.filter((other) => other === answer).length : 0,
      );
      const expected = support.some(Boolean) ? support.indexOf(Math.max(...support)) : null;
      expect(findWinner('vote', answers)).toBe(expected);
      expect(findWinner('first', answers) ?? -1).toBe(answers.findIndex(Boolean));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

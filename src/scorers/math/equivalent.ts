import { areSame } from './answer.ts';
import { LIMITS } from './limits.ts';
import { compact, normalize } from './normalize.ts';
import { readAnswer } from './read.ts';

/**
 * Whether two answers, in LaTeX or plain text, have the same value. The order of the two does not matter. It never
 * throws, its work is bounded, and in doubt it says no.
 */
export function areEquivalent(answer: string, expected: string): boolean {
  if (Math.max(answer.length, expected.length) > LIMITS.length) {
    const text = answer.trim();
    return text !== '' && text === expected.trim();
  }
  const [left, right] = [normalize(answer), normalize(expected)];
  if (!left || !right) return false;
  if (compact(left) === compact(right)) return true;
  try {
    const [a, b] = [readAnswer(left), readAnswer(right)];
    // Items are paired greedily, which could otherwise make the order of the two matter.
    return areSame(a, b) && areSame(b, a);
  } catch {
    return false;
  }
}

import type { Scorer } from '../core/score.ts';
import { checkFilled, listAccepted } from './expected.ts';
import { extractBoxed } from './math/boxes.ts';
import { builtInSettings } from './versions.ts';

async function same(a: string, b: string): Promise<boolean> {
  const { areEquivalent } = await import('./math/equivalent.ts');
  return areEquivalent(extractBoxed(a, 'standard') ?? a, extractBoxed(b, 'standard') ?? b);
}

/**
 * Right when the answer, or its last `\boxed{}`, has the expected one's value in LaTeX or plain text: `0.5` is
 * `\frac{1}{2}`, and `(x+1)^2` is `x^2+2x+1`. A rounded decimal is wrong.
 *
 * @example
 * defineTask({ name: 'algebra', data: 'algebra.jsonl', scorers: { correct: mathEquivalent() } });
 */
export function mathEquivalent(): Scorer {
  const scorer: Scorer = async ({ output, expected }) => {
    const matches = await Promise.all(listAccepted(expected).map((accepted) => same(output, accepted)));
    return matches.includes(true);
  };
  return Object.assign(scorer, {
    same,
    needsExpected: true,
    checkExpected: checkFilled,
    settings: builtInSettings('mathEquivalent'),
  });
}

import { z } from 'zod';
import type { Scorer } from '../core/score.ts';
import { checkShape } from '../util/check-shape.ts';
import { TaskError } from '../util/errors.ts';
import { checkFilled, listAccepted } from './expected.ts';
import { readNumbers } from './read-numbers.ts';
import { builtInSettings } from './versions.ts';

const NO_NUMBER = 'The expected answer is not one number.';

/** The accepted answers that are one number each. A list may hold others, such as `five` beside `5`. */
function listTargets(expected: unknown): (number | bigint)[] {
  return listAccepted(expected)
    .map(readNumbers)
    .flatMap((numbers) => (numbers.length === 1 ? numbers : []));
}

function checkExpected(expected: unknown): string | undefined {
  return checkFilled(expected) ?? (listTargets(expected).length > 0 ? undefined : NO_NUMBER);
}

function isWithin(a: number | bigint, b: number | bigint, tolerance: number): boolean {
  if (typeof a === 'bigint' && typeof b === 'bigint') return (a > b ? a - b : b - a) <= tolerance;
  // The margin forgives the rounding that puts 1.1 further than 0.1 from 1.
  const margin = tolerance && Number.EPSILON * 2 * Math.max(Math.abs(Number(b)), tolerance);
  return Math.abs(Number(a) - Number(b)) <= tolerance + margin;
}

const optionsSchema = z.strictObject({
  tolerance: z.number({ error: 'a number from 0 up' }).min(0).optional(),
});

/**
 * Right when the answer's number is within `tolerance` (absolute, default 0) of the expected one. It reads the last
 * box or answer line, or else the whole answer, and passes over words and units. Several different numbers are wrong.
 *
 * @example
 * defineTask({ name: 'totals', data: 'totals.csv', scorers: { correct: numeric({ tolerance: 0.01 }) } });
 */
export function numeric(options: { tolerance?: number } = {}): Scorer {
  checkShape('numeric', optionsSchema, options);
  const { tolerance = 0 } = options;
  const scorer: Scorer = ({ output, expected }) => {
    const targets = listTargets(expected);
    if (targets.length === 0) throw new TaskError(NO_NUMBER);
    const [found, ...others] = readNumbers(output);
    if (found === undefined) return { score: 0, explanation: 'The answer holds no plain number.' };
    if (others.length > 0) return { score: 0, explanation: 'The answer holds several numbers.' };
    return targets.some((target) => isWithin(found, target, tolerance));
  };
  function same(a: string, b: string): boolean {
    const [one, other] = [readNumbers(a), readNumbers(b)];
    return one.length === 1 && other.length === 1 && one[0] === other[0];
  }
  return Object.assign(scorer, {
    same,
    needsExpected: true,
    checkExpected,
    settings: builtInSettings('numeric', { tolerance }),
  });
}

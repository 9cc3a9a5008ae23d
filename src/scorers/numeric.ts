import { z } from 'zod';
import type { Scorer } from '../core/score.ts';
import { checkShape } from '../util/check-shape.ts';
import { TaskError } from '../util/errors.ts';
import { listAccepted } from './expected.ts';

const { raw } = String;

const SCALES: Record<string, number> = {
  k: 3,
  thousand: 3,
  m: 6,
  million: 6,
  b: 9,
  bn: 9,
  billion: 9,
  trillion: 12,
};

/** `1,234.5`, `1 234`, `1'234` and India's `1,23,456`. */
const GROUPED = raw`[1-9]\d{0,2}(?:(?:,\d{3}){1,20}|(?:,\d\d){1,20},\d{3}|(?:[ \u00a0\u2009\u202f'’_]\d{3}){1,20})(?!\d)`;
/** `1.234,5` and `1.234.567`. `1.234` alone is a decimal. */
const DOTTED = raw`[1-9]\d{0,2}(?:(?:\.\d{3}){1,20},\d+|(?:\.\d{3}){2,20})(?!\d)`;

const SIGN = raw`[-−–][$€£¥]?|\b(?:[Mm]inus|[Nn]egative) `;
/** A small m is a metre, and a capital M or B is a scale only in a sum of money. */
const SCALE = raw`[kK]|bn|(?<=[$€£¥][\d.,]{1,20})[MmB]| (?:[Tt]housand|[MmBb]illion|[Tt]rillion)`;

/** Digits that are part of a name or a unit, as in `H2O` and `m^2`, start no number. Those after a currency do. */
const NUMBER = new RegExp(
  raw`(?:(?<![\p{sc=Latin}\d.^]|\^[{(-]|\^[{(]-)|(?<=\b(?:USD|EUR|GBP|INR|CHF|Rs\.)))(?<sign>${SIGN})?(?:(?<dotted>${DOTTED})|(?<plain>(?:${GROUPED}|\d+)(?:\.\d+)?|\.\d+))` +
    raw`(?:[eE](?<e>[-+]?\d{1,3})| ?(?:[x×*]|\\times) ?10\^[{(]?(?<power>[-−]?\d{1,3})|/(?<divisor>\d+(?:\.\d+)?)|(?<scale>${SCALE})\b)?`,
  'gu',
);

/** A power, a root or a multiple of pi, whose digits are not its value. */
const FORMULA = /(?<![x×*] ?1|times ?1)\d ?(?:\^(?!\{?\\circ)|[²³¼-¾⅐-⅞π]|\\pi\b)|√|sqrt/;

function toValue(parts: Record<string, string | undefined>): number | bigint {
  const { sign, dotted, plain = '', e, power, divisor, scale = '' } = parts;
  const unsigned = dotted?.replaceAll('.', '').replace(',', '.') ?? plain.replace(/[^\d.]/g, '');
  const digits = (sign ? '-' : '') + unsigned;
  const exponent = e ?? power?.replace('−', '-') ?? SCALES[scale.trim().toLowerCase()] ?? 0;
  const value = Number(`${digits}e${exponent}`) / Number(divisor ?? 1);
  const losesDigits = !Number.isSafeInteger(value) && /^\d{16,300}$/.test(unsigned) && !exponent && !divisor;
  return losesDigits ? BigInt(digits) : value;
}

/** The different numbers that a text holds. None, if it holds a formula. */
function readNumbers(text: string): (number | bigint)[] {
  if (FORMULA.test(text)) return [];
  const plain = text.replace(/\{,\}|,\\!/g, ',').replace(/\\[dt]?frac\{(\d+)\}\{(\d+)\}/g, '$1/$2');
  return [...new Set(Array.from(plain.matchAll(NUMBER), ({ groups = {} }) => toValue(groups)))];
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
 * Right when the answer's number is within `tolerance` (absolute, default 0) of the expected one. It reads thousands
 * separators, and passes over words and units. An answer with several different numbers is wrong.
 *
 * @example
 * defineTask({ name: 'totals', data: 'totals.csv', scorers: { correct: numeric({ tolerance: 0.01 }) } });
 */
export function numeric(options: { tolerance?: number } = {}): Scorer {
  checkShape('numeric', optionsSchema, options);
  const { tolerance = 0 } = options;
  const scorer: Scorer = ({ output, expected }) => {
    const targets = listAccepted(expected, 'numeric').map((accepted) => {
      const [target, ...more] = readNumbers(accepted);
      if (target !== undefined && more.length === 0) return target;
      throw new TaskError('The expected answer is not one number, which numeric() needs.');
    });
    const [found, ...others] = readNumbers(output);
    if (found === undefined) return { score: 0, explanation: 'The answer holds no plain number.' };
    if (others.length > 0) return { score: 0, explanation: 'The answer holds several numbers.' };
    return targets.some((target) => isWithin(found, target, tolerance));
  };
  function same(a: string, b: string): boolean {
    const [one, other] = [readNumbers(a), readNumbers(b)];
    return one.length === 1 && other.length === 1 && one[0] === other[0];
  }
  return Object.assign(scorer, { same, needsExpected: true, settings: { kind: 'numeric', tolerance } });
}

import { z } from 'zod';
import type { Scorer } from '../core/score.ts';
import { checkShape } from '../util/check-shape.ts';
import { hashJson } from '../util/hash.ts';
import { parseWithNumbersAsText } from '../util/json-numbers.ts';
import { withoutFence } from '../util/text.ts';
import { checkFilled, listAccepted } from './expected.ts';
import { normalizeText } from './normalize.ts';
import { compareWords } from './short-answer.ts';
import { builtInSettings } from './versions.ts';
import { findWords, holdsPhrase } from './words.ts';

interface TextOptions {
  /** Default: `false`. */
  caseSensitive?: boolean;
}

const optionsSchema = z.strictObject({ caseSensitive: z.boolean({ error: 'true or false' }).optional() });

const ARTICLES = new Set(['a', 'an', 'the']);

/** Normalized, without a closing full stop, and in small letters unless case counts. */
function foldText(text: string, caseSensitive = false): string {
  const plain = normalizeText(text).replace(/(?<=[^.])[.。]$/, '');
  return caseSensitive ? plain : plain.toLowerCase();
}

/**
 * Right when the answer is the expected one, apart from case, spacing, Markdown, typography and a closing full stop. A
 * list accepts any of its items. An object is compared as JSON.
 *
 * @example
 * defineTask({ name: 'capitals', data: 'capitals.csv', scorers: { correct: exact() } });
 */
export function exact(options: TextOptions = {}): Scorer {
  checkShape('exact', optionsSchema, options);
  const { caseSensitive = false } = options;
  function same(a: string, b: string): boolean {
    const [one, other] = [a, b].map((text) => {
      // A long integer stays text, since as a number it would lose digits.
      const value = parseWithNumbersAsText(withoutFence(text), (number) => /^-?\d{16,}$/.test(number));
      return value instanceof Object ? hashJson(value) : foldText(text, caseSensitive).replaceAll('\n', ' ');
    });
    return one === other;
  }
  // A list may also be the answer itself, so an empty one is an answer too.
  const withWholeList = (expected: unknown): unknown =>
    Array.isArray(expected) ? [expected, ...expected] : expected;
  const scorer: Scorer = ({ output, expected }) =>
    listAccepted(withWholeList(expected)).some((accepted) => same(output, accepted));
  const checkExpected = (expected: unknown): string | undefined =>
    Array.isArray(expected) && expected.length === 0 ? undefined : checkFilled(expected);
  return Object.assign(scorer, {
    same,
    needsExpected: true,
    checkExpected,
    settings: builtInSettings('exact', { caseSensitive }),
  });
}

/**
 * Right when the answer holds the expected text as whole words, apart from what `exact` ignores: `30 days` is not in
 * `130 days`, nor `refundable` in `non-refundable`. A list accepts any of its items.
 *
 * @example
 * defineTask({ name: 'support', data: 'support.csv', scorers: { correct: includes() } });
 */
export function includes(options: TextOptions = {}): Scorer {
  checkShape('includes', optionsSchema, options);
  const { caseSensitive = false } = options;
  const scorer: Scorer = ({ output, expected }) => {
    const text = foldText(output, caseSensitive);
    return listAccepted(expected).some((accepted) => holdsPhrase(text, foldText(accepted, caseSensitive)));
  };
  return Object.assign(scorer, {
    needsExpected: true,
    checkExpected: checkFilled,
    settings: builtInSettings('includes', { caseSensitive }),
  });
}

/** Drops the marks that only spell a word, so that `Wi-Fi` is `WiFi`, `U.S.` is `US` and `1,500` is `1500`. */
function withoutSpellingMarks(word: string): string {
  return word.replace(/['$_]|(?<=\p{L})[-.](?=.)|(?<=.)-(?=\p{L})|[, ](?=\d{3}(?!\d))/gu, '');
}

/** The words that F1 counts. A closing article stays, as in `vitamin A`. A text without words counts as one. */
function listCountedWords(text: string): string[] {
  const folded = foldText(text);
  const words = Array.from(findWords(folded), ({ word }) => withoutSpellingMarks(word));
  if (words.length === 0) return [folded];
  return words.filter((word, index) => !ARTICLES.has(word) || index === words.length - 1);
}

/**
 * The F1 of the words that the answer and the expected one share, from 0 to 1. Case, punctuation and articles do not
 * count, and a number's sign and decimal point do. A list gives its best item's.
 *
 * @example
 * defineTask({ name: 'facts', data: 'facts.jsonl', scorers: { correct: exact(), f1: tokenF1() } });
 */
export function tokenF1(): Scorer {
  const scorer: Scorer = ({ output, expected }) => {
    const given = listCountedWords(output);
    return Math.max(...listAccepted(expected).map((text) => compareWords(given, listCountedWords(text)).f1));
  };
  const same = (a: string, b: string): boolean =>
    listCountedWords(a).join(' ') === listCountedWords(b).join(' ');
  return Object.assign(scorer, {
    same,
    needsExpected: true,
    checkExpected: checkFilled,
    settings: builtInSettings('tokenF1'),
  });
}

import type { Scorer } from '../core/score.ts';
import { parseJson } from '../util/files.ts';
import { hashJson } from '../util/hash.ts';
import { listAccepted } from './expected.ts';
import { compareTokens, normalizeAnswer } from './short-answer.ts';

interface TextOptions {
  /** Default: `false`. */
  caseSensitive?: boolean;
}

function foldText(text: string, caseSensitive: boolean): string {
  const spaced = text.normalize().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, ' ').trim();
  return caseSensitive ? spaced : spaced.toLowerCase();
}

/**
 * Right when the answer is the expected one, apart from case, spacing and a closing full stop. A list accepts any of
 * its items. An object is compared as JSON.
 *
 * @example
 * defineTask({ name: 'capitals', data: 'capitals.csv', scorers: { correct: exact() } });
 */
export function exact({ caseSensitive = false }: TextOptions = {}): Scorer {
  function same(a: string, b: string): boolean {
    const [one, other] = [a, b].map((text) => {
      // A long integer would lose digits.
      const value = parseJson(text.replace(/(?<=[:[,]\s*)-?\d{16,}(?=\s*[,\]}])/g, '"$&"'));
      return value instanceof Object
        ? hashJson(value)
        : foldText(text, caseSensitive).replace(/(?<=[^.])[.。]$/, '');
    });
    return one === other;
  }
  const scorer: Scorer = ({ output, expected }) =>
    (Array.isArray(expected) && same(output, JSON.stringify(expected))) ||
    listAccepted(expected, 'exact').some((accepted) => same(output, accepted));
  return Object.assign(scorer, { same, needsExpected: true, settings: { kind: 'exact', caseSensitive } });
}

/** Scripts that put no space between words have no word to cut into. */
const WORD = String.raw`[\p{L}\p{N}](?<![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}])`;
const INSIDE_WORD = new RegExp(
  String.raw`(?<=${WORD})(?=${WORD})|(?<=\d)(?=[.,/]\d)|(?<=\d[.,/]|(?:^|[\s(])[-−])(?=\d)`,
  'uy',
);

function holdsPhrase(text: string, phrase: string): boolean {
  function cutsWord(index: number): boolean {
    INSIDE_WORD.lastIndex = index;
    return INSIDE_WORD.test(text);
  }
  for (let start = text.indexOf(phrase); start !== -1; start = text.indexOf(phrase, start + 1)) {
    if (!cutsWord(start) && !cutsWord(start + phrase.length)) return true;
  }
  return false;
}

/**
 * Right when the answer holds the expected text as whole words, apart from case and spacing: `30 days` is not in
 * `130 days`. A list accepts any of its items.
 *
 * @example
 * defineTask({ name: 'support', data: 'support.csv', scorers: { correct: includes() } });
 */
export function includes({ caseSensitive = false }: TextOptions = {}): Scorer {
  const scorer: Scorer = ({ output, expected }) =>
    listAccepted(expected, 'includes').some((accepted) =>
      holdsPhrase(foldText(output, caseSensitive), foldText(accepted, caseSensitive)),
    );
  return Object.assign(scorer, { needsExpected: true, settings: { kind: 'includes', caseSensitive } });
}

/**
 * The F1 of the words that the answer and the expected one share, from 0 to 1, as HotpotQA scores it. A list gives its
 * best item's.
 *
 * @example
 * defineTask({ name: 'facts', data: 'facts.jsonl', scorers: { correct: exact(), f1: tokenF1() } });
 */
export function tokenF1(): Scorer {
  const scorer: Scorer = ({ output, expected }) =>
    Math.max(...listAccepted(expected, 'tokenF1').map((accepted) => compareTokens(output, accepted).f1));
  const same = (a: string, b: string): boolean => normalizeAnswer(a) === normalizeAnswer(b);
  return Object.assign(scorer, { same, needsExpected: true, settings: { kind: 'tokenF1' } });
}

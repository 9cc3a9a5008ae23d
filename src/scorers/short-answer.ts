// Exact match and F1 as HotpotQA's official script computes them, so that scores compare with published ones.

const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/g;
/** JavaScript's `\b` knows only ASCII, so it would find an article in "añasco". Python's does not. */
const ARTICLE = /(?<![\p{L}\p{N}])(?:a|an|the)(?![\p{L}\p{N}])/gu;
/** What Python splits on. Unlike `\s`, it has five more control characters and no byte order mark. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as whitespace.
const WHITESPACE = /[\p{White_Space}\x1c-\x1f]/u;
/** These are right or wrong as a whole: "no" earns nothing against "No Doubt". */
const YES_OR_NO = new Set(['yes', 'no', 'noanswer']);

export interface TokenOverlap {
  f1: number;
  precision: number;
  recall: number;
}

function tokenize(text: string): string[] {
  const bare = text.toLowerCase().replace(ASCII_PUNCTUATION, '').replace(ARTICLE, ' ');
  return bare.split(WHITESPACE).filter((token) => token !== '');
}

/** Lower case, without ASCII punctuation, articles or extra spaces. Two answers match exactly when this is equal. */
export function normalizeAnswer(text: string): string {
  return tokenize(text).join(' ');
}

function countShared(given: string[], wanted: string[]): number {
  const unmatched = new Map<string, number>();
  for (const token of wanted) unmatched.set(token, (unmatched.get(token) ?? 0) + 1);
  let shared = 0;
  for (const token of given) {
    const left = unmatched.get(token);
    if (!left) continue;
    unmatched.set(token, left - 1);
    shared++;
  }
  return shared;
}

/** How far two lists of words overlap. A repeated word counts as often as both have it. */
export function compareWords(given: string[], wanted: string[]): TokenOverlap {
  const [givenText, wantedText] = [given.join(' '), wanted.join(' ')];
  const isWrongYesOrNo = givenText !== wantedText && (YES_OR_NO.has(givenText) || YES_OR_NO.has(wantedText));
  const shared = isWrongYesOrNo ? 0 : countShared(given, wanted);
  if (shared === 0) return { f1: 0, precision: 0, recall: 0 };
  const precision = shared / given.length;
  const recall = shared / wanted.length;
  return { f1: (2 * precision * recall) / (precision + recall), precision, recall };
}

/** How far two texts overlap, in the official script's words. */
export function compareTokens(answer: string, expected: string): TokenOverlap {
  return compareWords(tokenize(answer), tokenize(expected));
}

import type { Extraction } from '../../core/task.ts';
import { afterThinking, withoutThinking } from '../../core/text.ts';

const { raw } = String;

// Every pattern reads text whose runs of white space are down to one character, and repeats
// nothing without a bound. That keeps the time linear and the stack small.

/** Either case, spelled out: a flag would blur the capital and small letters that follow. */
function word(text: string): string {
  const letters = text.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  return raw`(?<![\p{sc=Latin}\d])(?:${letters})(?![\p{sc=Latin}\d])`;
}

const WRAPPER = raw`\\(?:boxed|text(?:bf|rm)?|math(?:bf|rm)) ?\{`;
const DECORATION = raw`(?:[\s:：$[(（]|\\[[(]|${WRAPPER}){0,40}`;
const CLOSING = raw`[ .,;:!?。)）\]}$\\"'”’]{0,40}$`;
/** What makes a letter the start of something else: Don't, C2H4, D-glucose, C=O, B^2, C(CH3)3, D.C., `$B = 2$`. */
const CONTINUES = raw`[\p{sc=Latin}\p{sc=Greek}\p{N}\p{M}=≡^{+⁺⁻]|[-‐‑–/]\S|\([A-Z]|\.[A-Z]\.|(?<=[$\{] ?.) (?:[=+]|\\(?:times|cdot|approx|propto))`;
/** An A that heads a list of the options, as in "Take each option:\nA) ...\nB) ...", is not a pick. */
const LIST = raw`(?<=^\(?)A[.):] (?:[^\n]{0,2000}\n){1,4}\(?B[.):] `;
const LETTER = raw`(?!${LIST})([A-D](?!${CONTINUES})|(?<=[[(（{])[a-d](?=[\])）}])|[a-d](?=${CLOSING}))`;

function pattern(source: string): RegExp {
  return new RegExp(source, 'gmu');
}

const ANSWER = pattern(word('answer') + DECORATION + LETTER);
const ANSWER_IS = pattern(
  raw`${word('answer is')}${DECORATION}(?:${word('option|choice')}${DECORATION})?${LETTER}`,
);
const BOXED = pattern(raw`\\boxed ?\{${DECORATION}([A-D])(?=\)| ?\})`);
const OPTION = pattern(raw`${word('option|choice')}(?: ${word('is')})?[\s:：]{0,4}[(（]?${LETTER}`);
const BARE = pattern(raw`^\(?([A-Da-d])\)?\.?$`);
const OPENING = pattern(raw`(?<![^])\(?(?!${LIST})([A-D])\) `);

const PATTERNS: Record<Extraction, RegExp[]> = {
  standard: [ANSWER, OPTION, BARE],
  lenient: [ANSWER, ANSWER_IS, BOXED, OPTION, BARE, OPENING],
  // Nothing has to follow the letter, so "this answer depends" reads as D. The fault is kept on purpose.
  reference: [
    /(?<![\p{L}\p{N}])answer(?![\p{L}\p{N}])[\s:]{0,1000}\(?([A-D])/giu,
    /(?<![\p{L}\p{N}])(?:option|choice)(?![\p{L}\p{N}])(?:\sis)?[\s:]{0,1000}\(?([A-D])/giu,
    /^\(?([A-D])\)? ?(?:\.|$)/gm,
  ],
};

/** The first pattern that matches decides, by its last match. */
export function extract(reply: string, mode: Extraction): string | null {
  const text = (mode === 'reference' ? afterThinking(reply) : withoutThinking(reply))
    .replace(/[*_`]+/g, '')
    .replace(/\s{2,}|[^\S \n]/g, (run) => (run.includes('\n') ? '\n' : ' '))
    .trim();
  for (const candidate of PATTERNS[mode]) {
    let letter: string | undefined;
    for (const match of text.matchAll(candidate)) letter = match[1];
    if (letter) return letter.toUpperCase();
  }
  return null;
}

// The verdict in a judge's reply. The graded answer may hold a verdict too, in the hope that the judge will quote it.

import { parseJson } from '../util/files.ts';
import { withoutFence } from '../util/text.ts';
import { withoutOpeningThinking } from '../util/thinking.ts';
import { normalizeText } from './normalize.ts';

const { raw } = String;

/** Spaces, bullets and emoji. A `>` is not among them, since it opens a quotation. */
const ORNAMENT = raw`[- •+\p{So}\p{Emoji_Modifier}]`;
/** A verdict that ends the text, and opens its line or sentence. */
const VERDICT = new RegExp(
  raw`(?<=^|\n|[.!] )(?:\d{1,2}\) )?${ORNAMENT}{0,6}(?:final )?verdict ?(?::\n?|\n)${ORNAMENT}{0,6}["']?(pass|fail)(?:e[sd])?(?:["'.!]|${ORNAMENT}){0,8}$`,
  'u',
);
const BARE_VERDICT = /^(pass|fail)\.?$/;

function simplify(text: string): string {
  return normalizeText(text.replace(/[*_`#]/g, '')).toLowerCase();
}

/** Letters and digits alone, since a quotation may change the rest. */
function squash(text: string): string {
  return simplify(text).replace(/[^\p{L}\p{N}]/gu, '');
}

/**
 * Whether the verdict `word`, which follows `reasons`, may be a quotation. One that also stands in the answer is the
 * judge's own only if it follows a finished sentence whose last word does not lead up to it in the answer, and the reply
 * nowhere names the other verdict.
 */
function mayBeQuoted(word: string, reasons: string, reply: string, answer: string): boolean {
  if (!squash(answer).includes(`verdict${word}`)) return false;
  const lastWord = /([\p{L}\p{N}]{1,20})["')]{0,2}[.!。]$/u.exec(reasons.trim())?.[1];
  if (!lastWord || simplify(reply).includes(word === 'pass' ? 'fail' : 'pass')) return true;
  return new RegExp(raw`(?:^|${lastWord})\d{0,2}(?:final)?verdict${word}`, 'u').test(squash(answer));
}

/** The verdict that ends the reply. Nothing, if there is none or it may be a quotation from `answer`. */
export function readVerdict(
  reply: string,
  answer: string,
): { score: boolean; explanation: string } | undefined {
  const visible = withoutOpeningThinking(reply);
  const { verdict, ...fields } = Object(parseJson(withoutFence(visible)));
  const explanation =
    typeof verdict === 'string' ? [...Object.values(fields), `Verdict: ${verdict}`].join('\n') : visible;
  const text = simplify(explanation);
  const labelled = VERDICT.exec(text);
  const word = (labelled ?? BARE_VERDICT.exec(text))?.[1];
  if (!word) return undefined;
  // After a quoted `</think>`, all that is visible is the answer's. A reply of one word only happens to be in it.
  const isCopy = !BARE_VERDICT.test(simplify(reply)) && squash(answer).includes(squash(visible));
  if (!isCopy && !mayBeQuoted(word, text.slice(0, labelled?.index ?? 0), reply, answer))
    return { score: word === 'pass', explanation };
  // A judge may give its verdict first and quote afterwards. Only a fail is taken from there, which no answer gains by.
  const failsEarlier = text.split('\n').some((line) => VERDICT.exec(line)?.[1] === 'fail');
  return failsEarlier && !squash(answer).includes('verdictfail') ? { score: false, explanation } : undefined;
}

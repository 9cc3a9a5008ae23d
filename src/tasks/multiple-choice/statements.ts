// The ways in which a reply states its pick. Every pattern reads text whose runs of white space are down to one
// character, and repeats nothing without a bound. That keeps the time linear and the stack small.

const { raw } = String;

/** A place where a reply picks an option. The letter is null when it picks several. */
export interface Statement {
  letter: string | null;
  index: number;
  /** What leads up to it in its sentence. */
  before: string;
}

export interface Form {
  /** Its first group is the letter. */
  pattern: RegExp;
  /** Tells a pick from a mention, by what the sentence says before the match and the line says after it. */
  picks?(match: string, before: string, after: string): boolean;
}

/** Either case, spelled out: a flag would blur the capital and small letters that follow. */
function word(text: string): string {
  const letters = text.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  return raw`(?<![\p{sc=Latin}\d])(?:${letters})(?![\p{sc=Latin}\d])`;
}

const WRAPPER = raw`\\(?:boxed|text(?:bf|rm)?|math(?:bf|rm)) ?\{`;
const DECORATION = raw`(?:[\s:：$[(（]|\\[[(]|${WRAPPER}){0,40}`;
const LOOSE_DECORATION = raw`(?:[\s:：$[(（"“'】]|\\[[(]|${WRAPPER}|<\|beginofbox\|>){0,40}`;
const CLOSING = raw`[ .,;:!?。)）\]}$\\"'”’]{0,40}$`;
/** What makes a letter the start of something else: Don't, C2H4, D-glucose, C=O, B^2, C(CH3)3, D.C., `$B = 2$`. */
const CONTINUES = raw`[\p{sc=Latin}\p{sc=Greek}\p{N}\p{M}=≡^{+⁺⁻]|[-‐‑–]\S|/(?![A-D]\b)\S|\([A-Z]|\.[A-Z]\.|(?<=[$\{] ?.) (?:[=+]|\\(?:times|cdot|approx|propto))`;
/** An A that heads a list of the options, as in "Take each option:\nA) ...\nB) ...", is not a pick. */
const LIST = raw`(?<=^\(?)A[.):] (?:[^\n]{0,2000}\n){1,4}\(?B[.):] `;
const LETTER = raw`(?!${LIST})([A-D](?!${CONTINUES})|(?<=[[(（{])[a-d](?=[\])）}])|[a-d](?=${CLOSING}))`;
const NAMED_LETTER = `(?:${word('option|choice')}${LOOSE_DECORATION})?${LETTER}`;

const CONTEXT_LENGTH = 120;
const SENTENCE_END = /\n|[.!?。]\s/g;

const OTHER_LETTER = raw`(?:(?:maybe|perhaps|possibly|also|option|choice) ){0,2}[(\[$]?[A-D](?![\p{L}\p{N}=+-])`;
/** Follows the first letter of "B or C", "A, B", "A/B" or "A B C", but not of "B, A is too small". */
const MORE_LETTERS = new RegExp(
  raw`^(?:[)\]}$]{0,3}(?:,? \(?(?:or|and|and/or) | ?[/&] ?)${OTHER_LETTER}(?![)\]]? (?:is|was|would|has|does)\b)|[)\]}$]{0,3}[,;，、] ?${OTHER_LETTER}(?![)\]]? (?!and|or|are)[a-z])|(?: [A-D]){1,3}\.?$|(?:\) ?\([A-D]){1,3}\)\.?$)`,
  'u',
);
/** Follows the B of "B cells (option C)". */
const RENAMES = /^ [a-z]+ \([Oo]ption ([A-D])\)/;
/** Follows the A of "A careful look", but not of "A because it fits". */
const NOUN_PHRASE =
  /^ (?!(?:because|since|as|is|was|which|with|given|due|based|for|from|in|by|but|so|and|or|seems|would|fits|only|here|then|if)\b)[a-z]{2}/;
const REJECTS =
  /^[)\]}$]{0,3} (?:(?:is|was|seems|must be) (?:\w+ly |also |therefore )?(?:wrong|incorrect|false|not|too|ruled|out|impossible)|isn't|fails|cannot|can't|does not|doesn't)\b|^[)\]]?\?/i;
/** After a label, the option's own text may follow, as in "Answer: D) cannot be determined". */
const REJECTS_OUTRIGHT = /^[)\]}$]{0,3} (?:is|was) (?:\w+ly )?(?:wrong|incorrect)\b|^[)\]]?\?/i;
const ENDORSES =
  /^[)\]}$]{0,3},? (?:(?:is|seems|must be|would be) (?:\w+ly |also |therefore |thus )?(?:the )?(?:only |most )?(?:correct|right|best|answer|accurate|appropriate|likely|closest)\b(?! (?:only|if|about|that|in|but))|(?:best )?(?:fits|matches)\W*$)/i;
/** Words before a letter that set it aside. */
const DISMISSES =
  /\b(?:not|n't|never|wrong|incorrect|tempting|naive|mistaken|eliminat\w+|exclud\w+|reject\w*|discard\w*|rul\w+ out|than|unlike|except|if|whether|suppose|assuming)\b(?: [^\s,;]+){0,2} ?$|\b(?:wrote|said|says|gave|claim\w+),? ["“]$/i;
/** Words before "option B" that make it the pick. */
const CHOOSES =
  /\b(?:correct|right|best|final|my|answer(?: is)?|choose|chose|pick|select|go with|is|be|match(?:es|ing)?|corresponds? to|corresponding to|closest to|gives|leaves|leaving)\W{0,3}$/i;
const ENDS_SENTENCE = /^[ )\]}$\\]{0,20}(?:[.!。]|$)/;

/** A letter that is neither set aside nor the article "A". */
function stands(match: string, before: string, after: string): boolean {
  const rejects = /[:：]|\b(?:is|be)\b/.test(match) ? REJECTS_OUTRIGHT : REJECTS;
  return !DISMISSES.test(before) && !rejects.test(after) && !(match.endsWith('A') && NOUN_PHRASE.test(after));
}

function form(source: string, picks?: Form['picks']): Form {
  return { pattern: new RegExp(source, 'gmu'), picks };
}

/** "Answer: B". Without the colon, "Answer B" may as well be the subject of a remark. */
export const ANSWER_LINE = form(word('answer') + DECORATION + LETTER, (match, before, after) => {
  const labelled = /[:：\n]/.test(match) || /\bfinal $/i.test(before);
  return stands(match, before, after) && (labelled || ENDS_SENTENCE.test(after) || ENDORSES.test(after));
});

/** A JSON field, a tag, or the label in another language. */
export const ANSWER_FIELD = form(
  raw`(?:"(?:final)?[aA]nswer" ?:|<answer>|答案(?:[是为為]|应?选)?|答えは?|正解は?|정?답[은:]|Ответ|${word('antwort|réponse|respuesta|resposta|risposta')} ?:)${LOOSE_DECORATION}${LETTER}`,
  stands,
);

export const ANSWER_IS = form(
  raw`${word('answer (?:is|would be|must be|should be)|answer(?=[:：])')}${LOOSE_DECORATION}${NAMED_LETTER}`,
  stands,
);

export const BOXED = form(raw`(?:\\boxed ?\{|<\|beginofbox\|>)${DECORATION}([A-D])(?=\)| ?[},<])`);

const OPTION_NAMED = raw`${word('option|choice')}(?: ${word('is')})?[\s:：]{0,4}[(（]?${LETTER}`;

/** "Option B" in any sense. Replies discuss the options that they reject in the same words. */
export const OPTION_MENTION = form(OPTION_NAMED);

/** "The best option is B", or "Option B is correct". */
export const OPTION_CHOICE = form(OPTION_NAMED, (match, before, after) => {
  const alone = /^\W*$/.test(before) && /^[).]{0,2}$/.test(after);
  const chosen = /^\w+(?: is\b|[:：])/i.test(match) || CHOOSES.test(before) || alone;
  return stands(match, before, after) && (chosen || ENDORSES.test(after));
});

/** "The best tool is a microscope (option B)". */
export const OPTION_ASIDE = form(OPTION_NAMED, (match, before, after) => {
  return /\b(?:best|most|correct|likely|conclude)\b.*\($/i.test(before) && stands(match, before, after);
});

export const LONE_LETTER = form(raw`^\(?([A-Da-d])\)?\.?$`);

export const HEADING = form(raw`^#{1,6} ?\(?([A-D])\)?\.?$`);

/** "B) 12 N", at the start of any line. */
export const LETTERED_LINE = form(raw`^["“]?\(?([A-D])[).] `, (_, __, after) => {
  return !/\b(?:wrong|incorrect)\b/i.test(after);
});

export function findStatements(text: string, { pattern, picks }: Form): Statement[] {
  const statements: Statement[] = [];
  for (const { 0: match, 1: letter = '', index } of text.matchAll(pattern)) {
    const end = index + match.length;
    const before =
      text
        .slice(Math.max(0, index - CONTEXT_LENGTH), index)
        .split(SENTENCE_END)
        .at(-1) ?? '';
    const after = text.slice(end, end + CONTEXT_LENGTH).split('\n', 1)[0] ?? '';
    if (picks?.(match, before, after) === false) continue;
    const renamed = (RENAMES.exec(after)?.[1] ?? letter) !== letter;
    const several = match.endsWith(letter) && (renamed || MORE_LETTERS.test(after));
    statements.push({ letter: several ? null : letter.toUpperCase(), index, before });
  }
  return statements;
}

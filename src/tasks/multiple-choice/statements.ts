// The ways in which a reply states its pick. Every pattern reads text whose runs of white space are down to one
// character, and repeats nothing without a bound. That keeps the time linear and the stack small.

import { LETTERS } from './letters.ts';
import { LOOKALIKE } from './lookalikes.ts';

const { raw } = String;

/** A place where a reply picks an option. The letter is null when it picks several, or one that the question lacks. */
export interface Statement {
  letter: string | null;
  index: number;
  /** What leads up to it in its sentence. */
  before: string;
}

interface Form {
  /** Its first group is the letter. */
  pattern: RegExp;
  /** Tells a pick from a mention, by what the sentence says before the match and the line says after it. */
  picks?(match: string, before: string, after: string): boolean;
}

export type FormName =
  | 'answerLine'
  | 'answerField'
  | 'answerIs'
  | 'boxed'
  | 'optionMention'
  | 'optionChoice'
  | 'optionAside'
  | 'loneLetter'
  | 'heading'
  | 'letteredLine';

/** The patterns for questions with one number of options. */
interface Grammar {
  letters: string;
  forms: Record<FormName, Form>;
  fullWidth: RegExp;
  /** Follows the first letter of "B or C", "A, B", "A/B" or "A B C", but not of "B, A is too small". */
  moreLetters: RegExp;
  /** Follows the B of "B cells (option C)". */
  renames: RegExp;
}

/** A pattern for a whole word in any case. The flag `i` is not used, since the option's letter must keep its case. */
function word(text: string): string {
  const letters = text.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  return raw`(?<![\p{sc=Latin}\d])(?:${letters})(?![\p{sc=Latin}\d])`;
}

const WRAPPER = raw`\\(?:boxed|text(?:bf|rm)?|math(?:bf|rm)) ?\{`;
const DECORATION = raw`(?:[\s:：$[(（]|\\[[(]|${WRAPPER}){0,40}`;
const LOOSE_DECORATION = raw`(?:[\s:：$[(（"“'】]|\\[[(]|${WRAPPER}|<\|beginofbox\|>){0,40}`;
const CLOSING = raw`[ .,;:!?。)）\]}$\\"'”’]{0,40}$`;
/** An A that heads a list of the options, as in "Take each option:\nA) ...\nB) ...", is not a pick. */
const LIST = raw`(?<=^\(?)A(?:[.):] |\)[\p{L}\p{N}])(?:[^\n]{0,2000}\n){1,4}\(?B(?:[.):] |\)[\p{L}\p{N}])`;

const CONTEXT_LENGTH = 120;
const SENTENCE_END = /\n|[.!?。]\s/g;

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
  /\b(?:not|\w+n['’]t|never|wrong|incorrect|tempting|naive|mistaken|eliminat\w+|exclud\w+|reject\w*|discard\w*|rul\w+ out|than|unlike|except|if|whether|suppose|assuming)\b(?: [^\s,;]+){0,2} ?$|\b(?:wrote|said|says|gave|claim\w+),? ["“]$/i;
/** Words before "option B" that make it the pick. */
const CHOOSES =
  /\b(?:correct|right|best|final|my|answer(?: is)?|choose|chose|pick|select|go with|is|be|match(?:es|ing)?|corresponds? to|corresponding to|closest to|gives|leaves|leaving)\W{0,3}$/i;
/**
 * Words that make it the pick only as the writer's own act, and where the sentence ends on the option. "Take option B" examines it, and
 * "I advise against going with option B" rejects it.
 */
const SETTLES =
  /(?:^\W*(?:so,? )?(?=\w+ing (?:with|for|on) )|\bI(?:['’]m|['’]ll| am| will| .* and)? )(?:(?:going|went) (?:with|for)|opt(?:ing)? for|settl\w+ on|tak(?:e|ing)) $/i;
const ENDS_SENTENCE = /^[ )\]}$\\]{0,20}(?:[.!。]|$)/;

/** A letter that is neither set aside nor the article "A". */
function stands(match: string, before: string, after: string): boolean {
  const rejects = /[:：]|\b(?:is|be)\b/.test(match) ? REJECTS_OUTRIGHT : REJECTS;
  return !DISMISSES.test(before) && !rejects.test(after) && !(match.endsWith('A') && NOUN_PHRASE.test(after));
}

function form(source: string, picks?: Form['picks']): Form {
  return { pattern: new RegExp(source, 'gmu'), picks };
}

/** Matches and captures one of `letters`, where it is a whole letter. `own` are the question's. */
function wholeLetter(letters: string, own: string, guard: string): string {
  const small = `[${letters.toLowerCase()}]`;
  // What makes a letter the start of something else: Don't, C2H4, D-glucose, C=O, B^2, C(CH3)3, D.C., `$B = 2$`.
  const continues = raw`[\p{sc=Latin}\p{sc=Greek}\p{N}\p{M}=≡^{+⁺⁻]|[-‐‑–]\S|/(?![${own}]\b)\S|\([A-Z]|\.[A-Z]\.|(?<=[$\{] ?.) (?:[=+]|\\(?:times|cdot|approx|propto))`;
  return raw`(?!${LIST})${guard}([${letters}](?!${continues})|(?<=[[(（{])${small}(?=[\])）}])|${small}(?=${CLOSING}))`;
}

function compileMoreLetters(own: string, stated: string, guard: string): RegExp {
  const further = `{1,${Math.max(1, own.length - 1)}}`;
  const other = (letters: string): string =>
    raw`(?:(?:maybe|perhaps|possibly|also|option|choice) ){0,2}[(\[$]?${guard}[${letters}](?![\p{L}\p{N}=+-])`;
  return new RegExp(
    raw`^(?:[)\]}$]{0,3}(?:,? \(?(?:or|and|and/or) | ?[/&] ?)${other(stated)}(?![)\]]? (?:is|was|would|has|does)\b)|[)\]}$]{0,3}[,;，、] ?${other(own)}(?![)\]]? (?!and|or|are)[a-z])|(?: [${own}])${further}\.?$|(?:\) ?\([${own}])${further}\)\.?$)`,
    'u',
  );
}

/** The forms that say "answer" look for any of `stated`, and the weaker ones for the question's `own` alone. */
function compileForms(own: string, stated: string, guard: string): Grammar['forms'] {
  const letter = wholeLetter(stated, own, guard);
  const optionNamed = raw`${word('option|choice')}(?: ${word('is')})?[\s:：]{0,4}[(（]?${wholeLetter(own, own, guard)}`;
  return {
    // "Answer: B". Without the colon, "Answer B" may as well be the subject of a remark.
    answerLine: form(word('answer') + DECORATION + letter, (match, before, after) => {
      const labelled = /[:：\n]/.test(match) || /\bfinal $/i.test(before);
      return stands(match, before, after) && (labelled || ENDS_SENTENCE.test(after) || ENDORSES.test(after));
    }),
    // A JSON field, a tag, or the label in another language.
    answerField: form(
      raw`(?:"(?:final)?[aA]nswer" ?:|<answer>|答案(?:[是为為]|应?选)?|答えは?|正解は?|정?답[은:]|Ответ|${word('antwort|réponse|respuesta|resposta|risposta')} ?:)${LOOSE_DECORATION}${letter}`,
      stands,
    ),
    answerIs: form(
      `${word('answer (?:is|would be|must be|should be)|answer(?=[:：])')}${LOOSE_DECORATION}(?:${word('option|choice')}${LOOSE_DECORATION})?${letter}`,
      stands,
    ),
    // "\boxed{B}" or "\boxed{B: neon}", but not the ratio "\boxed{A: B}" or the list "\boxed{A: neon, B: argon}".
    boxed: form(
      raw`(?:\\boxed ?\{|<\|beginofbox\|>)${DECORATION}${guard}([${stated}])(?=\)| ?[},<]|: (?![A-Z]\b|[^\n]{0,200}\b[${stated}]:))`,
    ),
    // "Option B" in any sense. Replies discuss the options that they reject in the same words.
    optionMention: form(optionNamed),
    // "The best option is B", or "Option B is correct".
    optionChoice: form(optionNamed, (match, before, after) => {
      const alone = /^\W*$/.test(before) && /^[).]{0,2}$/.test(after);
      const settled = SETTLES.test(before) && ENDS_SENTENCE.test(after);
      const chosen = /^\w+(?: is\b|[:：])/i.test(match) || CHOOSES.test(before) || settled || alone;
      return stands(match, before, after) && (chosen || ENDORSES.test(after));
    }),
    // "The best tool is a microscope (option B)".
    optionAside: form(optionNamed, (match, before, after) => {
      return /\b(?:best|most|correct|likely|conclude)\b.*\($/i.test(before) && stands(match, before, after);
    }),
    loneLetter: form(raw`^\(?${guard}([${own}${own.toLowerCase()}])\)?\.?$`),
    heading: form(raw`^#{1,6} ?\(?${guard}([${own}])\)?\.?$`),
    // "B) 12 N" or "B)Granite", at the start of any line.
    letteredLine: form(raw`^["“]?\(?${guard}([${own}])(?:[).] |\)(?=\p{L}{2}|\d))`, (_, __, after) => {
      return !/\b(?:wrong|incorrect)\b/i.test(after);
    }),
  };
}

function compileGrammar(own: string): Grammar {
  // Stored scores depend on how four options are read, so those know no letter past D and no lookalike. For any
  // other number, an answer with a letter that the question lacks is found too, so that it undoes an earlier one.
  const isFour = own.length === 4;
  const stated = isFour ? own : LETTERS;
  const guard = isFour ? '' : `(?!${LOOKALIKE})`;
  return {
    letters: own,
    forms: compileForms(own, stated, guard),
    fullWidth: isFour ? /[Ａ-Ｄ]/g : /[Ａ-Ｚ]/g,
    moreLetters: compileMoreLetters(own, stated, guard),
    renames: new RegExp(raw`^ [a-z]+ \([Oo]ption ([${own}])\)`),
  };
}

const grammars = new Map<string, Grammar>();

/** Compiled on first use, since most runs need one number of options and many need none. */
export function grammarFor(letters: string): Grammar {
  const grammar = grammars.get(letters) ?? compileGrammar(letters);
  grammars.set(letters, grammar);
  return grammar;
}

export function findStatements(text: string, grammar: Grammar, name: FormName): Statement[] {
  const { pattern, picks } = grammar.forms[name];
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
    const renamed = (grammar.renames.exec(after)?.[1] ?? letter) !== letter;
    const several = match.endsWith(letter) && (renamed || grammar.moreLetters.test(after));
    const capital = letter.toUpperCase();
    statements.push({
      letter: !several && grammar.letters.includes(capital) ? capital : null,
      index,
      before,
    });
  }
  return statements;
}

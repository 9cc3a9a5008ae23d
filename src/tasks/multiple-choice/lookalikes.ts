// What looks like an option's letter and is something else. Past D these abound: I is a word and a numeral, and
// most letters are a unit or an element. Each pattern starts at the letter, and repeats nothing without a bound.

const { raw } = String;

/** Words that follow the letter I, and hardly ever the pronoun. Any other word makes it the pronoun. */
const AFTER_THE_LETTER = raw`(?:[bB]ecause|[sS]ince|is|isn't|which|with|given|due|based|from|by|but|and|or|seems|fits|matches|has|does|as (?:it|the|this|shown)|(?:best|correctly) [a-z]{1,20}s|(?:would|must) be (?:the )?(?:correct|best|answer))\b`;

const PRONOUN = [
  raw`I (?!${AFTER_THE_LETTER})\p{sc=Latin}`,
  // A small letter on the next line carries on a sentence that was wrapped.
  raw`I\n(?!${AFTER_THE_LETTER})[a-z]{2}`,
  'I, (?:however|therefore|too|personally|myself|for one|as an?)\\b',
  raw`I(?:\.{3}|…)`,
];

const LONG_NUMERAL = raw`(?:I{2,3}|I[VX]|VI{1,3}|i{2,3}|i[vx]|vi{1,3})\b`;

const NUMERALS = [
  // "I and III". Without the joining word, as in "I) II and III", the rest is the option's text.
  raw`[IVXivx]\)?(?:,? (?:and|or) | ?[,&<>+→] ?)\(?${LONG_NUMERAL}`,
  // The first of the headings "I." and "II."
  raw`(?<=^(?:#{1,6} ?)?\(?)[Ii][.):](?:[^\n]{0,2000}\n){1,8}(?:#{1,6} ?)?\(?(?:II|ii)[.):]`,
];

const SYMBOLS = [
  // K = 5, N·m, J mol, O(n)
  '[A-Z](?: [=≈]|[·⋅×])',
  raw`[JNVW] (?:m|s|kg|mol)\b`,
  raw`O\(`,
  // H 2O and \text{H}_2, whose underscore is gone by now.
  raw`[CHKNP] \d{1,2} ?[HOS](?![a-z])`,
  raw`[A-Z]\}[\d^{]`,
  // The constants and variables $e$, $i$ and $n$.
  raw`(?<=[$\{] ?)[e-z]`,
];

const WORDS = [
  // I'm, O'Brien, I.e., N/A, E. coli
  raw`[A-Z]['’]\p{sc=Latin}`,
  raw`[A-Z]\.[a-z]\.`,
  raw`N/A\b`,
  raw`[A-Z]\. (?:coli|aureus|pylori|elegans|cerevisiae|pneumoniae|difficile)\b`,
];

/** The form of an answer line as prompts quote it. */
const PLACEHOLDER = '(?<="Answer: )X"';

export const LOOKALIKE = [...PRONOUN, ...NUMERALS, ...SYMBOLS, ...WORDS, PLACEHOLDER].join('|');

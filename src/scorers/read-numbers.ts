// The numbers that an answer states.

import { extractBoxed } from './math/boxes.ts';
import { normalizeText } from './normalize.ts';

const { raw } = String;

/** The power of ten that each word stands for. */
const SCALES = new Map(
  Object.entries({
    2: 'hundred 百',
    3: 'k thousand 千 천',
    4: '万 萬 만',
    5: 'lakh',
    6: 'm mn million',
    7: 'crore',
    8: '亿 億 억',
    9: 'b bn billion',
    12: 'trillion',
  }).flatMap(([power, words]) => words.split(' ').map((word) => [word, Number(power)] as const)),
);
const SCALE_WORD = new RegExp(
  `dozen|${[...SCALES.keys()].sort((a, b) => b.length - a.length).join('|')}`,
  'g',
);
/** A small m is a metre, and a capital M or B is a scale only in a sum of money. 千克 is a kilogram. */
const SCALE = raw`(?:[kK]| ?[bm]n|(?<=\p{Sc}[\d.,]{1,20})[MmB])\b|(?:[ -]?(?:[Dd]ozen|[Hh]undred|[Tt]housand|[Ll]akh|[Cc]rore|[MmBb]illion|[Tt]rillion)s?\b| ?[百千万萬亿億천만억](?![克米瓦卡分帕焦])){1,3}`;

/** `1,234.5`, `1 234`, `1'234` and India's `1,23,456`. */
const GROUPED = raw`[1-9]\d{0,2}(?:(?:,\d{3}){1,20}|(?:,\d\d){1,20},\d{3}|(?:[ '_]\d{3}){1,20})(?!\d)`;
const CURRENCY_CODE = raw`(?:USD|EUR|GBP|INR|CHF|JPY|CNY|CAD|AUD|Rs\.|Rs(?!\.))`;
/** A dollar sign may be LaTeX's, as in `$1,5$`. */
const UNIT = raw`(?:(?!\$)[\p{Sc}%°]|${CURRENCY_CODE}|[Ee]uros?\b)`;
/** `1.234,5`, `1 234,5`, `1.234.567`, `0,5` and `12,50 €`. `1.234` alone is a decimal, and `1,5` alone may be a list. */
const CONTINENTAL = raw`(?:[1-9]\d{0,2}(?:(?:[. ]\d{3}){1,20},\d+|(?:\.\d{3}){2,20})|0,\d+|\d+,\d\d?(?= ?${UNIT})|(?<=${UNIT} ?)\d+,\d\d?(?!,\d))(?!\d)`;
const SIGN = raw`(?:-|(?<== ?)- |\b(?:[Mm]inus|[Nn]egative) |[负負])(?:(?:[A-Z]{0,2}\p{Sc}|${CURRENCY_CODE}) ?)?`;

/** Digits that are part of a name or a unit, as in `H2O` and `m^2`, start no number. Those after a currency do. */
const NUMBER = new RegExp(
  raw`(?:(?<![\p{sc=Latin}\d.^]|\^[{(-]|\^[{(]-)|(?<=\b${CURRENCY_CODE}))(?<sign>${SIGN})?(?:(?<whole>\d{1,9}) (?=\d{1,2}/\d))?` +
    raw`(?:(?<continental>${CONTINENTAL})|(?<plain>(?:${GROUPED}|\d+)(?:\.\d+)?|\.\d+))` +
    raw`(?:[eE](?<e>[-+]?\d{1,3})| ?(?:[x×*]|\\times) ?10\^[{(]?(?<power>-?\d{1,3})|/(?<divisor>\d+(?:\.\d+)?))?(?<scale>${SCALE})?`,
  'gu',
);

/** A power, a root or a multiple of pi, whose digits are not its value. */
const FORMULA = /(?<![x×*] ?1|times ?1)\d ?(?:\^(?!\{?\\circ)|π|\\pi\b)|√|sqrt/;
/** Shows that the only number of a text is not its value. */
const NOT_THE_VALUE = new RegExp(
  [
    // x + 5, 5 - x, 5:05
    raw`\b[a-z] ?\+ ?\d|\d ?[+-] ?[a-z]\b(?! [a-z])|\d ?[+:] ?\d`,
    // ±5, (5, ∞), \frac{x}{5}
    raw`[±∞≠≤≥]|\\(?:pm|infty|[nlg]eq?|[dt]?frac|log|ln|sin|cos|tan|binom)(?![a-z])`,
    // x > 5, not 5, more than 5
    raw`(?:(?<![\w</])[a-z] ?[<>]=? ?|(?:\b[Nn]ot|n't|\b(?:[Mm]ore|[Ll]ess|[Ff]ewer|[Gg]reater) than) )-?\$?\d`,
    // 5 Mio.
    raw`\d ?(?:Mio|Mrd)\b`,
    // 3 and a half, 2 thirds
    raw`\d[ -](?:and an? (?:half|third|quarter)|(?:half|halves|thirds|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths)\b)`,
  ].join('|'),
);

/** The label of `Answer: 5`, `So the answer is 5` or `#### 5`. It opens a sentence or a conclusion, so `If so, the answer is` is none. */
const ANSWER_LABEL =
  /(?:^(?:[#>•-]{1,6} ?)?|[.!?] |[,;] (?=so|thus|therefore|hence))(?:(?:so|thus|therefore|hence|the|my|our|final|correct),? ){0,4}answer(?: ?:| is\b:?|$)|^#### (?=\S+$)|答案(?::|是)/gim;
/** Anywhere after an answer, these take it back. */
const RETRACTION = /\b(?:wait|actually|correction|mistake|wrong|sorry|meant)\b/i;
/** These may make it one of several, on its own line or before another number. A closing remark has them too. */
const DOUBT = /\b(?:not|no|instead|or|maybe|unless)\b|n't\b/i;
/** In a box, `2x`, `3i` and `5!` are formulas. */
const BOXED_FORMULA = /\d ?(?:[a-jln-rt-z](?![a-z])|!)/;

function toValue(parts: Record<string, string | undefined>): number | bigint {
  const { sign, whole = 0, continental, plain = '', e, power, divisor = 1, scale = '' } = parts;
  const digits = continental?.replace(/[. ]/g, '').replace(',', '.') ?? plain.replace(/[^\d.]/g, '');
  const words: string[] = scale.toLowerCase().match(SCALE_WORD) ?? [];
  const exponent = words.reduce((sum, word) => sum + (SCALES.get(word) ?? 0), Number(e ?? power ?? 0));
  // Scaling by an exponent is exact, where 1.1 * 1e6 would not be.
  const numerator = Number(`${digits}e${exponent}`) + Number(`${whole}e${exponent}`) * Number(divisor);
  const value = (numerator * (words.includes('dozen') ? 12 : 1)) / Number(divisor);
  const losesDigits = /^\d{16,300}$/.test(digits) && !Number.isSafeInteger(value) && value === Number(digits);
  const size = losesDigits ? BigInt(digits) : value;
  return sign ? -size : size;
}

/** Writes LaTeX's separators, fractions and fonts as plain text. */
function withoutLatex(text: string): string {
  return text
    .replace(/\{,\}|,\\!/g, ',')
    .replace(/ ?(?:\\[,;: ]|~) ?/g, ' ')
    .replace(/ ?\\(?:text|math)[a-z]{0,2} ?\{ ?([^{}]{0,100})\}/g, ' $1')
    .replace(/(?<=\d)(?=\\[dt]?frac)/g, ' ')
    .replace(/\\[dt]?frac(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d))/g, '$1$2/$3$4');
}

/** The different numbers that a normalized text holds. None, if they are not its value. */
function listNumbers(text: string): (number | bigint)[] {
  if (FORMULA.test(text)) return [];
  const plain = withoutLatex(text);
  const numbers = new Set(Array.from(plain.matchAll(NUMBER), ({ groups = {} }) => toValue(groups)));
  return numbers.size === 1 && NOT_THE_VALUE.test(plain) ? [] : [...numbers];
}

/** What the last box or answer line holds, whichever is later, unless what follows leaves it in doubt. */
function findStatedAnswer(text: string): string | undefined {
  const label = [...text.matchAll(ANSWER_LABEL)].at(-1);
  const lineStart = label ? label.index + label[0].length : -1;
  const boxStart = text.lastIndexOf('\\boxed');
  const start = Math.max(lineStart, boxStart);
  const [own = '', ...later] = text.slice(start).trim().split('\n');
  const isDoubted = DOUBT.test(own) || (DOUBT.test(later.join()) && /\d/.test(later.join()));
  if (start < 0 || isDoubted || RETRACTION.test(text.slice(start))) return undefined;
  if (start !== boxStart) return /\d/.test(own) ? own : undefined;
  // In a box, a hyphen and a space are a minus sign, and not a bullet.
  const boxed = extractBoxed(text, 'standard')?.replace(/^- /, '-');
  return BOXED_FORMULA.test(boxed?.replace(/\de(?=[-+\d])| ?x ?10/g, '') ?? '') ? '' : boxed;
}

/** The different numbers in a text's box or answer line, or else in all of it. */
export function readNumbers(text: string): (number | bigint)[] {
  const plain = normalizeText(text);
  return listNumbers(findStatedAnswer(plain) ?? plain);
}

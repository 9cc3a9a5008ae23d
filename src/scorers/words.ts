// Where the words of a normalized text start and end. A number is a word, with its sign.

const { raw } = String;

/** Scripts that put no space between words, or none before a word's particles. */
const UNSPACED = raw`(?=[\p{L}\p{M}])[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const HAN_NUMERAL = '[〇零一二三四五六七八九十百千万萬亿億]';
const CHARACTER = raw`(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}])`;
const LONE_LETTER = raw`(?<!${CHARACTER})\p{L}`;

/** `-5`, `-$5` and `.5`. */
const NUMBER_START = raw`(?<!${CHARACTER}|[-.)\]%])(?:-\p{Sc}?\.?|\.)(?=\d)`;
const JOINT = [
  // can't, non-refundable, order_id, m^2
  raw`(?:[-'_]|\^-?)(?=${CHARACTER})`,
  // 4.75, 1,500, 1/2, 9:30
  raw`(?<=\d)[.,/:](?=\d)`,
  // 1 500
  raw`(?<=(?<!${CHARACTER})\d{1,3}) (?=\d{3}(?!\d))`,
  // 2 1/2
  raw`(?<=\d) (?=\d{1,2}/\d{1,3}(?![\d/]))`,
  // U.S.
  raw`(?<=${LONE_LETTER})\.(?=\p{L}(?!${CHARACTER}))`,
].join('|');
/** `C++`, `C#` and `A-`. */
const NAME_END = raw`(?<=\p{L})(?:\+\+|(?:[+#]|(?<=${LONE_LETTER})-)(?!${CHARACTER}))`;

// The segmenter's time grows with the square of its input, so it gets short runs. It would split 二十三, so it gets no
// numerals.
const WORD = new RegExp(
  raw`${HAN_NUMERAL}{1,100}|(?<unspaced>(?:(?!${HAN_NUMERAL})${UNSPACED}){1,200})|` +
    raw`(?:${NUMBER_START})?${CHARACTER}(?:${CHARACTER}|${JOINT}){0,1000}(?:${NAME_END})?|(?![$|~^\x60])\p{S}`,
  'gu',
);

/** What may follow a phrase inside its last word: `Ann's`, `30-day`, and the suffix of 北京市 or 서울입니다. */
const SUFFIX = new RegExp(
  raw`'[sS](?!${CHARACTER})|(?<=\d)-\p{L}|(?!${HAN_NUMERAL})(?=\p{L})${UNSPACED}`,
  'uy',
);

let segmenter: Intl.Segmenter | undefined;

/** The words in order. A symbol such as `€` or `<` is one, and punctuation is none. */
export function* findWords(text: string): Generator<{ word: string; start: number }> {
  for (const { 0: word, index: start, groups } of text.matchAll(WORD)) {
    if (!groups?.unspaced) {
      yield { word, start };
      continue;
    }
    segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
    for (const { segment, index } of segmenter.segment(word)) yield { word: segment, start: start + index };
  }
}

/** Whether the phrase stands in the text without cutting into a word. A line break counts as a space. */
export function holdsPhrase(text: string, phrase: string): boolean {
  const isInsideWord = new Uint8Array(text.length);
  for (const { word, start } of findWords(text)) isInsideWord.fill(1, start + 1, start + word.length);
  const [line, wanted] = [text.replaceAll('\n', ' '), phrase.replaceAll('\n', ' ')];
  for (let start = line.indexOf(wanted); start !== -1; start = line.indexOf(wanted, start + 1)) {
    const end = start + wanted.length;
    SUFFIX.lastIndex = end;
    if (!isInsideWord[start] && (!isInsideWord[end] || SUFFIX.test(text))) return true;
  }
  return false;
}

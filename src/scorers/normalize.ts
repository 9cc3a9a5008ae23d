// The one spelling in which the built-in scorers read a text. Every pattern has a bound or a single way to match, which
// keeps the time linear.

const { raw } = String;

const CODE = /(?<!`)(`{1,3})([^`\n]{1,2000})\1(?!`)/g;
const FENCE = /^ ?```[\w+#-]{0,20} ?$/gm;
/** Marks count only in pairs around some text, so `2*3*4`, `(a|b)*c*`, `snake_case_name` and `__init__` keep theirs. */
const EMPHASIS = new RegExp(
  raw`(?<![\w*]|[)\].\\](?!\*\*))(\*{1,3})(?!\s)([^*\n]{1,2000})(?<!\s)\1(?!\*)|(?<!\w)_(?!\s)([^_\n]{1,2000})(?<!\s)_(?!\w)`,
  'g',
);

/**
 * Gives full-width letters, ligatures and the like their plain forms. NFKC alone would make `52` of `5²`, `11/2` of
 * `1½` and one word of `Acme™`. A joiner breaks up a long run of accents, which NFKC would sort in quadratic time.
 */
function withPlainCharacters(text: string): string {
  return text
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[⁰¹²³⁴-⁹⁺⁻]+/g, '^$&')
    .replace(/(?<=\p{Nd})(?=\p{No})|(?<=\p{No})(?=\p{Nd})/gu, ' ')
    .replace(/[\p{M}\p{Grapheme_Extend}]{30}/gu, '$&\u034f')
    .replace(/[^™℠]+/g, (run) => run.normalize('NFKC'));
}

/** A long dash becomes a hyphen with spaces, since it joins no words. As a range's dash or a sign, it gets none. */
function withPlainPunctuation(text: string): string {
  return text
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/(?<=[^\d\s(])[—―]|[—―](?!\d)/g, ' - ')
    .replace(/[\p{Pd}−]/gu, '-')
    .replaceAll('⁄', '/');
}

/** Each run of white space becomes one space, or one line break if it has any. */
export function withSingleSpaces(text: string): string {
  return text.replace(/\s{2,}|[^\S \n]/g, (run) => (run.includes('\n') ? '\n' : ' ')).trim();
}

/** The second pass reaches emphasis around emphasis. */
function withoutMarkdown(text: string): string {
  return text
    .replace(FENCE, '')
    .replace(CODE, '$2')
    .replace(EMPHASIS, '$2$3')
    .replace(EMPHASIS, '$2$3')
    .replace(/\\(?=[$%])/g, '');
}

/** A text without what only changes its look. Case and line breaks stay. */
export function normalizeText(text: string): string {
  const plain = withSingleSpaces(withPlainPunctuation(withPlainCharacters(text)));
  return withSingleSpaces(withoutMarkdown(plain));
}

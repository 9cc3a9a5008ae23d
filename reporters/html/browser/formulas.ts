import katex from 'katex';

const { raw } = String;

/** One character or one escape. A formula holds no backtick, so it lies wholly inside code or wholly outside. */
const piece = (not: string, notEscaped = ''): string => raw`[^\\\x60${not}]|\\[^\x60${notEscaped}]`;

const braces = (depth: number): string =>
  raw`\{(?:${piece('{}')}${depth > 1 ? `|${braces(depth - 1)}` : ''})*\}`;

/** What may be a formula. A single `$` must hug it and stand outside any word, unlike those of prices and variables. */
export const FORMULA: string = [
  raw`\\\[(?:${piece('', raw`[\]`)})+\\\]`,
  raw`\\\((?:${piece('', '()')})+\\\)`,
  raw`\$\$(?!\s*\$)(?:${piece('$')})+\$\$`,
  raw`(?<![\w$])\$(?!\s)(?:${piece(raw`$\n`)})+(?<!\s)\$(?:(?![\w$({])|(?=th\b))`,
  raw`\\begin\{(?<name>[a-zA-Z]+\*?)\}[^\x60]{1,5000}?\\end\{\k<name>\}`,
  raw`\\boxed${braces(6)}`,
].join('|');

/** Words with no command among them, as in `$15, that is 15$`. Typesetting would run them together. */
export function isProse(written: string): boolean {
  return !/\\(?!boxed)[a-z]/i.test(written) && /\p{L}{2}\s+[\p{L}\d]|[\p{L}\d]\s+\p{L}{2}/u.test(written);
}

/** TeX drops what follows a `%`, and these commands hide or redefine what was written. */
const HIDES_TEXT = /(?<!\\)(?:\\\\)*%|\\(?:[hv]?phantom|[gex]?def|let|(?:re)?newcommand|(?:text)?color)/;

/** Chromium ignores the attribute that asks for these letters. */
function spellDoubleStruck(mathml: string): string {
  return mathml.replace(
    /(?<=<mi mathvariant="double-struck">)[A-Z]/g,
    (letter) => [...'ℂ𝔼𝔽ℍℕℙℚℝℤ'].find((sign) => sign.normalize('NFKC') === letter) ?? letter,
  );
}

/** A match of `FORMULA` as MathML, which needs no fonts. Undefined when that would not show all of it. */
export function typeset(written: string): string | undefined {
  if (HIDES_TEXT.test(written)) return undefined;
  const { length } = /^(?:\\[[(]|\$\$?)?/.exec(written)?.[0] ?? '';
  const displayMode = /^(?:\\\[|\$\$|\\begin)/.test(written);
  try {
    const mathml = katex.renderToString(written.slice(length, written.length - length), {
      displayMode,
      output: 'mathml',
      strict: 'ignore',
      maxSize: 10,
    });
    // A browser ignores a line break outside a table, and KaTeX draws only the name of a command that it distrusts.
    return /linebreak="newline"|mathcolor=/.test(mathml) ? undefined : spellDoubleStruck(mathml);
  } catch {
    return undefined;
  }
}

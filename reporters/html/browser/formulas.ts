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

/** Chromium ignores the attribute that asks for double-struck letters, and does not stretch a bar over several. */
function adaptToChromium(mathml: string): string {
  return mathml
    .replace(
      /(?<=<mi mathvariant="double-struck">)[A-Z]/g,
      (letter) => [...'ℂ𝔼𝔽ℍℕℙℚℝℤ'].find((sign) => sign.normalize('NFKC') === letter) ?? letter,
    )
    .replaceAll('<mo stretchy="true">‾</mo>', '<mrow class="bar"></mrow>');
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
    // Chromium draws no break outside a table and no rule inside one. Of a command that KaTeX distrusts, only the name shows.
    const isLossy = /linebreak="newline"|lines="[^"]*(?:solid|dashed)|mathcolor=/.test(mathml);
    return isLossy ? undefined : adaptToChromium(mathml);
  } catch {
    return undefined;
  }
}

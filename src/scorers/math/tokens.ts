import type { Fraction } from 'mathjs';
import { FUNCTIONS } from './functions.ts';
import { fraction } from './mathjs.ts';

const GREEK = 'alpha|beta|gamma|delta|epsilon|theta|lambda|mu|rho|sigma|tau|phi|varphi|psi|omega';

/** A letter, with any subscript. */
export const VARIABLE = String.raw`(?:\\(?:${GREEK})(?![a-z])|[a-zA-Z])(?:_(?:\w|\{\w+\}))?`;

const NUMBER = [
  String.raw`\d*\.\d*\\overline ?(?:\{\d+\}|\d)`,
  String.raw`[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?`,
  // `2e-1` is more likely to hold Euler's number, so a signed exponent needs a mantissa such as 1 or 2.5.
  String.raw`(?:\d*\.\d+|1)[eE][-+]\d{1,3}(?!\d)`,
  String.raw`(?:\d*\.)?\d+(?:[eE]\d{1,3}(?!\d))?`,
].join('|');
const NAME = [...FUNCTIONS.keys(), 'sqrt', 'log', 'pi'].join('|');
const TOKEN = new RegExp(String.raw`${NUMBER}|${NAME}|${VARIABLE}|\\[a-zA-Z]+|\S`, 'g');
const WHOLE_VARIABLE = new RegExp(`^${VARIABLE}$`);

/** Writes out what TeX and custom leave unsaid, so that the parser needs no special cases for it. */
function spellOut(text: string): string {
  return (
    text
      // A command takes one digit as its argument, so `\frac34` is three quarters.
      .replace(/(\\(?:frac|binom)) ?(\d) ?(\d)/g, '$1{$2}{$3}')
      .replace(/(\\(?:frac|binom)) ?(\d)/g, '$1{$2}')
      .replace(/(\\frac ?\{[^{}]*\}) ?(\d)/g, '$1{$2}')
      .replace(
        /(?<![\d.^_]|[\^_] |\\sqrt ?)(\d+)(?: ?\\frac ?\{ ?(\d+) ?\} ?\{ ?(\d+) ?\}| (\d+)\/(\d+))/g,
        readMixed,
      )
      .replace(/^-?\d{1,3}(?: \d{3})+$/, (digits) => digits.replaceAll(' ', ''))
  );
}

/** Only a proper fraction makes a mixed number. Beside any other, the whole number could as well be a factor. */
function readMixed(_: string, whole: string, ...parts: (string | undefined)[]): string {
  const [top = '', bottom = ''] = parts.slice(0, 4).filter((part) => part !== undefined);
  if (BigInt(top) >= BigInt(bottom)) throw new SyntaxError('The number is ambiguous.');
  return `(${whole}+${top}/${bottom})`;
}

/** Commands lose their backslash, so `\sqrt` and `sqrt` are one token. */
export function tokenize(text: string): string[] {
  return (spellOut(text).match(TOKEN) ?? []).map((token) =>
    isVariable(token) ? token.replace(/[{}]/g, '') : token.replace(/^\\(?=[a-z]{2})/, ''),
  );
}

export function isVariable(token: string): boolean {
  return WHOLE_VARIABLE.test(token);
}

export function isNumber(token: string): boolean {
  return /^(?:\d|\.[\d\\])/.test(token);
}

export function readNumber(token: string): Fraction {
  const [, whole = '', places = '', period, exponent = '0'] =
    /^(\d*)\.?(\d*)(?:\\overline ?\{?(\d+)\}?|e([-+]?\d+))?$/i.exec(token.replaceAll(',', '')) ?? [];
  const scale = 10n ** BigInt(places.length);
  const value = fraction(BigInt(whole + places), scale);
  if (period) return value.add(fraction(BigInt(period), scale * (10n ** BigInt(period.length) - 1n)));
  const shift = 10n ** BigInt(exponent.replace('-', ''));
  return value.mul(exponent.startsWith('-') ? fraction(1n, shift) : fraction(shift));
}

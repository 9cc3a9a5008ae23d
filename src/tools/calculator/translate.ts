import { CONSTANTS, FUNCTIONS } from './functions.ts';
import type { Value } from './numbers.ts';

const MAX_LENGTH = 1000;
const MAX_DEPTH = 50;

const DIGITS = String.raw`\d(?:_?\d)*`;
const DECIMAL = String.raw`(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?`;
const RADIX = '0x(?:_?[0-9a-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+';
const TOKEN = new RegExp(
  String.raw`(?<number>${RADIX}|${DECIMAL})|(?:math\.)?(?<name>[a-z_]\w*|π)|\*\*|//|\S`,
  'giu',
);

/** mathjs has no `//` and reads `%` as a percentage, so both borrow an operator of the same precedence. */
const SPELLINGS = new Map([
  ...[...'+-*/^(),'].map((sign): [string, string] => [sign, sign]),
  ...Object.entries({ '**': '^', '//': './', '%': '.*', '×': '*', '·': '*', '÷': '/', '−': '-' }),
]);

function literal(text: string): Value {
  const plain = text.replaceAll('_', '');
  return /^(\d+$|0[xob])/i.test(plain) ? BigInt(plain) : Number(plain);
}

/**
 * Respells Python for mathjs's parser, letting through nothing but numbers, known names and arithmetic.
 * Each number becomes a symbol in `values`, since mathjs would round a long integer and forget that 2.0 is a float.
 */
export function translate(expression: string): { source: string; values: Map<string, Value> } {
  if (expression.length > MAX_LENGTH)
    throw new Error(`the expression is longer than ${MAX_LENGTH} characters`);
  const values = new Map<string, Value>(CONSTANTS);
  let depth = 0;
  const tokens = [...expression.matchAll(TOKEN)].map(({ 0: token, groups, index }) => {
    if (groups?.number) {
      values.set(`n${index}`, literal(token));
      return `n${index}`;
    }
    const name = groups?.name === 'π' ? 'pi' : groups?.name;
    if (name) {
      if (!FUNCTIONS.has(name) && !CONSTANTS.has(name)) throw new Error(`name '${name}' is not defined`);
      return name;
    }
    if (token === '(' && ++depth > MAX_DEPTH)
      throw new Error(`brackets are nested more than ${MAX_DEPTH} deep`);
    if (token === ')') depth--;
    const spelling = SPELLINGS.get(token);
    if (!spelling) throw new Error(`unexpected character ${JSON.stringify(token)}`);
    return spelling;
  });
  if (tokens.length === 0) throw new Error('the expression is empty');
  return { source: tokens.join(' '), values };
}

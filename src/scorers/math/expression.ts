import { binomial, FUNCTIONS, factorial, logarithm, root } from './functions.ts';
import { LIMITS } from './limits.ts';
import { fraction } from './mathjs.ts';
import { abs, add, divide, E, I, multiply, negate, PI, power, subtract, type Value } from './numbers.ts';
import { isNumber, isVariable, readNumber, tokenize } from './tokens.ts';

export type Expression =
  { value: Value } | { variable: string } | { apply: (...values: Value[]) => Value; operands: Expression[] };

interface Reader {
  tokens: string[];
  depth: number;
  /** Between bars, the next bar closes an absolute value and does not open another. */
  isInBars: boolean;
}

const CONSTANTS = new Map(Object.entries({ pi: PI, e: E, i: I }));
const CLOSERS = new Map(Object.entries({ '(': ')', '{': '}', '[': ']', '|': '|' }));
const DEGREE = divide(PI, fraction(180n));

function call(apply: (...values: Value[]) => Value, ...operands: Expression[]): Expression {
  return { apply, operands };
}

function fail(): never {
  throw new SyntaxError('The text is not an expression.');
}

function take(reader: Reader, token: string): boolean {
  return reader.tokens[0] === token && reader.tokens.shift() !== undefined;
}

function isFunction(token: string): boolean {
  return token === 'log' || FUNCTIONS.has(token);
}

/** Whether a product goes on without a sign. A number does not continue it, since `2 3` is not 6. */
function startsFactor({ tokens: [token = ''], isInBars }: Reader): boolean {
  return token === '|' ? !isInBars : /^(?:[({[]|\\?[a-zA-Z])/.test(token);
}

function readSum(reader: Reader): Expression {
  let sum = readProduct(reader);
  for (;;) {
    if (take(reader, '+')) sum = call(add, sum, readProduct(reader));
    else if (take(reader, '-')) sum = call(subtract, sum, readProduct(reader));
    else return sum;
  }
}

function readProduct(reader: Reader): Expression {
  let product = readSigned(reader, readPower);
  for (;;) {
    if (take(reader, '*')) product = call(multiply, product, readSigned(reader, readPower));
    else if (take(reader, '/')) {
      product = call(divide, product, readSigned(reader, readPower));
      // People mean either thing by `1/2x`. Only `1/2 i` is plain.
      if (startsFactor(reader) && reader.tokens[0] !== 'i') fail();
    } else if (startsFactor(reader)) product = call(multiply, product, readPower(reader));
    else return product;
  }
}

function readSigned(reader: Reader, read: (reader: Reader) => Expression): Expression {
  if (take(reader, '-')) return call(negate, read(reader));
  take(reader, '+');
  return read(reader);
}

function readPower(reader: Reader): Expression {
  if (++reader.depth > LIMITS.depth) fail();
  let result = readAtom(reader);
  // A second `!` is left unread, since `5!!` is not the factorial of `5!`.
  if (take(reader, '!')) {
    result = call(factorial, result);
    // `3! 7!` is the one product in which a number follows without a sign.
    if (isNumber(reader.tokens[0] ?? '') && reader.tokens[1] === '!')
      result = call(multiply, result, readPower(reader));
  }
  if (take(reader, '^')) result = call(power, result, readSigned(reader, readPower));
  if (take(reader, '°')) result = call(multiply, result, { value: DEGREE });
  reader.depth--;
  return result;
}

function readGroup(reader: Reader, opener: string): Expression {
  const { isInBars } = reader;
  reader.isInBars = opener === '|';
  const inside = readSum(reader);
  if (!take(reader, CLOSERS.get(opener) ?? '')) fail();
  reader.isInBars = isInBars;
  return opener === '|' ? call(abs, inside) : inside;
}

/** Without brackets an argument runs up to the next function, so `\sin 2x \cos x` has two factors. */
function readArgument(reader: Reader): Expression {
  if (reader.tokens[0] === '(' || reader.tokens[0] === '{') return readAtom(reader);
  let argument = readSigned(reader, readPower);
  while (startsFactor(reader) && !isFunction(reader.tokens[0] ?? ''))
    argument = call(multiply, argument, readPower(reader));
  // `\sin x/2` could be half of the angle or half of the sine.
  return reader.tokens[0] === '/' && !isFunction(reader.tokens[1] ?? '') ? fail() : argument;
}

function readFunction(reader: Reader, name: string): Expression {
  // An unstated base is an unknown, so `\log 8 / \log 2` is 3 and `\log 100` is not 2.
  const base = name === 'log' && take(reader, '_') ? readAtom(reader) : { variable: 'base of log' };
  const isInverse = reader.tokens.slice(0, 5).join('') === '^{-1}';
  const exponent = take(reader, '^') ? readAtom(reader) : undefined;
  const argument = readArgument(reader);
  if (isInverse) return call(FUNCTIONS.get(`arc${name}`) ?? fail(), argument);
  const apply = FUNCTIONS.get(name);
  const result = apply ? call(apply, argument) : call(logarithm, argument, base);
  return exponent ? call(power, result, exponent) : result;
}

function readCommand(reader: Reader, name: string): Expression {
  if (name === 'frac') return call(divide, readAtom(reader), readAtom(reader));
  if (name === 'binom') return call(binomial, readAtom(reader), readAtom(reader));
  if (name !== 'sqrt') return isFunction(name) ? readFunction(reader, name) : fail();
  const degree = take(reader, '[') ? readGroup(reader, '[') : { value: fraction(2n) };
  return call(root, readAtom(reader), degree);
}

function readAtom(reader: Reader): Expression {
  const token = reader.tokens.shift() ?? fail();
  const constant = CONSTANTS.get(token);
  if (constant) return { value: constant };
  if (isNumber(token)) return { value: readNumber(token) };
  if (isVariable(token)) return { variable: token };
  if (CLOSERS.has(token)) return readGroup(reader, token);
  if (++reader.depth > LIMITS.depth) fail();
  const result = readCommand(reader, token);
  reader.depth--;
  return result;
}

/** Reads normalized text as one number or formula, and throws if it is anything else. */
export function parseExpression(text: string): Expression {
  const reader = { tokens: tokenize(text), depth: 0, isInBars: false };
  const expression = readSum(reader);
  return reader.tokens.length === 0 ? expression : fail();
}

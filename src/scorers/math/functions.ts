import { LIMITS } from './limits.ts';
import { fraction } from './mathjs.ts';
import { abs, divide, exp, inexact, isExact, ln, ONE, power, refuse, toReal, type Value } from './numbers.ts';

type Unary = (value: Value) => Value;

function onReals(name: 'sin' | 'cos' | 'asin' | 'acos' | 'atan'): Unary {
  return (value) => inexact(toReal(value)[name]());
}

const sin = onReals('sin');
const cos = onReals('cos');

/** `log` is not here, since without a subscript its base is a matter of custom. */
export const FUNCTIONS = new Map<string, Unary>([
  ['sin', sin],
  ['cos', cos],
  ['tan', (x) => divide(sin(x), cos(x))],
  ['cot', (x) => divide(cos(x), sin(x))],
  ['sec', (x) => divide(ONE, cos(x))],
  ['csc', (x) => divide(ONE, sin(x))],
  ['arcsin', onReals('asin')],
  ['arccos', onReals('acos')],
  ['arctan', onReals('atan')],
  ['exp', exp],
  ['ln', ln],
  ['abs', abs],
]);

export function root(value: Value, degree: Value): Value {
  return power(value, divide(ONE, degree));
}

export function logarithm(value: Value, base: Value): Value {
  return divide(ln(value), ln(base));
}

function toCount(value: Value): bigint {
  return isExact(value) && value.d === 1n && value.s > 0n ? value.n : refuse();
}

/** The product of `count` whole numbers, from `top` down. */
function fallingProduct(top: bigint, count: bigint): bigint {
  if (count > LIMITS.factorial || count * BigInt(String(top).length) > 2 * LIMITS.digits) refuse();
  let product = 1n;
  for (let step = 0n; step < count; step++) product *= top - step;
  return product;
}

export function factorial(value: Value): Value {
  const count = toCount(value);
  return fraction(fallingProduct(count, count));
}

export function binomial(total: Value, chosen: Value): Value {
  const [n, k] = [toCount(total), toCount(chosen)];
  if (k > n) return fraction(0n);
  const fewer = 2n * k < n ? k : n - k;
  return fraction(fallingProduct(n, fewer) / fallingProduct(fewer, fewer));
}

import {
  bitLength,
  float,
  fraction,
  MAX_DIGITS,
  magnitude,
  nearestFloat,
  nearestInteger,
  tooLarge,
  type Value,
} from './numbers.ts';
import { floatPower } from './operators.ts';

interface Builtin {
  /** The numbers of arguments that it accepts. */
  takes: number[];
  apply(x: Value, y?: Value): Value;
}

function unary(apply: (x: Value) => Value): Builtin {
  return { takes: [1], apply };
}

function onFloat(apply: (x: number) => number): Builtin {
  return unary((x) => apply(float(x)));
}

function toInteger(apply: (x: number) => number): Builtin {
  return unary((x) => (typeof x === 'bigint' ? x : BigInt(apply(x))));
}

/** Takes integers beyond a float's range too, as in `log(factorial(500))`. */
function logarithm(log: (x: number) => number, x: Value): number {
  if (x <= 0) throw new Error('math domain error');
  if (typeof x === 'number' || Number.isFinite(Number(x))) return log(Number(x));
  const bits = bitLength(x);
  return log(nearestFloat(x, 1n << BigInt(bits))) + log(2) * bits;
}

function log(x: Value, base?: Value): number {
  const divisor = base === undefined ? 1 : logarithm(Math.log, base);
  if (divisor === 0) throw new Error('division by zero');
  return logarithm(Math.log, x) / divisor;
}

function round(x: Value, places?: Value): Value {
  const [top, bottom] = fraction(x);
  if (places === undefined) return nearestInteger(top, bottom);
  if (typeof places !== 'bigint' || magnitude(places) > MAX_DIGITS) {
    throw new Error(`round() takes a whole number of places, up to ${MAX_DIGITS}`);
  }
  const [up, down] = places < 0n ? [1n, 10n ** -places] : [10n ** places, 1n];
  const scaled = nearestInteger(top * up, bottom * down) * down;
  if (typeof x === 'bigint') return scaled / up;
  return scaled === 0n ? 0 * x : nearestFloat(scaled, up);
}

function factorial(x: Value): bigint {
  if (typeof x !== 'bigint' || x < 0n)
    throw new Error('factorial() takes a whole number that is not negative');
  if (x > MAX_DIGITS) throw tooLarge();
  let product = 1n;
  for (let factor = 2n; factor <= x; factor++) product *= factor;
  return product;
}

export const CONSTANTS = new Map([
  ['pi', Math.PI],
  ['e', Math.E],
]);

export const FUNCTIONS = new Map<string, Builtin>([
  ...(['sqrt', 'exp', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan'] as const).map(
    (name): [string, Builtin] => [name, onFloat(Math[name])],
  ),
  ['log', { takes: [1, 2], apply: log }],
  ['ln', unary(log)],
  ['log10', unary((x) => logarithm(Math.log10, x))],
  ['log2', unary((x) => logarithm(Math.log2, x))],
  ['pow', { takes: [2], apply: (x, y = 1) => floatPower(float(x), float(y)) }],
  ['floor', toInteger(Math.floor)],
  ['ceil', toInteger(Math.ceil)],
  ['round', { takes: [1, 2], apply: round }],
  ['abs', unary((x) => (typeof x === 'bigint' ? magnitude(x) : Math.abs(x)))],
  ['factorial', unary(factorial)],
  ['radians', onFloat((x) => x * (Math.PI / 180))],
  ['degrees', onFloat((x) => x * (180 / Math.PI))],
]);

import type { BigNumber, Fraction } from 'mathjs';
import { LIMITS } from './limits.ts';
import { atan2, decimal, fraction } from './mathjs.ts';

/** The complex numbers of mathjs hold doubles, in which a decimal of 17 digits would pass for a square root. */
interface Complex {
  re: BigNumber;
  im: BigNumber;
}

/** Exact while it is rational. An operation throws where its result is undefined or cannot be trusted. */
export type Value = Fraction | Complex;

const ZERO = decimal(0);
const EXACT_CEILING = 10n ** BigInt(LIMITS.digits);

// Of the 90 digits, an inexact number keeps at most 25 before the point, so what lies past 60 places is rounding.
const LARGEST_EXPONENT = 25;
const NOISE_EXPONENT = -60;
const LONGEST_DENOMINATOR = 10n ** 50n;

export const ONE: Value = fraction(1n);
export const I: Value = { re: ZERO, im: decimal(1) };
export const PI: Value = { re: decimal(-1).acos(), im: ZERO };
export const E: Value = { re: decimal(1).exp(), im: ZERO };

export function isExact(value: Value): value is Fraction {
  return 'd' in value;
}

export function refuse(): never {
  throw new RangeError('The value is undefined or out of range.');
}

function exact(value: Fraction): Fraction {
  return value.n < EXACT_CEILING && value.d < EXACT_CEILING ? value : refuse();
}

function dropNoise(part: BigNumber): BigNumber {
  return part.e < NOISE_EXPONENT ? ZERO : part;
}

/** Refuses a number so large or so small that a real difference could be taken for rounding. */
export function inexact(re: BigNumber, im: BigNumber = ZERO): Complex {
  const value = { re: dropNoise(re), im: dropNoise(im) };
  const fits = (part: BigNumber): boolean => part.isFinite() && Math.abs(part.e) <= LARGEST_EXPONENT;
  return fits(value.re) && fits(value.im) ? value : refuse();
}

function toComplex(value: Value): Complex {
  if (!isExact(value)) return value;
  if (value.d > LONGEST_DENOMINATOR) refuse();
  return inexact(decimal(String(value.s * value.n)).div(String(value.d)));
}

export function toReal(value: Value): BigNumber {
  const { re, im } = toComplex(value);
  return im.isZero() ? re : refuse();
}

export function isZero(value: Value): boolean {
  return isExact(value) ? value.n === 0n : value.re.isZero() && value.im.isZero();
}

export function areEqual(left: Value, right: Value): boolean {
  if (isExact(left) && isExact(right)) return left.equals(right);
  const [a, b] = [toComplex(left), toComplex(right)];
  return dropNoise(a.re.minus(b.re)).isZero() && dropNoise(a.im.minus(b.im)).isZero();
}

export function negate(value: Value): Value {
  return isExact(value) ? value.neg() : { re: value.re.neg(), im: value.im.neg() };
}

export function add(left: Value, right: Value): Value {
  if (isExact(left) && isExact(right)) return exact(left.add(right));
  const [a, b] = [toComplex(left), toComplex(right)];
  return inexact(a.re.plus(b.re), a.im.plus(b.im));
}

export function subtract(left: Value, right: Value): Value {
  return add(left, negate(right));
}

export function multiply(left: Value, right: Value): Value {
  if (isExact(left) && isExact(right)) return exact(left.mul(right));
  const [a, b] = [toComplex(left), toComplex(right)];
  return inexact(a.re.times(b.re).minus(a.im.times(b.im)), a.re.times(b.im).plus(a.im.times(b.re)));
}

function squaredLength({ re, im }: Complex): BigNumber {
  return re.times(re).plus(im.times(im));
}

export function divide(left: Value, right: Value): Value {
  if (isZero(right)) refuse();
  if (isExact(right)) return multiply(left, right.inverse());
  const scale = squaredLength(right);
  return multiply(left, inexact(right.re.div(scale), right.im.neg().div(scale)));
}

export function abs(value: Value): Value {
  return isExact(value) ? value.abs() : inexact(squaredLength(value).sqrt());
}

export function exp(value: Value): Value {
  const { re, im } = toComplex(value);
  // Unchecked, a very small result would be dropped as rounding and so equal 0.
  if (re.abs().gt(LARGEST_EXPONENT * Math.LN10)) refuse();
  const length = re.exp();
  return im.isZero() ? inexact(length) : inexact(length.times(im.cos()), length.times(im.sin()));
}

export function ln(value: Value): Value {
  const z = toComplex(value);
  // A negated 0 would put the result on the other side of the branch cut.
  return inexact(squaredLength(z).ln().div(2), atan2(z.im.isZero() ? ZERO : z.im, z.re));
}

/** Every step is checked, so a result that is too large stops the work early. */
function integerPower(base: Value, exponent: bigint): Value {
  if (exponent < 0n) return divide(ONE, integerPower(base, -exponent));
  if (exponent === 0n) return ONE;
  if (isExact(base)) {
    const digits = BigInt(Math.max(String(base.n).length, String(base.d).length));
    // The estimate is less than four times too high, which it comes nearest to for a base of 2.
    if (base.n * base.d > 1n && digits * exponent > 4 * LIMITS.digits) refuse();
    return exact(fraction((base.s * base.n) ** exponent, base.d ** exponent));
  }
  const root = integerPower(base, exponent / 2n);
  const square = multiply(root, root);
  return exponent % 2n === 0n ? square : multiply(square, base);
}

export function power(base: Value, exponent: Value): Value {
  if (isZero(base)) return toReal(exponent).gt(0) ? base : refuse();
  if (!isExact(exponent)) return exp(multiply(exponent, ln(base)));
  const numerator = exponent.s * exponent.n;
  if (exponent.d === 1n) return exponent.n <= 1_000_000n ? integerPower(base, numerator) : refuse();
  const { re, im } = toComplex(base);
  if (im.isZero() && re.gt(0) && exponent.d === 2n) return power(inexact(re.sqrt()), fraction(numerator));
  // In school mathematics the cube root of -8 is -2, and not the principal complex root.
  if (im.isZero() && re.lt(0) && exponent.d % 2n === 1n && exponent.d < 100n) {
    const size = power(negate(base), exponent);
    return numerator % 2n === 0n ? size : negate(size);
  }
  return exp(multiply(exponent, ln(base)));
}

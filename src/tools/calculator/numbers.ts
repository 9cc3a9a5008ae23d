/** Python's `int` is a bigint, and its `float` a number. */
export type Value = bigint | number;

/** Python refuses to print a longer integer, too. */
export const MAX_DIGITS = 4300;
const TOO_LARGE = 10n ** BigInt(MAX_DIGITS);

export function tooLarge(): Error {
  return new Error('the result is too large');
}

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function bitLength(value: bigint): number {
  return magnitude(value).toString(2).length;
}

/** Every step passes through here, which bounds the work of the next. */
export function bounded<T extends Value>(value: T): T {
  if (Number.isNaN(value)) throw new Error('math domain error');
  if (typeof value === 'bigint' ? magnitude(value) >= TOO_LARGE : !Number.isFinite(value)) throw tooLarge();
  return value;
}

export function float(value: Value): number {
  return bounded(Number(value));
}

/** A value as an exact numerator and denominator. */
export function fraction(value: Value): [bigint, bigint] {
  if (typeof value === 'bigint') return [value, 1n];
  let scaled = value;
  let doublings = 0n;
  for (; !Number.isInteger(scaled); doublings++) scaled *= 2;
  return [BigInt(scaled), 1n << doublings];
}

/** The integer nearest to a quotient, ties to even. */
export function nearestInteger(top: bigint, bottom: bigint): bigint {
  const [dividend, divisor] = [magnitude(top), magnitude(bottom)];
  const whole = dividend / divisor;
  const excess = 2n * (dividend % divisor) - divisor;
  const nearest = excess > 0n || (excess === 0n && whole % 2n === 1n) ? whole + 1n : whole;
  return top < 0n !== bottom < 0n ? -nearest : nearest;
}

/** The float nearest to a quotient, even of integers that no float can hold. */
export function nearestFloat(top: bigint, bottom: bigint): number {
  const [dividend, divisor] = [magnitude(top), magnitude(bottom)];
  const over = (exponent: number): [bigint, bigint] =>
    exponent < 0 ? [dividend << BigInt(-exponent), divisor] : [dividend, divisor << BigInt(exponent)];
  const estimate = bitLength(dividend) - bitLength(divisor);
  const [high, low] = over(estimate);
  // The place of the last of 53 bits, but no lower than the smallest float's.
  const last = Math.max(estimate - (high < low ? 53 : 52), -1074);
  const size = Number(nearestInteger(...over(last))) * 2 ** last;
  return top < 0n !== bottom < 0n ? -size : size;
}

/** As Python's `repr` does. */
export function render(value: Value): string {
  if (typeof value === 'bigint') return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e16) return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

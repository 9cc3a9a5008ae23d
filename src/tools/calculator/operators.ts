import { bitLength, float, fraction, MAX_DIGITS, nearestFloat, tooLarge, type Value } from './numbers.ts';

type Operator = (left: Value, right: Value) => Value;

const MAX_EXACT_EXPONENT = 400;

/** Two integers stay integers; anything else is done in floats. */
function mixed(
  onIntegers: (a: bigint, b: bigint) => Value,
  onFloats: (a: number, b: number) => Value,
): Operator {
  return (a, b) =>
    typeof a === 'bigint' && typeof b === 'bigint' ? onIntegers(a, b) : onFloats(float(a), float(b));
}

function dividing(operator: Operator): Operator {
  return (a, b) => {
    if (Number(b) === 0) throw new Error('division by zero');
    return operator(a, b);
  };
}

/** In Python a remainder has the divisor's sign. */
function integerRemainder(a: bigint, b: bigint): bigint {
  return ((a % b) + b) % b;
}

function floatRemainder(a: number, b: number): number {
  const rest = a % b;
  if (rest === 0) return 0 * b;
  return rest < 0 === b < 0 ? rest : rest + b;
}

/** Not `floor(a / b)`, whose division can round up to a whole number: 1 // 0.1 is 9.0. */
function floatQuotient(a: number, b: number): number {
  const rest = a % b;
  const quotient = (a - rest) / b - (rest !== 0 && rest < 0 !== b < 0 ? 1 : 0);
  if (quotient === 0) return 0 * (a / b);
  const whole = Math.floor(quotient);
  return quotient - whole > 0.5 ? whole + 1 : whole;
}

export function floatPower(base: number, exponent: number): number {
  if (base === 0 && exponent < 0) throw new Error('division by zero');
  if (exponent === 0.5 && base > 0) return Math.sqrt(base);
  const rough = base ** exponent;
  const exact = Number.isInteger(exponent) && Math.abs(exponent) <= MAX_EXACT_EXPONENT;
  if (!exact || rough === 0 || !Number.isFinite(rough)) return rough;
  // JavaScript's power can miss by one bit, which would show in something as common as 10**-5.
  const [top, bottom] = fraction(base);
  const times = BigInt(Math.abs(exponent));
  return exponent < 0
    ? nearestFloat(bottom ** times, top ** times)
    : nearestFloat(top ** times, bottom ** times);
}

function integerPower(base: bigint, exponent: bigint): Value {
  if (exponent < 0n) return floatPower(float(base), float(exponent));
  if (bitLength(base) === 1) return base ** (exponent > 2n ? 2n - (exponent % 2n) : exponent);
  // Refused by estimate, before the work is done.
  if ((bitLength(base) - 1) * Number(exponent) * Math.log10(2) > MAX_DIGITS) throw tooLarge();
  return base ** exponent;
}

/** By mathjs's spelling, in which `./` stands for Python's `//` and `.*` for its `%`. */
// biome-ignore format: one operator a line
export const OPERATORS = new Map<string, Operator>([
  ['+', mixed((a, b) => a + b, (a, b) => a + b)],
  ['-', mixed((a, b) => a - b, (a, b) => a - b)],
  ['*', mixed((a, b) => a * b, (a, b) => a * b)],
  ['/', dividing(mixed(nearestFloat, (a, b) => a / b))],
  ['./', dividing(mixed((a, b) => (a - integerRemainder(a, b)) / b, floatQuotient))],
  ['.*', dividing(mixed(integerRemainder, floatRemainder))],
  ['^', mixed(integerPower, floatPower)],
]);

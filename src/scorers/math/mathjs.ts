import type { BigNumber, Fraction } from 'mathjs';
import { BigNumberDependencies, create, FractionDependencies } from 'mathjs';

// Only the two classes are taken. The functions of mathjs would bring its matrices and units into the bundle.
const math = create({ ...BigNumberDependencies, ...FractionDependencies }, { precision: 90 });

// The published types leave out the constructors.
const classes = math as unknown as {
  BigNumber: (new (value: string | number) => BigNumber) & { atan2(y: BigNumber, x: BigNumber): BigNumber };
  Fraction: new (numerator: bigint, denominator: bigint) => Fraction;
};

export function fraction(numerator: bigint, denominator = 1n): Fraction {
  return new classes.Fraction(numerator, denominator);
}

/** A number with 90 significant digits. */
export function decimal(value: string | number): BigNumber {
  return new classes.BigNumber(value);
}

export function atan2(y: BigNumber, x: BigNumber): BigNumber {
  return classes.BigNumber.atan2(y, x);
}

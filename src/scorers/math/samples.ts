import { deriveSeed } from '../../util/hash.ts';
import type { Expression } from './expression.ts';
import { spend, type WorkLimit } from './limits.ts';
import { fraction } from './mathjs.ts';
import { add, areEqual, divide, isExact, isZero, multiply, negate, subtract, type Value } from './numbers.ts';

/** A formula's value at each fixed point, or undefined where it has none. */
export type Samples = (Value | undefined)[];

/** The range of the variables at each point. Negative and distant ones tell `|x - 9|` from `9 - x`. */
const RANGES: [from: number, to: number][] = [
  [0, 1],
  [0, 1],
  [1, 4],
  [-1, 1],
  [-4, 0],
  [50, 500],
  [-500, -50],
];

const DENOMINATOR = 997;
const CHEAP_OPERATIONS = new Set<unknown>([add, subtract, multiply, divide, negate]);

/** The value depends on the name alone, so each answer is evaluated once, whatever it is compared with. */
function valueAt(variable: string, point: number): Value {
  const [from, to] = RANGES[point] ?? [0, 1];
  const draw = deriveSeed(variable, point);
  const numerator = from * DENOMINATOR + 1 + (draw % ((to - from) * DENOMINATOR - 1));
  return fraction(BigInt(numerator), BigInt(DENOMINATOR));
}

/** Reducing a fraction takes time as the square of its length. */
function weigh(value: Value): number {
  return isExact(value) ? (value.n.toString(16).length * value.d.toString(16).length) / 5000 : 2;
}

function evaluate(expression: Expression, point: number, allowance: WorkLimit): Value {
  if ('value' in expression) return expression.value;
  if ('variable' in expression) return valueAt(expression.variable, point);
  const operands = expression.operands.map((operand) => evaluate(operand, point, allowance));
  spend(allowance, 'work', 1 + operands.reduce((sum, operand) => sum + weigh(operand), 0));
  if (CHEAP_OPERATIONS.has(expression.apply)) return expression.apply(...operands);
  // A series costs as much when it ends in a refusal, so it is paid for first, and refunded if none was needed.
  spend(allowance, 'work', 200);
  const result = expression.apply(...operands);
  if (isExact(result)) spend(allowance, 'work', weigh(result) - 195);
  return result;
}

function hasVariable(expression: Expression): boolean {
  return 'operands' in expression ? expression.operands.some(hasVariable) : 'variable' in expression;
}

function attempt<Result>(compute: () => Result): Result | undefined {
  try {
    return compute();
  } catch {
    return undefined;
  }
}

/** Undefined for a formula that has a value at too few points to be told from others. */
export function sample(expression: Expression, allowance: WorkLimit): Samples | undefined {
  const at = (point: number): Value | undefined => attempt(() => evaluate(expression, point, allowance));
  const samples: Samples = hasVariable(expression)
    ? RANGES.map((_, point) => at(point))
    : Array(RANGES.length).fill(at(0));
  return allowance.work >= 0 && samples.filter(Boolean).length >= 3 ? samples : undefined;
}

export function areSameSamples(left: Samples, right: Samples): boolean {
  return left.every((a, point) => {
    const b = right[point];
    return a && b ? attempt(() => areEqual(a, b)) : a === b;
  });
}

export function isConstant(samples: Samples): boolean {
  return areSameSamples(samples, Array(samples.length).fill(samples.find(Boolean)));
}

/** The samples over the first that is not 0, which is the same for an equation and for any multiple of it. */
export function withoutScale(samples: Samples): Samples {
  const scale = samples.find((value) => value && !isZero(value));
  return scale ? samples.map((value) => value && attempt(() => divide(value, scale))) : samples;
}

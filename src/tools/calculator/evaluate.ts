import type { FunctionNode, MathNode, OperatorNode, ParenthesisNode, SymbolNode } from 'mathjs';
import { FUNCTIONS } from './functions.ts';
import { bounded, type Value } from './numbers.ts';
import { OPERATORS } from './operators.ts';

type Values = ReadonlyMap<string, Value>;

const NO_OPERATOR = 'invalid syntax: write * to multiply';

function operate({ op, args, implicit }: OperatorNode, values: Values): Value {
  if (implicit) throw new Error(NO_OPERATOR);
  const [left, right] = args.map((arg) => evaluate(arg, values));
  const operator = OPERATORS.get(op);
  if (left === undefined || !operator) throw new SyntaxError();
  if (right === undefined) return op === '-' ? -left : left;
  return operator(left, right);
}

function call({ fn, args }: FunctionNode, values: Values): Value {
  const known = FUNCTIONS.get(fn.name);
  if (!known) throw new Error(NO_OPERATOR);
  const [first, ...rest] = args.map((arg) => evaluate(arg, values));
  if (first === undefined || !known.takes.includes(args.length)) {
    throw new Error(`${fn.name}() takes ${known.takes.join(' or ')} argument(s), not ${args.length}`);
  }
  return known.apply(first, rest[0]);
}

function lookUp({ name }: SymbolNode, values: Values): Value {
  const value = values.get(name);
  if (value === undefined) throw new Error(`${name} is a function: write ${name}(...)`);
  return value;
}

/** Walks mathjs's tree with Python's arithmetic. mathjs itself evaluates nothing. */
export function evaluate(node: MathNode, values: Values): Value {
  switch (node.type) {
    case 'ParenthesisNode':
      return evaluate((node as ParenthesisNode).content, values);
    case 'SymbolNode':
      return bounded(lookUp(node as SymbolNode, values));
    case 'OperatorNode':
      return bounded(operate(node as OperatorNode, values));
    case 'FunctionNode':
      return bounded(call(node as FunctionNode, values));
    default:
      throw new SyntaxError();
  }
}

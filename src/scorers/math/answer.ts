import { areSameSamples, type Samples } from './samples.ts';

type Shape =
  /** What could not be read as mathematics. */
  | { kind: 'text'; text: string }
  /** `word` is set where there are only letters, which may be a word or a product. */
  | { kind: 'formula'; samples: Samples; unit?: string; word?: string }
  /** An equation that names no value. Its `balance` says all there is to say. */
  | { kind: 'equation' }
  /** A tuple, an interval or a matrix. `layout` is the brackets, or the size. */
  | { kind: 'ordered'; layout: string; items: ParsedAnswer[] }
  | { kind: 'list' | 'union'; items: ParsedAnswer[] };

export type ParsedAnswer = Shape & {
  /** The `x` of `x = 3`, which may be left out. */
  name?: string;
  /** For an equation, one side less the other, without its scale. */
  balance?: Samples;
};

/** A label may be left out, but two that are stated must agree. */
function areCompatible(left: string | undefined, right: string | undefined): boolean {
  return left === undefined || right === undefined || left === right;
}

function areSameInAnyOrder(left: ParsedAnswer[], right: ParsedAnswer[]): boolean {
  const unmatched = [...right];
  return (
    left.length === right.length &&
    left.every((item) => {
      const index = unmatched.findIndex((other) => areSame(item, other));
      return index >= 0 && unmatched.splice(index, 1).length > 0;
    })
  );
}

function areSameInOrder(left: ParsedAnswer[], right: ParsedAnswer[]): boolean {
  return (
    left.length === right.length && right.every((item, index) => areSame(left[index] as ParsedAnswer, item))
  );
}

function unitOf(answer: ParsedAnswer): string | undefined {
  return answer.kind === 'formula' ? answer.unit : undefined;
}

export function areSame(left: ParsedAnswer, right: ParsedAnswer): boolean {
  if (!areCompatible(unitOf(left), unitOf(right))) return false;
  if (left.balance && right.balance && areSameSamples(left.balance, right.balance)) return true;
  if (!areCompatible(left.name, right.name)) return false;
  if (left.kind === 'text' && right.kind === 'text') return left.text === right.text;
  if (left.kind === 'formula' && right.kind === 'formula')
    // As products, "east" and "seat" would be equal.
    return left.word && right.word ? left.word === right.word : areSameSamples(left.samples, right.samples);
  if (left.kind === 'ordered' && right.kind === 'ordered')
    return left.layout === right.layout && areSameInOrder(left.items, right.items);
  if ((left.kind === 'list' || left.kind === 'union') && right.kind === left.kind)
    return areSameInAnyOrder(left.items, right.items);
  return false;
}

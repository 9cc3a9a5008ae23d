import type { MathNode } from 'mathjs';
import { create, parseDependencies } from 'mathjs/number';

// A module of its own, so that the bundler keeps the parser alone, in a chunk that loads on the first call.
const math = create({ ...parseDependencies });

export function parse(source: string): MathNode {
  return math.parse(source);
}

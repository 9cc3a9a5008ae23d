import { createHash } from 'node:crypto';
import { MersenneTwister19937 } from 'random-js';
import type { BuiltTask, PosedQuestion, Question } from '../../core/task.ts';
import { createRandom, shuffled, shuffledBy } from '../../util/random.ts';
import { LETTERS } from './letters.ts';

/** Python's `random.Random(key).shuffle(items)`. */
function pythonShuffled(items: number[], key: string): number[] {
  const bytes = Buffer.concat([Buffer.from(key), createHash('sha512').update(key).digest()]);
  const words: number[] = [];
  for (let rest = BigInt(`0x${bytes.toString('hex')}`); rest > 0n; rest >>= 32n) {
    words.push(Number(BigInt.asIntN(32, rest)));
  }
  const twister = MersenneTwister19937.seedWithArray(words);
  return shuffledBy(items, (n) => {
    for (;;) {
      const draw = twister.next() >>> Math.clz32(n);
      if (draw < n) return draw;
    }
  });
}

/** Skips orders that an earlier repeat had, until every order has had its turn. */
function drawOrder(repeat: number, key: string, draw: (key: string) => number[]): number[] {
  let order = draw(key);
  // From 19 options the count is rounded, but then it is far above any repeat.
  const possibleOrders = order.reduce((product, _, index) => product * (index + 1), 1);
  const seen = new Set([order.join()]);
  for (let attempt = 1; seen.size <= repeat % possibleOrders; attempt++) {
    order = draw(`${key}|${attempt}`);
    seen.add(order.join());
  }
  return order;
}

export function pose(
  question: Question,
  { shuffle, shuffleSeed, repeat }: Parameters<BuiltTask['pose']>[1],
): PosedQuestion {
  const gold = LETTERS.indexOf(question.answer);
  const positions = [...question.choices.keys()];
  const draws = {
    seedrandom: (key: string) => shuffled(positions, createRandom(key)),
    // The reference lists the right option first, then shuffles.
    python: (key: string) =>
      pythonShuffled([gold, ...positions.filter((position) => position !== gold)], key),
  };
  const order =
    shuffle === 'none' ? positions : drawOrder(repeat, `${shuffleSeed}|${question.id}`, draws[shuffle]);
  const choices = order.map((position) => question.choices[position] ?? '');
  const options = choices.map((choice, position) => `${LETTERS[position]}) ${choice}`);
  return {
    prompt: [question.text, '', ...options].join('\n'),
    choices,
    gold: LETTERS.charAt(order.indexOf(gold)),
  };
}

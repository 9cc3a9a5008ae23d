import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawSample } from './questions.ts';

const build = (sizes) =>
  sizes.flatMap((size, domain) =>
    Array.from({ length: size }, (_, n) => ({ id: `${domain}-${n}`, domain: `d${domain}` })),
  );

test('a sample has its size, gives each domain its share, and ignores the order of the rows', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(sizes, fc.nat(), fc.nat(), (sizes, any, seed) => {
      const questions = build(sizes);
      const size = 1 + (any % questions.length);
      const drawn = drawSample(questions, size, seed);
      expect(drawn).toHaveLength(size);
      for (const [domain, members] of sizes.entries()) {
        const count = drawn.filter((question) => question.domain === `d${domain}`).length;
        expect(Math.abs(count - (members * size) / questions.length)).toBeLessThan(1);
      }
      expect(drawSample(questions.toReversed(), size, seed)).toEqual(drawn.toReversed());
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a question in a small domain is as likely to be drawn as any other', () => {
  const questions = build([1, 9, 10]);
  const hits = Array.from({ length: 1000 }, (_, seed) => drawSample(questions, 4, seed)).filter(
    ([first]) => first.id === '0-0',
  );
  expect(hits.length / 1000).toBeCloseTo(0.2, 1);
});

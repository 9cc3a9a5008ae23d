import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeTensor } from './gguf.ts';

const fromHalf = (bits) =>
  bits < 1024 ? bits * 2 ** -24 : (1 + (bits % 1024) / 1024) * 2 ** ((bits >> 10) - 15);

test('a quantized weight is within half a step of the original, plus the rounding of its scale', () => {
  const units = fc.array(fc.integer({ min: -1000, max: 1000 }), { minLength: 64, maxLength: 64 });
  fc.assert(
    fc.property(units, fc.integer({ min: -40, max: 5 }), (values, power) => {
      const weights = Float32Array.from(values, (value) => value * 2 ** power);
      const data = encodeTensor({ name: 'matrix', shape: [2, 32] }, weights);
      for (const [i, weight] of weights.entries()) {
        const block = i >> 5;
        const step = Math.max(...weights.subarray(block * 32, block * 32 + 32).map(Math.abs)) / 127;
        const scale = fromHalf(data.readUInt16LE(block * 34));
        expect(Math.abs(scale - step)).toBeLessThanOrEqual(Math.max(step * 2 ** -11, 2 ** -25));
        expect(Math.abs(data.readInt8(block * 34 + 2 + (i % 32)) * step - weight)).toBeLessThanOrEqual(
          step * 0.5001,
        );
      }
    }),
    { seed: 1 },
  );
});

test('a block of zeros stays zero, padded to the alignment', () => {
  expect(encodeTensor({ name: 'matrix', shape: [1, 32] }, new Float32Array(32))).toEqual(Buffer.alloc(64));
});

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { openSpool } from './spool.ts';

test('texts of any size come back whole in any order, and no file is left', () => {
  const folder = scratch();
  const item = fc.record({ unit: fc.constantFrom('a', 'é', '😀'), count: fc.nat(100_000), rank: fc.nat() });
  const property = fc.property(fc.array(item), (items) => {
    const spool = openSpool(join(folder, 'spool'));
    const stored = items.map(({ unit, count, rank }, index) => {
      const text = `${index}${unit.repeat(count)}`;
      return { text, rank, extent: spool.append(text) };
    });
    expect(readdirSync(folder)).toEqual([]);
    const wrong = stored
      .sort((a, b) => a.rank - b.rank)
      .filter(({ text, extent }) => spool.read(extent).toString() !== text);
    spool.close();
    expect(wrong).toHaveLength(0);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { readLines, writeJsonLines } from './files.ts';

test('JSON lines come back as they were written, whatever characters they hold and wherever chunks end', async () => {
  const path = join(scratch(), 'rows.jsonl');
  const row = fc
    .tuple(fc.string({ unit: 'binary' }), fc.nat(60_000))
    .map(([text, count]) => `${text}\u2028\r${'é😀'.repeat(count)}`);
  const property = fc.asyncProperty(fc.array(row, { maxLength: 4 }), async (rows) => {
    writeJsonLines(path, rows);
    const read = [];
    for await (const line of readLines(path)) read.push(JSON.parse(line.toString()));
    expect(read).toEqual(rows);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

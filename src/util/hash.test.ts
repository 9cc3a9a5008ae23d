import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { deriveSeed, hashJson } from './hash.ts';

// Journals and caches are keyed by these values: a change would make users pay again.

test('a hash is the SHA-256 of compact, key-sorted JSON', () => {
  const expected = createHash('sha256').update('{"a":[2,1],"b":{"c":null,"d":"é"}}').digest('hex');
  expect(hashJson({ b: { d: 'é', c: null }, a: [2, 1], unset: undefined })).toBe(expected);
});

test('a seed keeps its value', () => {
  expect(deriveSeed(0, 'gpqa_02aae53797', 0, 'solver', 0, 0)).toBe(1927452046);
});

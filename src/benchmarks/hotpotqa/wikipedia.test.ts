import { expect, test } from 'vitest';
import { clampTopK, formatHits, formatPage } from './wikipedia.ts';

test('the number of hits is a whole number from 1 to 10', () => {
  expect([-1, 0, Number.NaN, 2.9, 10, 11, Infinity].map(clampTopK)).toEqual([1, 1, 1, 2, 10, 10, 10]);
});

test('a hit takes one line, and a long query is not echoed whole', () => {
  expect(formatHits('q', [{ title: 'Nile', summary: 'A river.\nIt is long. ' }])).toBe(
    '- Nile: A river. It is long.',
  );
  expect(formatHits('x'.repeat(9000), [])).toMatch(/^\[No page matches "x{200}\.\.\."\.\]$/);
});

test.each([1, 3999, 4000, 4001, 8000, 9001])('following the notes reads all of %i characters', (length) => {
  const text = `x${'𝄞'.repeat(length - 1)}`;
  const parts = [];
  for (let offset = '0'; offset; ) {
    const [part, note] = formatPage(text, Number(offset)).split('\n');
    expect(part).not.toMatch(/\p{Cs}/u);
    parts.push(part);
    offset = note?.match(/use offset (\d+)/)[1];
  }
  expect(parts.join('')).toBe(text);
  expect(parts).toHaveLength(Math.ceil(length / 4000));
});

test('odd offsets and empty pages', () => {
  expect([-5, Number.NaN, 1.5].map((offset) => formatPage('abc', offset))).toEqual(['abc', 'abc', 'bc']);
  expect(formatPage('abc', 3)).toBe('ERROR: offset 3 is past the end of the page, which has 3 characters.');
  expect(formatPage('', 0)).toBe('[The page has no text.]');
});

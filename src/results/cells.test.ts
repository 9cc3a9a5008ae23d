import fc from 'fast-check';
import { expect, test } from 'vitest';
import { holdsText, toCell } from './cells.ts';

test.for([
  ...['=1+1', '+44 20', '- a list', '@SUM(A1)', '＝1', '007', '1e5', '1E+5', '1.50', '1/2', '12:30', '5 PM'],
  ...['50%', '$5', '(5)', '1,000', '2031-05-06', 'March 5', '5-Sept', 'true', '123456789012'],
])('%s is kept from being run or converted', (text) => {
  expect(toCell(text)).toBe(`'${text}`);
  expect(toCell(`\t\r\n ${text}`)).toBe(`'${text}`);
});

test.for(['0', '42', 'q1', 'e2', '30 days', '5 marbles', 'May', 'a=b', 'Café\nau lait', "'tis", ''])(
  '%j is written as it is',
  (text) => expect(toCell(text)).toBe(text),
);

test('a long text fits a cell, and is still told from one that differs only where it was cut', () => {
  const [one, other] = ['a', 'b'].map((middle) => `=${'😀'.repeat(20_000)}${middle}${'z'.repeat(40_000)}`);
  expect(toCell(one).length).toBeLessThanOrEqual(32_767);
  expect([one, other].map((text) => holdsText(toCell(one), text))).toEqual([true, false]);
});

test('any cell starts no formula, and is known again after a spreadsheet has saved it', () => {
  const unit = fc.oneof(
    fc.constantFrom(..."=-'\r\n\t \0\x1b\ud83d1e"),
    fc.string({ unit: 'grapheme', maxLength: 1 }),
  );
  const save = fc.constantFrom(
    (cell) => cell,
    (cell) => cell.replaceAll('\n', '\r\n'),
    (cell) => cell.replaceAll('\n', '\r'),
    (cell) => cell.replace(/^'/, ''),
    (cell) => `'${cell} `,
    (cell) => cell.normalize('NFD').replaceAll(' ', '\u00a0'),
  );
  const property = fc.property(fc.string({ unit }), save, (text, change) => {
    const cell = Buffer.from(toCell(text)).toString();
    expect(cell).not.toMatch(/^\s*[=+@-]|[^\P{Cc}\n\t]/u);
    expect(holdsText(change(cell), text)).toBe(true);
    expect(holdsText(change(cell), `${text}x`)).toBe(false);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

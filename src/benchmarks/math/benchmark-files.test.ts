import { expect, test } from 'vitest';
import { readJson, readJsonLines } from '../../../test/support/fixtures.ts';
import { CORRECTED_GOLDS } from './corrected-golds.ts';

test('the splits do not overlap, and hold every problem whose gold is corrected', () => {
  const splits = readJson('benchmarks/math/math_splits.json');
  expect([splits.train.length, splits.validation.length, splits.test.length]).toEqual([150, 50, 100]);
  const ids = Object.values(splits).flat();
  expect(new Set(ids).size).toBe(300);
  expect(ids).toEqual(expect.arrayContaining(Object.keys(CORRECTED_GOLDS)));
});

test('the answers of the sample problems follow by computation', () => {
  const factorial = (n) => (n === 0 ? 1 : n * factorial(n - 1));
  const solve = (holds) => Array.from({ length: 201 }, (_, n) => n - 100).filter(holds);
  const rows = readJsonLines('benchmarks/math/sample.jsonl');
  expect(rows.map(({ id, expected }) => [id, expected])).toEqual([
    ['sample_factorials', `${factorial(7) / factorial(5)}`],
    ['sample_linear', `${solve((x) => 3 * x + 5 === 26)}`],
    ['sample_fractions', `\\frac{${3 + 2}}{${2 * 3}}`],
    ['sample_diagonal', `${Math.sqrt((3 ** 2 + 3 ** 2) / 2)}\\sqrt{2}`],
    ['sample_remainder', `${100 % 7}`],
    ['sample_pairs', `${factorial(5) / factorial(2) / factorial(3)}`],
    ['sample_roots', solve((x) => x ** 2 - 5 * x + 6 === 0).join(', ')],
    ['sample_dot_product', `${1 * 4 + 2 * 5 + 3 * 6}`],
  ]);
});

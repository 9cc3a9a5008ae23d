import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../../test/support/fixtures.ts';
import { calculator } from './index.ts';

const run = (expression) => calculator.run({ expression });

test.each(readJsonLines('test/fixtures/calculator.jsonl'))('$expression is $result', async (row) => {
  const result = await run(row.expression);
  if (row.result === 'ERROR') expect(result).toMatch(/^ERROR: \S/);
  else expect(result).toBe(row.result);
});

test.each([
  ['10**-5', '1e-05'],
  ['10.0**23', '1e+23'],
  ['1 // 0.1', '9.0'],
  ['-0.0', '-0.0'],
  ['6.0 % -3', '-0.0'],
  ['10**400 / 10**399', '10.0'],
  ['1 / 2**1074', '5e-324'],
  ['log10(10**400)', '400.0'],
  ['(-1)**(10**100 + 1)', '-1'],
  ['round(2.5)', '2'],
  ['round(2.675, 2)', '2.67'],
  ['round(1250, -2)', '1200'],
  ['factorial(20)', '2432902008176640000'],
  ['0xff + 0b11', '258'],
  ['cos(radians(180)) * π', '-3.141592653589793'],
  ['1 +\n2', '3'],
])('%j is %s', async (expression, result) => {
  expect(await run(expression)).toBe(result);
});

test.each([
  ['1+'.repeat(500).concat('1'), 'longer than 1000'],
  [`${'('.repeat(51)}1${')'.repeat(51)}`, 'nested more than 50'],
  ['10**4000 * 10**4000', 'too large'],
  ['factorial(10**9)', 'too large'],
  ['1e308 * 10', 'too large'],
  ['(-8) ** (1/3)', 'math domain error'],
  ['0 ** -1', 'division by zero'],
  ['(2)(3)', 'write * to multiply'],
  ['1/2 pi', 'write * to multiply'],
  ['1,000', 'invalid syntax'],
  ['sqrt', 'write sqrt(...)'],
  ['sqrt(1, 2)', 'takes 1 argument'],
  ['n0 + 1', "name 'n0' is not defined"],
])('refusal %#: says why', async (expression, reason) => {
  expect(await run(expression)).toMatch(/^ERROR: /);
  expect(await run(expression)).toContain(reason);
});

test('the longest chains that fit are evaluated', async () => {
  expect(await run(`${'-'.repeat(999)}1`)).toBe('-1');
  expect(await run(`${'1^'.repeat(499)}1`)).toBe('1');
});

test('integer division, remainder and true division agree with each other', async () => {
  const integers = fc.bigInt({ min: -(2n ** 53n), max: 2n ** 53n });
  await fc.assert(
    fc.asyncProperty(integers, integers.filter(Boolean), async (a, b) => {
      expect(await run(`(${a}) // (${b}) * (${b}) + (${a}) % (${b})`)).toBe(String(a));
      expect(Number(await run(`(${a}) / (${b})`))).toBe(Number(a) / Number(b));
    }),
    { seed: 1 },
  );
});

test('any run of tokens gives a number or a reason of our own', async () => {
  const token = fc.constantFrom(...'1 2.5 pi sqrt log ( ) , + - * ** // % . e'.split(' '), ' ');
  await fc.assert(
    fc.asyncProperty(fc.array(token, { maxLength: 10 }), async (tokens) => {
      expect(await run(tokens.join(''))).toMatch(
        /^-?\d[\d.e+-]*$|^ERROR: (invalid|name|unexpected c|the |math|division|\w+\(\) takes|\w+ is a function)/,
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});

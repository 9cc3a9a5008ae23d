import { expect, test } from 'vitest';
import { numeric } from '../../src/scorers/numeric.ts';
import { exact, includes, tokenF1 } from '../../src/scorers/text.ts';

async function score(scorer, output, expected) {
  const result = await scorer({ output, expected });
  return Number(result.score ?? result);
}

test.for([
  ' ',
  '\n',
  '*',
  '**a ',
  '`',
  '_a ',
  '1',
  '1,',
  '1 ',
  'a-',
  '北京',
  '\u0301\u0316',
  '\\boxed{',
  '\\text{',
  '. Answer: ',
])('a megabyte of %j is read to the end', { timeout: 120_000 }, async (filler) => {
  const output = `x${filler.repeat(1e6 / filler.length)}\n\nAnswer: 42`;
  const scores = [exact(), includes(), numeric()].map((scorer) => score(scorer, output, 42));
  expect(await Promise.all(scores)).toEqual([0, 1, 1]);
  expect(await score(tokenF1(), output, 42)).toBeGreaterThan(0);
});

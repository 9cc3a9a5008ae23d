import { expect, test } from 'vitest';
import { printable } from './text.ts';

test.each([
  '::error::forged',
  'a\n  ::add-mask::b',
  ':::error::a',
  '::error file=a::b',
  'id ##[error]forged',
  '###[group]a',
  '##vso[task.complete]',
  "##teamcity[message text='a']",
])('%j is no command in a CI log, and keeps its meaning as JSON', (text) => {
  expect(printable(text)).not.toMatch(/^\s*::|##\w*\[/m);
  expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
});

test.each(['std::vector<int>::size', '## Heading [1]', 'a : b :: c : d'])('%j is left as it is', (text) => {
  expect(printable(text)).toBe(text);
});

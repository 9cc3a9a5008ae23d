import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { pathWithin } from './paths.ts';

const folder = resolve('project');

test.each([
  ['.', ''],
  ['evals/a.ts', join('evals', 'a.ts')],
  ['..data/a.ts', join('..data', 'a.ts')],
  ['..', undefined],
  ['../project-2', undefined],
])('%s is %j from its folder', (path, inner) => {
  expect(pathWithin(folder, join(folder, path))).toBe(inner);
});

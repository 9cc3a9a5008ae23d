import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dependencies, devDependencies } from '../package.json' with { type: 'json' };
import { DEFAULTS, OPTIONS } from '../src/options/schema.ts';

const read = (path) => readFileSync(path, 'utf8');

test('every dependency is imported, and whatever is bundled ships its licence', () => {
  const code = readdirSync('dist')
    .filter((name) => name.endsWith('.js'))
    .map((name) => read(`dist/${name}`))
    .join('\n');
  const imported = [...code.matchAll(/(?:from |import\()"((?:@[\w-]+\/)?[\w-]+)/g)].map(([, name]) => name);
  expect(imported).toEqual(expect.arrayContaining(Object.keys(dependencies)));

  const licences = ['dist', 'dist/report']
    .map((folder) => read(`${folder}/THIRD_PARTY_LICENSES.md`))
    .join('\n');
  const bundled = [...licences.matchAll(/^## (\S+) \d/gm)].map(([, name]) => name);
  expect(bundled.filter((name) => name in dependencies)).toEqual([]);
  expect(bundled.filter((name) => name in devDependencies)).toEqual([
    'eventsource-parser',
    'mathjs',
    '@mdit/plugin-tex',
    'chart.js',
    'katex',
    'markdown-it',
  ]);
  expect(licences).toContain('Apache License');
});

test('EvalOptions gives every option its meaning and its default on hover', () => {
  const source = read('src/options/eval-options.ts').split('interface EvalOptions')[1];
  const hovers = Object.fromEntries(
    [...source.matchAll(/\/\*\* (.+) \*\/\n {2}(\w+)\?/g)].map(([, text, name]) => [name, text]),
  );
  expect(Object.keys(hovers)).toEqual(OPTIONS.map(({ name }) => name));
  for (const [name, value] of Object.entries(DEFAULTS).filter(([, value]) => value !== false))
    expect(hovers[name]).toContain(`Default: \`${value}\``);
});

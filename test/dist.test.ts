import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as oldZod } from 'zod-4.0';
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
    'dotenv',
    'eventsource-parser',
    'mathjs',
    'openai',
    'p-limit',
    'picocolors',
    'proxy-from-env',
    'random-js',
    'seedrandom',
    'zod',
    'chart.js',
    'katex',
    'markdown-it',
  ]);
  expect(imported.filter((name) => bundled.includes(name))).toEqual([]);
  for (const text of ['Apache License', 'David Bau', 'BSD 3-Clause']) expect(licences).toContain(text);
});

/** The files and packages that Node loads with this file of `dist`, leaving out its own and Vitest's. */
function listLoaded(entry) {
  const loaded = new Set([`./${entry}`]);
  for (const name of loaded) {
    const code = name.startsWith('./') ? read(`dist/${name}`) : '';
    for (const [, imported] of code.matchAll(/^(?:import|export) (?:.* from )?"(.+)";$/gm))
      if (!/^(node:|vitest\b)/.test(imported)) loaded.add(imported);
  }
  return [...loaded];
}

test.for([
  ['index.js', 10, []],
  ['plugin.js', 8, ['tinyglobby']],
  ['proctor.js', 7, ['commander']],
])('%s loads at most %i files, and of the installed packages only %j', ([entry, most, packages]) => {
  const loaded = listLoaded(entry);
  expect(loaded.filter((name) => !name.startsWith('./'))).toEqual(packages);
  expect(loaded.length - packages.length).toBeLessThanOrEqual(most);
});

test('the build exports what the source does, and no more', async () => {
  const [built, source] = await Promise.all([import(resolve('dist/index.js')), import('../src/index.ts')]);
  expect(Object.keys(built).sort()).toEqual(Object.keys(source).sort());
});

test.for([
  ['zod', z],
  ['an older zod', oldZod],
])("the bundled zod reads a tool's parameters from the user's own copy of %s", async ([, z]) => {
  const { defineTool } = await import(resolve('dist/index.js'));
  const parameters = z.object({ city: z.string().describe('Where.'), days: z.int().min(1).optional() });
  const tool = defineTool({ name: 'weather', description: 'Looks.', parameters, run: ({ city }) => city });
  expect(tool.parameters).toMatchObject({
    properties: { city: { type: 'string', description: 'Where.' }, days: { type: 'integer', minimum: 1 } },
    required: ['city'],
  });
  expect((await tool.run({ city: 1 })).fault).toContain('city: Invalid input: expected string');
  expect(await tool.run({ city: 'Oslo' })).toBe('Oslo');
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

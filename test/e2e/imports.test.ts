import { expect, test } from 'vitest';
import {
  askingEval,
  askingProject,
  config,
  FULL_PACKAGE,
  FULL_QUESTION,
  MARKDOWN,
  MONOREPO,
} from '../support/packages.ts';

const BOTH = ['a', 'a', 'b!', 'b!'];
const script = (filters) => `import { startVitest } from 'vitest/node';
  await startVitest('test', ${JSON.stringify(filters)}, { watch: false, passWithNoTests: true });`;

test("an eval gets its config's plugins and settings, and none of its set-up", async () => {
  const run = await askingProject(FULL_PACKAGE);
  const { code, output } = await run.vitest(['run', 'evals/own']);
  expect(code, output).toBe(0);
  expect(run.asked()).toEqual([FULL_QUESTION, FULL_QUESTION]);
});

test('a config without other plugins is evaluated once', async () => {
  const run = await askingProject({
    'vitest.config.ts': `console.log('evaluated');${config(`plugins: [proctor()], define: { __TEXT__: '"x"' }`)}`,
    'evals/own.eval.ts': askingEval('', '__TEXT__'),
  });
  const { output } = await run.vitest(['run', 'evals/own']);
  expect([output.match(/evaluated/g).length, run.asked()]).toEqual([1, ['x', 'x']]);
});

test.for([
  ['vitest', ['run', 'a/evals', 'b/evals']],
  ['vitest', ['run', 'own.eval', '--project', 'evals']],
  ['node', ['script.js']],
])('two packages keep their own imports, one file at a time: %s %j', async ([program, args]) => {
  const run = await askingProject({ ...MONOREPO, 'script.js': script(['own.eval']) });
  const { code, output } = await run[program](args);
  expect(code, output).toBe(0);
  expect([run.asked().sort(), run.server.load.peak]).toEqual([BOTH, 1]);
  expect(output.match(/meets minAccuracy/g)).toHaveLength(2);
});

test("packages' shards merge", async () => {
  const run = await askingProject(MONOREPO);
  for (const shard of ['1/2', '2/2'])
    await run.vitest(['run', 'own.eval', `--shard=${shard}`, '--reporter=blob']);
  const { code, output } = await run.vitest(['run', '--merge-reports']);
  expect(code, output).toBe(0);
  expect([run.asked().sort(), output.match(/meets minAccuracy/g).length]).toEqual([BOTH, 2]);
});

test('proctor() may be in a package, with or without one in the root', async () => {
  const run = await askingProject({
    ...MONOREPO,
    'packages/a/vitest.config.ts': config(
      `plugins: [proctor(), ${MARKDOWN}], resolve: { alias: { '@': here('src') } }`,
    ),
    'in-package.js': `process.chdir('packages/a');
      process.argv = ['node', 'vitest.mjs', 'run', 'evals/own'];
      await import('./node_modules/vitest/vitest.mjs');`,
  });
  for (const { code, output } of [await run.node(['in-package.js']), await run.vitest(['run', 'a/evals'])])
    expect([code, output.match(/meets minAccuracy/g)?.length], output).toEqual([0, 1]);
  expect(run.asked()).toEqual(['a', 'a', 'a', 'a']);
});

test('an inline project with a root counts as a config', async () => {
  const run = await askingProject({
    'vitest.config.ts': config(`plugins: [proctor(), ${MARKDOWN}], test: { projects: [
      { extends: true, root: 'app', resolve: { alias: { '@': here('app/src') } }, test: { name: 'app' } }] }`),
    'app/src/prompt.md': 'inline',
    'app/own.eval.ts': askingEval("import prompt from '@/prompt.md';"),
  });
  const { code, output } = await run.vitest(['run', 'app/own']);
  expect([code, run.asked()], output).toEqual([0, ['inline', 'inline']]);
});

test('a broken config stops only its own evals', async () => {
  const run = await askingProject({
    'old/vite.config.ts': "throw new Error('out of date');",
    'old/own.eval.ts': askingEval('', "'old'"),
    'script.js': script([]),
  });
  const named = await run.vitest(['run', 'old/own']);
  expect(named.output).toContain('Cannot load the config of old: out of date');
  expect([named.code, (await run.node(['script.js'])).code, run.asked()]).toEqual([2, 0, []]);
});

import { expect, test } from 'vitest';
import {
  askingEval,
  askingProject,
  config,
  FULL_PACKAGE,
  FULL_QUESTION,
  MONOREPO,
} from '../support/packages.ts';

/** Loads the file, prints what it found, runs its first eval, and closes. The process must then end by itself. */
const SCRIPT = `import { relative } from 'node:path';
import * as proctor from 'vitest-proctor';
import { loadEvalFile } from './node_modules/vitest-proctor/dist/load-eval.js';
try {
  const { root, pluginOptions, evals, close } = await loadEvalFile(process.argv[2], process.argv[3] ?? '.');
  console.log(JSON.stringify({
    root: relative('.', root),
    pluginOptions,
    own: evals.map(({ own }) => own),
    shared: globalThis.imported?.defineTask === proctor.defineTask,
    held: [...process.getActiveResourcesInfo().filter((name) => /TCPServer|FSEvent/.test(name)),
      ...['SIGINT', 'SIGTERM', 'unhandledRejection'].filter((event) => process.listenerCount(event) > 0)],
  }));
  await proctor.runEval(evals[0].task, { quiet: true });
  await close();
} catch (error) {
  console.log(error.name, error.message, error.cause?.stack);
}`;

const SHARES = "\nglobalThis.imported = await import('vitest-proctor');";

test.for([
  [FULL_PACKAGE, ['evals/own.eval.ts'], FULL_QUESTION, '', { concurrency: 1 }],
  [MONOREPO, ['packages/b/evals/own.eval.ts'], 'b!', '', { concurrency: 1 }],
  [MONOREPO, ['evals/own.eval.ts', 'packages/a'], 'a', 'packages/a', {}],
])('an eval is loaded with the imports that it has under Vitest (%#)', async (row) => {
  const [files, [path, cwd = '.'], question, root, pluginOptions] = row;
  const file = cwd === '.' ? path : `${cwd}/${path}`;
  const run = await askingProject({ ...files, [file]: files[file] + SHARES, 'load.js': SCRIPT });
  const { code, output } = await run.node(['load.js', path, cwd]);
  const found = { root, pluginOptions, own: [{ minAccuracy: 1 }], shared: true, held: [] };
  expect([code, output]).toEqual([0, `${JSON.stringify(found)}\n`]);
  expect(run.asked()).toEqual([question, question]);
});

test("code that is imported later still resolves, and the config's server stays closed", async () => {
  const run = await askingProject({
    'vitest.config.ts': config("resolve: { alias: { '@': here('src') } }, test: { api: 51299, watch: true }"),
    'src/late.ts': "export default [{ id: 'a', input: '<late>', expected: 'yes' }] as const;",
    'own.eval.ts': askingEval('', "''").replace(
      'data: questions',
      "data: async () => (await import('@/late')).default",
    ),
    'load.js': SCRIPT,
  });
  expect((await run.node(['load.js', 'own.eval.ts'])).output).toContain('"held":[]');
  expect(run.asked()).toEqual(['late']);
});

test.for([
  [{}, /^SetupError There is no eval file at own.eval.ts/],
  [{ 'own.eval.ts': 'export {};' }, /^SetupError own.eval.ts declares no eval/],
  [{ 'own.eval.ts': "import '@/missing';" }, /^SetupError Cannot load own.eval.ts: .*@\/missing/],
  [
    { 'own.eval.ts': "interface A {\n  a: 1;\n}\n\nthrow new Error('broken');" },
    /^SetupError Cannot load own.eval.ts: broken.*\n.*own.eval.ts:5:/,
  ],
  [{ 'own.eval.ts': askingEval('', "''").replace("'asking'", '7') }, /^SetupError defineTask/],
  [
    { 'own.eval.ts': '', 'vitest.config.ts': "throw new Error('broken');" },
    /^SetupError Cannot load the config for own.eval.ts: broken/,
  ],
])('a file that gives no eval is a SetupError (%#)', async ([files, message]) => {
  const run = await askingProject({ ...files, 'load.js': SCRIPT });
  const { code, output } = await run.node(['load.js', 'own.eval.ts']);
  expect([code, output]).toEqual([0, expect.stringMatching(message)]);
});

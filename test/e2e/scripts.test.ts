import { expect, test } from 'vitest';
import { CONFIG, quizProject } from '../support/project.ts';

const HOST_TEST = "import { test } from 'vitest'; test('t', () => {});";
const OWN_PROJECTS = CONFIG.replace(
  '[proctor()]',
  "[proctor()], test: { projects: [{ test: { name: 'unit' } }] }",
);
const INLINE = "{ config: false, watch: false, include: ['src/*.ts'] }, { plugins: [proctor()] }";

test.for([
  ["await startVitest('test', ['evals/gpqa'], { watch: false })", 2, ['gpqa.eval.ts']],
  ["await startVitest('test', ['evals/gpqa'], { watch: false })", 2, ['gpqa.eval.ts'], OWN_PROJECTS],
  ["await startVitest('test', [], { watch: false, project: 'evals' })", 2, ['gpqa.eval.ts']],
  [`await startVitest('test', ['src', 'evals/gpqa'], ${INLINE})`, 2, ['gpqa.eval.ts', 'sum.test.ts']],
  [
    "await create(); await vitest.runTestSpecifications(await vitest.globTestSpecifications([resolve('evals/gpqa.eval.ts')]))",
    2,
    ['gpqa.eval.ts'],
  ],
  ["await startVitest('test', [], { watch: false })", 0, ['sum.test.ts']],
  [`await startVitest('test', [], ${INLINE})`, 0, ['sum.test.ts']],
  [
    "await create(); await vitest.globTestSpecifications(['evals']); await vitest.runTestSpecifications(await vitest.globTestSpecifications())",
    0,
    ['sum.test.ts'],
  ],
  ["await create(); await vitest.collect(['evals/gpqa'], { staticParse: false })", 0, ['gpqa.eval.ts']],
])('a script that does %s makes %i requests (%#)', async ([source, requests, files, config = CONFIG]) => {
  const script = `import { basename, resolve } from 'node:path';
    import { createVitest, startVitest } from 'vitest/node';
    import { proctor } from 'vitest-proctor/plugin';
    const create = () => createVitest('test', { watch: false }).then(async (made) => (await made.standalone(), made));
    const vitest = ${source};
    console.log('files', vitest.state.getFilepaths().map((path) => basename(path)).sort().join());
    await vitest.close();`;
  const run = await quizProject(2, undefined, {
    files: { 'script.js': script, 'src/sum.test.ts': HOST_TEST, 'vitest.config.ts': config },
    env: { EVAL_MIN_ACCURACY: '1' },
  });
  const { code, output } = await run.node(['script.js']);
  expect(code, output).toBe(0);
  expect(output).toContain(`files ${files}\n`);
  expect([run.server.requests.length, output.includes('meets minAccuracy')]).toEqual([
    requests,
    requests > 0,
  ]);
});

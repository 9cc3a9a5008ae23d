import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version as vitestVersion } from 'vitest/package.json' with { type: 'json' };
import { readJson, scratch, serve } from '../support/fixtures.ts';
import { exec, pack } from '../support/npm.ts';
import { CONFIG, evalFile, repository, using } from '../support/project.ts';
import { answering, quiz } from '../support/quiz.ts';

/** The pinned program, with each line marked that uses what the manual does not show. Those must no longer compile. */
function readReleasedProgram() {
  const unshown = /^.*(run: \(\{ expression|extras: |\.\.\.task\.tools|task\.extract).*$/gm;
  const program = readFileSync(join(repository, 'test/fixtures/released/program.ts'), 'utf8');
  return program.replace(unshown, '// @ts-expect-error\n$&');
}

/** Installs the last commit, so it is tested only where asked for: it takes minutes. */
const sources = process.env.TEST_GIT_INSTALL
  ? [['a git URL', async () => `git+file://${repository}`]]
  : [['a tarball', () => pack(scratch())]];

test.for(sources)('installs from %s into an empty project, and runs there', async ([, source]) => {
  const root = scratch({
    'package.json': '{ "private": true, "type": "module" }',
    'vitest.config.ts': CONFIG,
    'evals/gpqa.eval.ts': evalFile("{ topology: 'independent', minAccuracy: 0.55 }"),
    'mistyped.ts': evalFile("// @ts-expect-error\n{ extraction: 'loose' }"),
    'released.ts': readReleasedProgram(),
    'quiz.jsonl': quiz(20),
  });
  await exec(root, 'npm', [
    'install',
    '--save-dev',
    `vitest@${vitestVersion}`,
    `@types/node@${process.versions.node.split('.')[0]}`,
    await source(),
  ]);
  expect(
    ['node-llama-cpp', '@node-llama-cpp'].filter((name) => existsSync(join(root, 'node_modules', name))),
  ).toEqual([]);

  const server = await serve(answering((n) => n < 12));
  const env = using(server, { EVAL_DATA: 'quiz.jsonl', HF_ENDPOINT: 'http://127.0.0.1:9' });
  const npx = (line, more = {}) => exec(root, 'npx', ['--no', '--', ...line.split(' ')], { ...env, ...more });
  await npx('vitest run evals/gpqa');
  expect(readJson(root, 'results/latest/summary.json')).toMatchObject({
    accuracy: 0.6,
    verdict: 'pass',
    n_llm_calls: 80,
  });

  await npx('proctor run --batch --limit 10 --topology decentralized --out-dir results/debate');
  await npx('proctor report results/debate --out report.html');
  expect(existsSync(join(root, 'report.html'))).toBe(true);
  const job = await npx(
    'proctor optimize --method identity --dataset gpqa --topology single --model scripted --seed 0 --out runs/0 --allow-any-cell',
  );
  expect(JSON.parse(job.stdout)).toMatchObject({ delta_pp: 0 });
  expect((await npx('proctor init')).stdout).toContain('created  .github/workflows/evals.yml');

  const demo = await npx('proctor run', { MODEL_ID: '', OPENAI_BASE_URL: '' }).catch((error) => error);
  expect(demo).toMatchObject({ code: 2, stderr: expect.stringContaining('node-llama-cpp') });

  const tsc = join(repository, 'node_modules/typescript/bin/tsc');
  const strict = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  await exec(root, process.execPath, [
    tsc,
    ...strict,
    'vitest.config.ts',
    'evals/gpqa.eval.ts',
    'mistyped.ts',
    'released.ts',
  ]);
});

import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { runProgram } from '../../src/cli/program.ts';
import { asCommand } from '../support/in-process.ts';
import { project, quizProject } from '../support/project.ts';
import { changeable, shard } from '../support/scenarios.ts';

describe('proctor init', () => {
  test('sets up an empty project so that it runs', async () => {
    const run = await quizProject(2);
    for (const path of ['evals', 'vitest.config.ts']) rmSync(run.path(path), { recursive: true });
    run.write({ 'package.json': '{}' });
    expect((await run.proctor(['init'])).code).toBe(0);
    expect(readdirSync(run.path('.github/workflows'))).toEqual(['evals.yml']);
    expect((await run.run()).code).toBe(0);
    expect(run.summary().n).toBe(2);
  });

  test('the agent starter runs, and its workflow caches replies and redacts nothing', async () => {
    const run = await quizProject(0, () => 'Within 30 days.', { env: { EVAL_DATA: '' } });
    await run.proctor(['init', '--starter', 'agent']);
    expect((await run.vitest(['run', 'evals/agent'])).code).toBe(0);
    expect(run.summary()).toMatchObject({ n: 6, n_correct: 1, n_llm_calls: 6 });
    const workflow = readFileSync(run.path('.github/workflows/evals.yml'), 'utf8');
    expect(workflow).toMatch(/EVALS: evals\/agent\n.*actions\/cache\/restore/s);
    expect(workflow).not.toMatch(/REDACT|HF_TOKEN|%\w+%|^#(if|else|end)/m);
  });

  test.for([
    ['pnpm-lock.yaml', 'pnpm install', 'pnpm exec vitest'],
    ['yarn.lock', 'yarn install', 'yarn vitest'],
    ['bun.lock', 'setup-bun', 'bunx vitest'],
  ])(
    "in a monorepo with %s, the workflow goes to the repository's root",
    async ([lockfile, install, exec]) => {
      const run = project({ '.git/HEAD': '', [lockfile]: '', 'packages/bot/package.json': '{}' });
      const { stdout } = await asCommand({ cwd: run.path('packages/bot'), env: {} }, () =>
        runProgram(['init']),
      );
      const workflow = readFileSync(run.path('.github/workflows/evals.yml'), 'utf8');
      for (const text of [
        install,
        exec,
        'working-directory: "packages/bot"',
        'path: "packages/bot/blobs/"',
        'EVAL_REDACT',
      ])
        expect(workflow).toContain(text);
      expect([stdout, readdirSync(run.path('packages/bot/evals'))]).toEqual([
        expect.stringContaining(exec),
        ['gpqa.eval.ts'],
      ]);
    },
  );

  test("the workflow's own commands let a rerun ask only what failed, and store no readable reply", async () => {
    const run = await changeable(4);
    await run.proctor(['init']);
    const workflow = readFileSync(run.path('.github/workflows/evals.yml'), 'utf8');
    const env = { PATH: process.env.PATH, RUNNER_TEMP: run.root, HF_TOKEN: 'made-up' };
    const step = (pattern) => execSync(workflow.match(pattern)[0], { env });
    const attempt = async () => [
      (await shard(run, '1/1', { EVAL_CACHE: 'replies', EVAL_REDACT: '1', EVAL_FRESH: '1' })).code,
      run.asked(),
    ];
    run.model.fails = (n) => n === 2;
    expect(await attempt()).toEqual([2, 4]);
    step(/tar -cz.*/);
    expect(() => gunzipSync(readFileSync(run.path('replies.enc')))).toThrow();
    rmSync(run.path('replies'), { recursive: true });
    step(/openssl enc -d.*/);
    run.model.fails = () => false;
    expect(await attempt()).toEqual([0, 1]);
  });

  test('overwrites nothing, and adds each ignore line once', async () => {
    const files = {
      'vitest.config.ts': '// mine',
      'evals/gpqa.eval.ts': '// mine',
      '.github/workflows/evals.yml': '# mine',
    };
    const run = project({ ...files, '.gitignore': 'results\r\nmine' });
    expect((await run.proctor(['init'])).stdout).toContain('add proctor() to its plugins');
    await run.proctor(['init']);
    for (const [path, text] of Object.entries(files)) expect(readFileSync(run.path(path), 'utf8')).toBe(text);
    expect(readFileSync(run.path('.gitignore'), 'utf8')).toBe(
      'results\r\nmine\n/runs/\n/.vitest-reports/\n/.vitest/\n.env\n',
    );
  });
});

import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { evalFile, repository, using } from '../support/project.ts';
import { changeable } from '../support/scenarios.ts';

/** Stands for GitHub's command: it keeps one comment, and logs what was done to it. */
const GH = `#!/bin/bash
case "$*" in
  *--paginate*) test -f "$RUNNER_TEMP/posted" && echo 7 ;;
  *) cp "$RUNNER_TEMP/comment.md" "$RUNNER_TEMP/posted"; echo "$*" >> "$RUNNER_TEMP/log" ;;
esac
true`;

test("the workflow's own steps gate two evals, show a moved baseline, and keep one comment", async () => {
  const files = {
    'evals/team.eval.ts': evalFile("{ topology: 'independent', teamSize: 2 }"),
    'bin/gh': GH,
    'temp/step.md': '',
  };
  const run = await changeable(8, { files });
  run.write({
    'bin/npx': `#!/bin/bash\nshift; exec "${process.execPath}" "${repository}node_modules/vitest/vitest.mjs" "$@"`,
  });
  for (const name of ['gh', 'npx']) chmodSync(run.path('bin', name), 0o755);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: run.root });
  git('init', '-q');
  await run.proctor(['init', '--starter', 'agent']);
  const workflow = readFileSync(run.path('.github/workflows/evals.yml'), 'utf8').replace(
    /\$\{\{ (matrix|strategy|github.workflow).*? \}\}|\$\{\{ github.workflow \}\}/g,
    '1',
  );
  const env = using(run.server, {
    PATH: `${run.path('bin')}:${process.env.PATH}`,
    HOME: run.path('.home'),
    EVALS: 'evals/gpqa evals/team',
    EVAL_DATA: 'quiz.jsonl',
    RUNNER_TEMP: run.path('temp'),
    GITHUB_STEP_SUMMARY: run.path('temp/step.md'),
  });
  function step(name, more = {}) {
    const [, script] = new RegExp(`name: ${name}.*?run: \\|?(.*?)\\n {0,8}[-\\w#]`, 's').exec(workflow);
    return new Promise((resolve) =>
      execFile('bash', ['-ec', script], { cwd: run.root, env: { ...env, ...more } }, (error) =>
        resolve(error?.code ?? 0),
      ),
    );
  }
  async function check() {
    run.write({ 'temp/step.md': '' });
    await step("Ask this shard's");
    const gates = {
      EVAL_BASELINE: /EVAL_BASELINE: (.*)/.exec(workflow)[1],
      EVAL_BASE_REF: 'HEAD^1',
      EVAL_OUT_DIR: 'results/merged',
      CI: 'true',
    };
    const code = await step('Merge the shards', gates);
    expect(await step('Post the summary', { OUTCOME: code ? 'failure' : 'success' })).toBe(0);
    return [code, readFileSync(run.path('temp/posted'), 'utf8')];
  }
  async function acceptAndCommit() {
    await run.vitest(['run', 'evals/gpqa', 'evals/team']);
    await run.proctor(['accept', '--to', 'evals/{eval}.baseline.json']);
    git('add', 'evals');
    git('commit', '-qm', 'Accept');
  }

  expect(await step('Check for the baselines')).not.toBe(0);
  await acceptAndCommit();
  expect(await step('Check for the baselines')).toBe(0);
  git('commit', '-qm', 'Break it', '--allow-empty');
  run.model.right = false;
  const [code, comment] = await check();
  expect([code, comment.match(/^### .*fail/gm).length]).toEqual([1, 2]);

  await acceptAndCommit();
  expect((await check())[1]).toMatch(/The baseline itself has changed.*100\.0% → 0\.0%/s);
  expect(readFileSync(run.path('temp/log'), 'utf8')).toMatch(
    /^api --silent repos.*\napi --silent -X PATCH \S+comments\/7 .*\n$/,
  );
  expect([await step('Pack the results'), existsSync(run.path('temp/results.tgz'))]).toEqual([0, true]);
  rmSync(run.path('blobs'), { recursive: true });
  expect(await step('Merge the shards')).toBe(2);
});

import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { project, quizProject } from '../support/project.ts';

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

import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../util/files.ts';
import { shippedPath } from '../util/paths.ts';

/** Results, optimizer jobs and blobs hold question text, and `.env` holds keys. */
const IGNORED = ['/results/', '/runs/', '/.vitest-reports/', '/.vitest/', '.env'];

function copyTemplate(root: string, path: string, template: string): string {
  if (existsSync(join(root, path))) return `kept     ${path}`;
  writeAtomically(join(root, path), readFileSync(shippedPath('templates', 'init', template), 'utf8'));
  return `created  ${path}`;
}

function createConfig(root: string): string {
  // A new vitest.config.ts would silently take over from a vite.config.ts.
  const existing = readdirSync(root)
    .sort()
    .findLast((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
  if (!existing) {
    // The package is ESM only, and Vite loads a .ts config as CommonJS unless the project says otherwise.
    const manifest = join(root, 'package.json');
    const isModule = existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).type === 'module';
    return copyTemplate(root, `vitest.config.${isModule ? 'ts' : 'mts'}`, 'vitest.config.ts');
  }
  const hasPlugin = readFileSync(join(root, existing), 'utf8').includes('vitest-proctor/plugin');
  return `kept     ${existing}${hasPlugin ? '' : ": add proctor() to its plugins, from 'vitest-proctor/plugin'"}`;
}

function extendGitignore(root: string): string {
  const path = join(root, '.gitignore');
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const bare = (line: string): string => line.trim().replace(/^\/|\/$/g, '');
  const present = text.split('\n').map(bare);
  const missing = IGNORED.filter((line) => !present.includes(bare(line)));
  if (missing.length === 0) return 'kept     .gitignore';
  appendFileSync(path, `${text && !text.endsWith('\n') ? '\n' : ''}${missing.join('\n')}\n`);
  return `${text ? 'extended' : 'created '} .gitignore`;
}

export function init(root: string): number {
  const steps = [
    createConfig(root),
    copyTemplate(root, 'evals/gpqa.eval.ts', 'eval.ts'),
    copyTemplate(root, '.github/workflows/evals.yml', 'evals.yml'),
    extendGitignore(root),
  ];
  console.log(
    `${steps.join('\n')}\n\nNext: set MODEL_ID, OPENAI_API_KEY or OPENAI_BASE_URL, and HF_TOKEN; then npx vitest run evals/gpqa`,
  );
  return 0;
}

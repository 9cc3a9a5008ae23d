import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { writeAtomically } from '../util/files.ts';
import { shippedPath } from '../util/paths.ts';
import { findWorkplace, renderWorkflow, type Workplace } from './workflow.ts';

/** Results, optimizer jobs and blobs hold question text, and `.env` holds keys. */
const IGNORED = ['/results/', '/runs/', '/.vitest-reports/', '/.vitest/', '.env'];

export type Starter = 'gpqa' | 'agent';

function createFile(root: string, path: string, text: string): string {
  if (existsSync(join(root, path))) return `kept     ${path}`;
  writeAtomically(join(root, path), text);
  return `created  ${path}`;
}

function copyTemplate(root: string, path: string, template: string): string {
  return createFile(root, path, readFileSync(shippedPath('templates', 'init', template), 'utf8'));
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

function createWorkflow(root: string, place: Workplace, starter: Starter): string {
  const path = relative(root, join(place.repository, '.github', 'workflows', 'evals.yml'));
  const step = createFile(root, path, renderWorkflow(place, starter));
  return readFileSync(join(root, path), 'utf8').includes(`evals/${starter}`)
    ? step
    : `${step}: it does not run evals/${starter}. Add that to its EVALS, or delete it and run this again.`;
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

export function init(root: string, starter: Starter): number {
  const place = findWorkplace(root);
  const steps = [
    createConfig(root),
    copyTemplate(root, `evals/${starter}.eval.ts`, `${starter}.ts`),
    createWorkflow(root, place, starter),
    extendGitignore(root),
  ];
  const isGpqa = starter === 'gpqa';
  const next = [
    `Next: set MODEL_ID, OPENAI_API_KEY or OPENAI_BASE_URL${isGpqa ? ', and HF_TOKEN' : ''}; then ${place.exec} vitest run evals/${starter}`,
    ...(isGpqa ? [`To test an agent of your own: ${place.exec} proctor init --starter agent`] : []),
  ];
  console.log([...steps, '', ...next].join('\n'));
  return 0;
}

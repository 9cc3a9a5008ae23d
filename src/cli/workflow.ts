import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { shippedPath } from '../util/paths.ts';

/** How each package manager is recognised, installs from its lockfile, and runs a package's command. */
// biome-ignore format: one a line reads as the table that it is
const MANAGERS = {
  pnpm: { lockfiles: ['pnpm-lock.yaml'], install: 'corepack enable && pnpm install --frozen-lockfile', exec: 'pnpm exec' },
  yarn: { lockfiles: ['yarn.lock'], install: 'corepack enable && yarn install --frozen-lockfile', exec: 'yarn' },
  bun: { lockfiles: ['bun.lock', 'bun.lockb'], install: 'bun install --frozen-lockfile', exec: 'bunx' },
  npm: { lockfiles: ['package-lock.json'], install: 'npm ci', exec: 'npx' },
};

/** Where a project lies in its repository, and how its packages are managed. */
export interface Workplace {
  project: string;
  /** The project itself, outside a repository. */
  repository: string;
  /** The folder of the lockfile, which in a monorepo is above the project. */
  workspace: string;
  manager: keyof typeof MANAGERS;
  exec: string;
}

function listAncestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...listAncestors(dirname(folder))];
}

export function findWorkplace(project: string): Workplace {
  const ancestors = listAncestors(project);
  const repository = ancestors.find((folder) => existsSync(join(folder, '.git'))) ?? project;
  for (const workspace of ancestors.slice(0, ancestors.indexOf(repository) + 1)) {
    for (const [manager, { lockfiles, exec }] of Object.entries(MANAGERS)) {
      if (lockfiles.some((name) => existsSync(join(workspace, name))))
        return { project, repository, workspace, manager: manager as Workplace['manager'], exec };
    }
  }
  return { project, repository, workspace: project, manager: 'npm', exec: MANAGERS.npm.exec };
}

/** The template has `%name%` for values, and lines between `#if`, `#else` and `#end` for a starter or a manager. */
export function renderWorkflow(
  { project, repository, workspace, manager }: Workplace,
  starter: string,
): string {
  const fromRoot = (folder: string): string => relative(repository, folder).split(sep).join('/');
  const { install, exec } = MANAGERS[manager];
  const values: Record<string, string> = {
    install,
    exec,
    eval: starter,
    project: fromRoot(project) || '.',
    workspace: fromRoot(workspace) || '.',
    inProject: fromRoot(project) && `${fromRoot(project)}/`,
  };
  return readFileSync(shippedPath('templates', 'init', 'workflow.txt'), 'utf8')
    .replaceAll('\r\n', '\n')
    .replace(/^#if (\w+)\n(.*?)(?:^#else\n(.*?))?^#end\n/gms, (_, name, chosen, other = '') =>
      name === starter || name === manager ? chosen : other,
    )
    .replace(/%(\w+)%/g, (_, name) => values[name] ?? '');
}

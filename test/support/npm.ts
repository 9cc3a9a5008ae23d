import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { repository } from './project.ts';

const outside = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|EVAL_|OPENAI_|VLLM_|GITHUB_)/.test(name)),
);

/** Runs a command with this machine's variables, which npm needs, but none of a run's. */
export const exec = (cwd, command, args, env = {}) =>
  promisify(execFile)(command, args, { cwd, env: { ...outside, ...env } });

/** Builds and packs the package into `folder`, and gives the tarball's path. */
export async function pack(folder) {
  await exec(repository, 'npm', ['pack', '--pack-destination', folder]);
  const name = readdirSync(folder).find((file) => file.endsWith('.tgz'));
  return join(folder, name);
}

import { startVitest } from 'vitest/node';
import type { OptionLayer } from '../options/resolve.ts';
import { shippedPath } from '../util/paths.ts';
import { evalProjects } from './project.ts';

/** Runs the shipped eval file under Vitest, whatever config the project has or lacks. Returns the exit code. */
export async function startEvals(root: string, flags: OptionLayer, ui: boolean): Promise<number> {
  const scope = { files: [shippedPath('dist', 'batch.eval.js')], shardProjects: [] };
  const projects = evalProjects(scope, { flags, pluginOptions: {} });
  await startVitest('test', [], { root, config: false, ui, watch: ui }, { test: { projects } });
  return Number(process.exitCode ?? 0);
}

import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Notify } from '../src/core/chat.ts';
import type { EvalHeader } from '../src/engine/plan.ts';
import { readVariables } from '../src/options/environment.ts';
import { findGate } from '../src/options/gates.ts';
import { findOutDir } from '../src/options/resolve.ts';
import { archiveOldPass } from '../src/results/store/run-folder.ts';
import { type Context, nameEval } from '../src/vitest/worker-protocol.ts';
import type { CollectedResults } from './collect-results.ts';

// A Vitest command can end without judging an eval that it names. That must never look like a pass.

/** A filter or a skip must not let an eval slip past its gates, or a topology past `minQuestions`. */
export function describeEmptiedGates({ name, parts, options, shard }: EvalHeader): string[] {
  const emptied = shard ? [] : parts.filter(({ selected }) => selected === 0);
  const gate = options.minQuestions
    ? 'minQuestions'
    : emptied.length === parts.length && findGate({}, options);
  return (gate ? emptied : []).map(
    ({ setup }) =>
      `No question of ${name} (${setup.topology}) was selected, so its ${gate} cannot be judged. Check -t, skip and only.`,
  );
}

/** As when `--changed` drops a file that the command names. */
export function describeSkippedFiles(
  { root, files, flags, pluginOptions }: Context,
  ran: string[],
): string[] {
  const gate = findGate(readVariables(root), { ...pluginOptions, ...flags });
  return files
    .filter((file) => gate && !ran.includes(file))
    .map((file) => `${gate} is set, but no eval of ${relative(root, file)} ran, so it cannot be judged.`);
}

/** Looks in every `outDir` that the command is known to have, and in its evals' subfolders there. */
export function archiveOldPasses(
  context: Context,
  { evals, setupErrors }: CollectedResults,
  notify: Notify,
): void {
  const { root, files, flags, pluginOptions = {} } = context;
  const names = [...files.map((file) => nameEval(root, file)), ...evals.map(({ header }) => header.name)];
  const owns = [{}, ...setupErrors, ...evals.map(({ header }) => header.options)];
  for (const outDir of new Set(owns.map((own) => findOutDir(root, flags, own, pluginOptions)))) {
    if (!outDir || !existsSync(`${outDir}/`)) continue;
    const subfolders = readdirSync(outDir).filter(
      (name) => names.includes(name) || names.includes(name.replace(/-\d+$/, '')),
    );
    for (const name of ['', ...subfolders]) archiveOldPass(join(outDir, name), notify);
  }
}

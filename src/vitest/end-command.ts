import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Vitest } from 'vitest/node';
import { printEstimate } from '../../reporters/estimate.ts';
import { printRun } from '../../reporters/terminal.ts';
import type { Notify } from '../core/chat.ts';
import { closeCommand } from '../engine/finish.ts';
import { mergeShards } from '../engine/merge.ts';
import type { EvalHeader } from '../engine/plan.ts';
import { readVariables } from '../options/environment.ts';
import { findGate } from '../options/gates.ts';
import { findOutDir } from '../options/resolve.ts';
import { toExitCode } from '../results/gate.ts';
import { namePart } from '../results/parts.ts';
import { unlockFolder } from '../results/store/lock.ts';
import { archiveOldPass } from '../results/store/run-folder.ts';
import { errorMessage } from '../util/errors.ts';
import { printable } from '../util/text.ts';
import type { CollectedResults } from './collect-results.ts';
import { type Context, nameEval } from './worker-protocol.ts';

const MAX_FAILURES_SHOWN = 3;
const NOTHING_SELECTED =
  'No question was selected. Check -t, which matches a question id or a domain, and that a *.eval.ts file awaits describeEval.';
const NOTHING_MERGED =
  'The blobs hold no question to judge. Check that the shards name the eval, as in vitest run evals/gpqa.';

/** A message for each part that a filter or a skip has emptied, and so would take past a gate unjudged. */
function listEmptiedGates({ name, parts, options, shard }: EvalHeader): string[] {
  const emptied = shard ? [] : parts.filter(({ selected }) => selected === 0);
  const gate = options.minQuestions
    ? 'minQuestions'
    : emptied.length === parts.length && findGate({}, options);
  return (gate ? emptied : []).map(
    (part) =>
      `No question of ${name} (${namePart(part)}) was selected, so its ${gate} cannot be judged. Check -t, skip and only.`,
  );
}

/** With a gate, a message for each file that the command names and did not run, as under `--changed`. */
function listSkippedFiles({ root, files, flags, pluginOptions }: Context, ran: string[]): string[] {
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

/** Replaces the shards among `results` with the whole runs that they make. */
async function mergeBlobs(results: CollectedResults, command: Context, notify: Notify): Promise<void> {
  const shards = results.evals.splice(0);
  const firsts = new Map(shards.toReversed().map(({ header }) => [header.name, header]));
  for (const [name, first] of firsts) {
    const own = shards.filter(({ header }) => header.name === name);
    results.evals.push({
      ...(await mergeShards(first, own, { command, shared: firsts.size > 1, notify })),
      cases: [],
    });
  }
}

function printFailures(vitest: Vitest, { failures }: CollectedResults, notify: Notify): void {
  for (const { where, error } of failures.slice(0, MAX_FAILURES_SHOWN)) {
    notify(`\nFAIL ${where}`);
    vitest.logger.printError(
      { ...error, message: printable(error.message) },
      { project: vitest.getRootProject() },
    );
  }
  if (failures.length > MAX_FAILURES_SHOWN)
    notify(`and ${failures.length - MAX_FAILURES_SHOWN} more failures like these`);
}

/**
 * Prints each eval's summary, releases its folder, and gives the command's exit code. An eval that was named and not
 * judged makes that 2. `otherFailure`: something failed that is no eval's verdict, such as one of the host's tests.
 */
export async function endCommand(
  vitest: Vitest,
  context: Context,
  results: CollectedResults,
  {
    otherFailure,
    interrupted,
    blobError,
    notify,
  }: { otherFailure: boolean; interrupted: boolean; blobError: unknown; notify: Notify },
): Promise<number> {
  const { evals, setupErrors } = results;
  const refuse = (error: unknown): void => void setupErrors.push({ message: errorMessage(error) });
  const merging = Boolean(vitest.config.mergeReports);
  const estimates = merging ? [] : results.estimates;
  if (blobError)
    refuse(
      `Cannot write the blob: ${errorMessage(blobError)}. Mend that, then run the same command to resume.`,
    );
  if (merging) await mergeBlobs(results, context, notify).catch(refuse);

  const headers = evals.map(({ header }) => header);
  // A shard may be empty.
  const hasCases = headers.some(({ parts }) => context.shard || parts.some(({ selected }) => selected > 0));
  if (!hasCases && estimates.length === 0 && !otherFailure && setupErrors.length === 0)
    refuse(merging ? NOTHING_MERGED : NOTHING_SELECTED);
  else if (!context.watching && setupErrors.length === 0)
    [...headers.flatMap(listEmptiedGates), ...listSkippedFiles(context, results.files)].forEach(refuse);

  const runs = evals.flatMap(({ finished }) => finished ?? []);
  try {
    if (!blobError) closeCommand(runs, setupErrors.length > 0 || interrupted);
    if (!context.watching && (setupErrors.length > 0 || otherFailure))
      archiveOldPasses(context, results, notify);
    printFailures(vitest, results, notify);
    estimates.forEach(printEstimate);
    for (const run of runs) printRun(run, context.root);
  } catch (error) {
    refuse(error);
  }
  for (const { run } of headers) if (run) unlockFolder(run.folder);
  for (const message of new Set(setupErrors.map(({ message }) => message))) notify(`\n${message}`);

  const code = toExitCode(...runs.flatMap(({ summaries }) => summaries));
  if (otherFailure || code === 1) return 1;
  return setupErrors.length > 0 || estimates.some(({ gate }) => gate) ? 2 : code;
}

import { copyFileSync, existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { checkBaseline } from '../results/baseline.ts';
import { computeAccuracy } from '../results/metrics.ts';
import { findRunFolders, readRuns, type StoredRun } from '../results/read.ts';
import { FILES, MANIFEST } from '../results/store/layout.ts';
import { readManifest, resolveFromRun } from '../results/store/manifest.ts';
import { SetupError } from '../util/errors.ts';
import { toWriteError } from '../util/files.ts';
import { pathWithin, shortPath } from '../util/paths.ts';
import { formatPercent, oneLine, pluralize } from '../util/text.ts';

function checkRun(run: StoredRun): void {
  checkBaseline(run, run.path);
  if (run.summary?.demo) throw new SetupError(`${run.path} is a run of the demo, which no gate judges.`);
  const { n_errors } = computeAccuracy(run.scores);
  if (n_errors === 0) return;
  throw new SetupError(
    `${run.path} has ${pluralize(n_errors, 'error')}, which would leave later verdicts undecided. Run its eval again with EVAL_RESUME=1.`,
  );
}

/** A run's own folder holds paid work, and a summary from elsewhere would contradict it. */
function checkTarget(folder: string, target: string): void {
  const held =
    existsSync(target) && statSync(target).isDirectory() ? [target, ...findRunFolders(target)] : [];
  const isRun = (place: string): boolean =>
    [MANIFEST, FILES.traces].some((name) => existsSync(join(place, name)));
  const isOwnFile =
    Object.values(FILES).some((name) => target === join(dirname(target), name)) && isRun(dirname(target));
  const isTaken = held.some((place) => isRun(place) || existsSync(join(place, FILES.predictions)));
  if (!isTaken && !isOwnFile && pathWithin(folder, target) === undefined) return;
  throw new SetupError(
    `${shortPath(target)} belongs to a run, which accept never overwrites. Keep the baseline apart, as in evals/baseline.json.`,
  );
}

/** Summaries of models or topologies that the new run lacks would stay in force, so a folder is replaced whole. */
async function listReplaced({ summary }: StoredRun, target: string): Promise<StoredRun[]> {
  if (!statSync(target, { throwIfNoEntry: false })?.isDirectory() || findRunFolders(target).length === 0)
    return [];
  const held = await readRuns(target, { detail: false });
  const foreign = held.find((run) => run.summary?.setup?.task !== summary?.setup?.task);
  if (!foreign) return held;
  throw new SetupError(
    `${shortPath(foreign.path)} is the baseline of another task. Give this one a folder of its own.`,
  );
}

/** A filter would drop the other questions from the gate for good. */
async function checkCoverage({ summary, scores }: StoredRun, target: string): Promise<void> {
  const { n_selected = 0, n_available = 0 } = summary ?? {};
  const held = n_selected < n_available ? await readRuns(target, { detail: false }).catch(() => []) : [];
  const larger = held.find((run) => run.scores.size > scores.size);
  if (!larger) return;
  throw new SetupError(
    `The run covers ${n_selected} of ${pluralize(n_available, 'question')}, and would shrink the baseline from ${larger.scores.size}. Run the whole eval, or delete ${shortPath(target)} first.`,
  );
}

function listCopies(folder: string, runs: StoredRun[], target: string): [from: string, to: string][] {
  const name = /\.jsonl$/i.test(target) ? FILES.predictions : FILES.summary;
  const isFile = /\.jsonl?$/i.test(target) || statSync(target, { throwIfNoEntry: false })?.isFile();
  if (isFile && runs.length > 1) {
    throw new SetupError(
      `${shortPath(folder)} holds ${runs.length} runs, and ${shortPath(target)} can hold one. Make the baseline a folder, or accept one subfolder.`,
    );
  }
  return runs.map(({ path }) => {
    const from = join(path, name);
    if (!existsSync(from)) throw new SetupError(`${shortPath(path)} has no ${name} to copy.`);
    return [from, isFile ? target : join(target, relative(folder, path), name)];
  });
}

/** Copies a run's summaries to the baseline that its eval names. It calls no model. */
export async function accept(path = join('results', 'latest'), { to }: { to?: string }): Promise<number> {
  if (statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new SetupError(`${path} is a file. Name the folder of its run.`);
  for (const run of await readRuns(path, { detail: false })) checkRun(run);
  const folder = realpathSync(path);
  const runs = await readRuns(folder, { detail: false });
  const named = readManifest(folder)?.baseline;
  if (!to && named === undefined)
    throw new SetupError(
      `The eval of ${path} names no baseline. Give one with --to, as in --to evals/baseline.json.`,
    );
  const target = to ? resolve(to) : resolveFromRun(folder, named ?? '');
  checkTarget(folder, target);
  for (const run of runs) await checkCoverage(run, target);
  const copies = listCopies(folder, runs, target);
  const replaced = await listReplaced(runs[0], target);

  try {
    for (const { path } of replaced) rmSync(join(path, FILES.summary));
    for (const [from, to] of copies) {
      mkdirSync(dirname(to), { recursive: true });
      copyFileSync(from, to);
    }
  } catch (error) {
    throw toWriteError(target, error);
  }
  console.log(oneLine(`${shortPath(target)} is now the run ${shortPath(folder)}:`));
  for (const { scores, summary } of runs) {
    const { accuracy, n_correct, n } = computeAccuracy(scores);
    const failed = summary?.verdict === 'fail' ? ', although it failed its gate' : '';
    console.log(
      `  ${oneLine(summary?.name ?? 'accuracy')} ${formatPercent(accuracy)} (${n_correct}/${n})${failed}`,
    );
  }
  if (/\.jsonl$/i.test(target))
    console.log('Predictions hold question text, unless the run was redacted. A summary holds none.');
  return 0;
}

import { statSync } from 'node:fs';
import { basename, relative, resolve, sep } from 'node:path';
import { SetupError } from '../util/errors.ts';
import { pathWithin } from '../util/paths.ts';
import { formatList, oneLine } from '../util/text.ts';
import { isMostlyRefused, isRejected } from './gate.ts';
import { computeAccuracy, countStatuses } from './metrics.ts';
import { nameRun } from './names.ts';
import type { PartKey } from './parts.ts';
import { readRuns, type StoredRun, withOurIds } from './read.ts';
import { type ComparisonSide, toComparisonSide } from './sides.ts';
import { FILES, latestPath, PREVIOUS } from './store/layout.ts';

function invalid(message: string): SetupError {
  return new SetupError(message, 'INVALID_BASELINE');
}

/** In a baseline's path, `{eval}` stands for the name of the eval, so that one variable serves several. */
export function nameBaseline(path: string, evalName: string): string {
  return path.replaceAll('{eval}', () => evalName);
}

/** A baseline with one model or topology is compared with every one, so that one can be gated against another. */
export function findPart(
  runs: StoredRun[],
  { setup, modelName = setup.model }: PartKey,
): StoredRun | undefined {
  const topologyOf = (run: StoredRun): string => run.summary?.setup?.topology ?? nameRun(run);
  const modelOf = ({ summary }: StoredRun): string | undefined => summary?.model_name;
  const varies = (read: (run: StoredRun) => unknown): boolean =>
    new Set(runs.map(read).filter(Boolean)).size > 1;
  const team = varies(topologyOf) ? runs.filter((run) => topologyOf(run) === setup.topology) : runs;
  const named = team.filter((run) => modelOf(run) === modelName);
  const sameId = team.filter(({ summary }) => summary?.setup?.model === setup.model);
  const found = varies(modelOf) ? (named.length > 0 ? named : sameId) : team;
  return found.length === 1
    ? found[0]
    : runs.find((run) => nameRun(run) === setup.topology && !varies(modelOf));
}

/** Whether each run takes over the baseline's path. A copy under a name of its own stays, as does `previous/`. */
export function isRollingBaseline(
  { baseline, outDir, out }: { baseline?: string; outDir?: string; out?: string },
  root: string,
): boolean {
  if (!baseline) return false;
  const isCopy =
    !Object.values(FILES).includes(basename(baseline)) &&
    statSync(baseline, { throwIfNoEntry: false })?.isFile();
  const holds = (folder: string | undefined): boolean => {
    const path = folder && pathWithin(folder, baseline);
    return path !== undefined && !path.split(sep).includes(PREVIOUS) && !isCopy;
  };
  return baseline === out || holds(latestPath(root)) || holds(outDir);
}

/** Refuses a summary whose counts contradict its `scores`. People read the first, and gates the second. */
function checkCounts({ summary, scores }: StoredRun, path: string): void {
  const { n, n_correct, n_errors, accuracy } = computeAccuracy(scores);
  const figures = { n, n_questions: scores.size, n_correct, n_errors, accuracy, ...countStatuses(scores) };
  const stated: Record<string, unknown> = { ...summary, ...summary?.by_status };
  for (const [field, actual] of Object.entries(figures)) {
    // A person may have rounded the accuracy.
    if (stated[field] === undefined || Math.abs(Number(stated[field]) - actual) < 0.006) continue;
    throw invalid(
      `The baseline ${path} contradicts itself: its ${field} is ${Number(stated[field])}, but its scores give ${actual}. Copy it again from its run.`,
    );
  }
}

/** Refuses a run that no other could fairly be judged against. */
export function checkBaseline(run: StoredRun, path: string): void {
  const { summary, scores, partial } = run;
  if (summary?.shard) {
    throw invalid(
      `The baseline ${path} is only shard ${summary.shard}. Merge the shards, and name the merged run.`,
    );
  }
  if (partial) {
    throw invalid(
      `The baseline ${path} is partial: its run was stopped early or unfinished, or is one shard. Finish that run, without earlyStop.`,
    );
  }
  checkCounts(run, path);
  if (isMostlyRefused({ n: computeAccuracy(scores).n, by_status: countStatuses(scores) })) {
    throw invalid(`The baseline ${path} is mostly refused, so any run would pass against it.`);
  }
}

/**
 * Takes a summary, a predictions file (the Python reference's too) or a run folder. A `rolling` path is one that each
 * run takes over, such as `results/latest`, so nobody chose the run that it holds.
 */
export async function readBaseline(
  path: string,
  part: PartKey,
  { rolling = false } = {},
): Promise<ComparisonSide> {
  const runs = await readRuns(path, { detail: false }).catch((error) => {
    throw error instanceof SetupError
      ? new SetupError(`Unusable baseline. ${error.message}`, 'INVALID_BASELINE', error)
      : error;
  });
  const run = findPart(runs, part);
  if (!run) {
    const wanted = `${part.setup.topology} on ${part.modelName ?? part.setup.model}`;
    const held = formatList(runs.map((other) => relative(path, other.path)));
    throw invalid(
      `The baseline ${path} has no results for ${wanted}, only for ${held}. Name one of those subfolders, or run that for the baseline.`,
    );
  }
  const { summary } = run;
  const task = summary?.setup?.task ?? part.setup.task;
  if (task !== part.setup.task)
    throw invalid(
      `The baseline ${path} is of the task ${oneLine(task)}, and this is ${part.setup.task}. Give each eval its own, as with EVAL_BASELINE=evals/{eval}.baseline.json.`,
    );
  if (rolling && (summary ? isRejected(summary) : run.rows[0]?.rejected)) {
    throw invalid(
      `The baseline is the last run, ${path}, and that ${summary?.verdict === 'fail' ? 'failed' : 'did not pass'} its gate. Name an earlier run. To accept this one, copy its summary or predictions and name the copy.`,
    );
  }
  checkBaseline(run, path);
  return toComparisonSide(basename(resolve(path)), withOurIds(run));
}

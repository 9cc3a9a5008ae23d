import { basename, resolve } from 'node:path';
import { SetupError } from '../core/errors.ts';
import { listed } from '../core/text.ts';
import { type Baseline, sideOf } from './comparison.ts';
import { nameOf } from './names.ts';
import { type Run, readRuns } from './read.ts';

export type { Baseline };

/** A single run serves whatever its topology, which is how one team is gated against another. */
function runFor(topology: string, runs: Run[], path: string): Run {
  const run = runs.length === 1 ? runs[0] : runs.find((candidate) => nameOf(candidate) === topology);
  if (run) return run;
  throw new SetupError(
    `The baseline ${path} has no results for ${topology}, only for ${listed(runs.map((other) => nameOf(other)))}. Name one of those subfolders, or run ${topology} for the baseline.`,
  );
}

/** Takes a summary, a predictions file (the Python reference's too) or a run folder. */
export async function readBaseline(path: string, topology: string): Promise<Baseline> {
  const runs = await readRuns(path, { detail: false }).catch((error) => {
    throw error instanceof SetupError ? new SetupError(`Unusable baseline. ${error.message}`) : error;
  });
  const { summary, scores, rows, partial } = runFor(topology, runs, path);
  if (summary?.shard) {
    throw new SetupError(
      `The baseline ${path} is only shard ${summary.shard}. Merge the shards, and name the merged run.`,
    );
  }
  if (partial) {
    throw new SetupError(
      `The baseline ${path} is partial: its run was stopped early or unfinished, or is one shard. Finish that run, without earlyStop.`,
    );
  }
  return sideOf(basename(resolve(path)), summary?.setup ?? null, scores, rows);
}

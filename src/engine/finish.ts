import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Harvest } from '../../reporters/collect-results.ts';
import type { Conclusion } from '../../reporters/terminal.ts';
import type { Options } from '../options/schema.ts';
import { archiveResults, resultPaths } from '../results/store/layout.ts';
import { updateManifest } from '../results/store/manifest.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { type Summary, summarize } from '../results/summary.ts';
import { FILES, writeResults } from '../results/write.ts';
import type { Row } from '../vitest/worker-protocol.ts';

/** A run that is only being looked at keeps its files, unless an edit made it ask something new. */
function shouldWrite({ state }: RunFolder, rows: Row[]): boolean {
  const paid = rows.some(({ prediction, tally }) => prediction.n_llm_calls > tally.resumed);
  return state === 'shown' ? paid : state !== 'excerpt';
}

/** A verdict ends a run, whatever its errors. Without one, a run is over only when nothing is left to ask. */
function isOver(summaries: Summary[]): boolean {
  if (summaries.some(({ partial, stopped_early }) => partial && !stopped_early)) return false;
  return (
    summaries.some(({ verdict }) => verdict === 'fail') ||
    summaries.every(({ verdict, n_errors }) => verdict === 'pass' || n_errors === 0)
  );
}

/** Judges one eval and writes its files. */
export function conclude({ header, rows }: Harvest, run: RunFolder, command: string): Conclusion {
  const { available, skipped, demo, shard } = header;
  const { minAccuracy, minExtractionRate, minQuestions, maxDrop } = header.options as Partial<Options>;
  const ordered = rows.toSorted(
    (a, b) => a.position - b.position || a.prediction.repeat - b.prediction.repeat,
  );
  const teams = header.parts
    .filter(({ selected }) => selected > 0)
    .map(({ baseline, ...part }) => {
      const rollouts = ordered.filter(({ trace }) => trace.topology === part.setup.topology);
      const facts = {
        ...part,
        rollouts,
        available,
        skipped,
        fallback: demo,
        shard: shard && `${shard.index}/${shard.count}`,
      };
      return {
        rollouts,
        summary: summarize(facts, { minAccuracy, minExtractionRate, minQuestions, maxDrop, baseline }),
      };
    });

  const summaries = teams.map(({ summary }) => summary);
  const over = isOver(summaries);
  const written = shouldWrite(run, rows);
  if (written) {
    updateManifest(run, { finished: false });
    archiveResults(run);
    for (const { rollouts, summary } of teams) {
      const paths = resultPaths(run, summary.setup.topology);
      writeResults(paths, rollouts, summary);
      if (paths.predictions && run.named)
        copyFileSync(paths.predictions, join(paths.folder, FILES.predictions));
    }
    const stopped_early = summaries.some((summary) => summary.stopped_early);
    updateManifest(run, { finished: over, stopped_early, open_command: command });
  }

  return { teams, run, written, over };
}

/**
 * A command that was cut short, or left an eval undecided, is resumed as a whole, so that its finished evals are not
 * paid for again. Any other command is closed here, and asks afresh when it is repeated.
 */
export function closeCommand(conclusions: Conclusion[], cutShort: boolean): void {
  const failed = conclusions.some(({ teams }) => teams.some(({ summary }) => summary.verdict === 'fail'));
  if (!failed && (cutShort || conclusions.some(({ over }) => !over))) return;
  for (const { run, written } of conclusions) if (written) updateManifest(run, { open_command: undefined });
}

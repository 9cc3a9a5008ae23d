import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Conclusion } from '../../reporters/terminal.ts';
import type { Options } from '../options/schema.ts';
import { pathsOf, setAside } from '../results/store/layout.ts';

import { setFinished } from '../results/store/manifest.ts';
import type { RunFolder } from '../results/store/run-folder.ts';
import { summarize } from '../results/summary.ts';
import { FILES, writeResults } from '../results/write.ts';
import type { Row } from './channel.ts';
import type { Harvest } from './harvest.ts';

/** A run that is only being looked at keeps its files, unless an edit made it ask something new. */
function shouldWrite({ state }: RunFolder, rows: Row[]): boolean {
  const paid = rows.some(({ prediction, tally }) => prediction.n_llm_calls > tally.resumed);
  return state === 'shown' ? paid : state !== 'excerpt';
}

/** Judges one eval and writes its files. */
export function conclude({ header, rows }: Harvest, run: RunFolder): Conclusion {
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

  const written = shouldWrite(run, rows);
  if (written) {
    setFinished(run, false);
    setAside(run);
    for (const { rollouts, summary } of teams) {
      const paths = pathsOf(run, summary.setup.topology);
      writeResults(paths, rollouts, summary);
      if (paths.predictions && run.named)
        copyFileSync(paths.predictions, join(paths.folder, FILES.predictions));
    }
  }

  return { teams, run, written };
}

/**
 * Left to the end of the command. While any of its evals has errors, the same command is a resume, and must not pay
 * again for those that had none.
 */
export function markFinished(conclusions: Conclusion[]): void {
  if (conclusions.some(({ teams }) => teams.some(({ summary }) => summary.n_errors > 0))) return;
  for (const { teams, run, written } of conclusions) {
    if (written && teams.every(({ summary }) => !summary.partial)) setFinished(run, true);
  }
}

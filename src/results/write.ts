import { join } from 'node:path';
import type { Rollout } from '../core/case-result.ts';
import { writeJson, writeJsonLines } from '../util/files.ts';
import type { Summary } from './summary.ts';

export const FILES = { predictions: 'predictions.jsonl', traces: 'traces.jsonl', summary: 'summary.json' };

/** The summary comes last, so a folder that has one has the rest. */
export function writeResults(
  { folder, predictions = join(folder, FILES.predictions) }: { folder: string; predictions?: string },
  rollouts: Rollout[],
  summary: Summary,
): void {
  const mark = summary.partial || summary.shard ? { partial: true } : {};
  writeJsonLines(
    predictions,
    rollouts.map(({ prediction }) => ({ ...prediction, ...mark })),
  );
  writeJsonLines(
    join(folder, FILES.traces),
    rollouts.map(({ trace }) => trace),
  );
  writeJson(join(folder, FILES.summary), summary);
}

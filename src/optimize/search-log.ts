import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Status } from '../core/case-result.ts';
import { ignoreInGit, parseJson, toWriteError, writeJsonLines } from '../util/files.ts';
import {
  type Budget,
  type Bundle,
  type CurvePoint,
  JOB_VERSION,
  type ScoreRecord,
  writeArtifact,
} from './artifacts.ts';

interface Attempt {
  step: string;
  bundle: string;
  id: string;
  attempt: number;
  status: Status;
}

export type SearchRecord = ScoreRecord & Pick<Attempt, 'step' | 'bundle'>;

/** The `optimization/` folder. Attempts add up over resumed runs; the rest is written anew by each. */
interface SearchLog {
  attempted(attempt: Attempt): void;
  keep(bundle: Bundle): void;
  /** Writes the records and the curve, and gives the account of the budget. */
  close(records: SearchRecord[], points: CurvePoint[], maximum: number): Budget;
}

export const curvePath = (folder: string): string => join(folder, 'learning_curve.json');

export function openSearchLog(folder: string): SearchLog {
  ignoreInGit(folder);
  const path = join(folder, 'attempts.jsonl');
  const earlier = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  const attempts = earlier.flatMap((line) => (parseJson(line) as Attempt | undefined) ?? []);
  // This drops a line that a kill has torn.
  writeJsonLines(path, attempts);
  const keyOf = ({ step, bundle, id }: Attempt): string => JSON.stringify([step, bundle, id]);
  const answered = new Set(attempts.filter(({ status }) => status !== 'error').map(keyOf));
  const kept = new Set<string>();

  return {
    attempted(attempt) {
      if (answered.has(keyOf(attempt))) return;
      attempts.push(attempt);
      try {
        appendFileSync(path, `${JSON.stringify({ format_version: JOB_VERSION, ...attempt })}\n`);
      } catch (error) {
        throw toWriteError(path, error);
      }
    },
    keep(bundle) {
      const { hash } = bundle.metadata;
      if (!kept.has(hash)) writeArtifact(join(folder, `bundle-${hash}.json`), 'bundle', bundle);
      kept.add(hash);
    },
    close(records, points, maximum) {
      writeJsonLines(
        join(folder, 'records.jsonl'),
        records.map((record) => ({ format_version: JOB_VERSION, ...record })),
      );
      writeArtifact(curvePath(folder), 'learning_curve', { points });
      const successful = records.filter(({ score }) => score === 1).length;
      const outages = attempts.filter(({ status }) => status === 'error').length;
      return {
        maximum,
        charged: records.length,
        remaining: maximum - records.length,
        reserved: 0,
        attempted: records.length + outages,
        successful,
        semantic_failures: records.length - successful,
        infrastructure_failures: outages,
        retries: attempts.length - new Set(attempts.map(keyOf)).size,
      };
    },
  };
}

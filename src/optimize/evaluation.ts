import { join } from 'node:path';
import { type Endpoint, type StatusLine, sumUsage } from '../core/chat.ts';
import { EXTRACTOR_VERSIONS, type Question, type Split } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import { createScheduler } from '../engine/scheduler.ts';
import { deriveSeed } from '../util/hash.ts';
import { type Bundle, createId, type Job, readArtifact, writeArtifact } from './artifacts.ts';
import { formatOutage, rolloutWithRetries, toScoreRecord } from './rollouts.ts';

interface EvaluationInputs {
  job: Job;
  variant: Variant;
  model: Endpoint;
  status: StatusLine;
  /** May be shared between jobs. */
  folder: string;
  ownCode: boolean;
}

/** Two bundles' scores on the same rows. A rollout that met an outage has none, and `outage` says why. */
export interface PairedScores {
  baseline: (number | null)[];
  rival: (number | null)[];
  outage: string | undefined;
}

/**
 * Scores the seed prompts and `rival` on a whole split, outside the budget. Request seeds depend on neither the
 * prompts nor the method, so every score is paired with every other.
 */
export async function evaluatePair(
  { job, variant, model, status, folder, ownCode }: EvaluationInputs,
  split: Split,
  questions: Question[],
  rival: Bundle,
): Promise<PairedScores> {
  const { condition_id, optimizer_seed, seed_bundle } = job;
  const bundles = rival.metadata.hash === seed_bundle.metadata.hash ? [seed_bundle] : [seed_bundle, rival];
  const sampling = { ...variant.sampling, seed: deriveSeed('evaluation', optimizer_seed, split) };
  const scheduler = createScheduler(model, { most: variant.maxCases });
  const extractor_version = EXTRACTOR_VERSIONS[variant.extraction];
  let outage: string | undefined;
  let done = 0;

  async function scoreBundle({ roles, metadata }: Bundle): Promise<(number | null)[]> {
    const identity = { condition_id, split, optimizer_seed, bundle: metadata.hash };
    const path = join(folder, `${createId(identity)}.json`);
    const stored = readArtifact(path, 'evaluation');
    // Stored scores are reused only from this version of the extractor, since another may read the same replies differently.
    if (!ownCode && stored && (stored.extractor_version ?? 1) === extractor_version) {
      done += questions.length;
      return stored.records.map(({ score }) => score);
    }
    const running = questions.map(async (question) => {
      const { result } = await scheduler.start(() =>
        rolloutWithRetries({ ...variant, prompts: roles, sampling }, model, question),
      );
      if (result.error) outage ??= formatOutage(result);
      status.progress(
        `Scoring the ${split} split: ${++done} of ${bundles.length * questions.length} rollouts`,
      );
      return toScoreRecord(result);
    });
    const records = await Promise.all(running);
    const scores = records.map(({ score }) => score);
    if (!scores.includes(null))
      writeArtifact(path, 'evaluation', { identity, extractor_version, records, usage: sumUsage(records) });
    return scores;
  }

  try {
    const [baseline = [], other = baseline] = await Promise.all(bundles.map(scoreBundle));
    return { baseline, rival: other, outage };
  } finally {
    await scheduler.drain();
    status.progress('');
  }
}

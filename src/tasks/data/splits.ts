import type { Dataset, Split } from '../../core/task.ts';
import { hashJson } from '../../util/hash.ts';

export type Splits = Dataset['splits'];

/** The shares of GPQA-Diamond's 198 questions. The rest are the test split. */
export const TRAIN_SHARE = 48 / 198;
export const VALIDATION_SHARE = 50 / 198;

/** Each id alone decides its split and its place there, so no other question can move it. */
export function splitById(ids: string[]): Splits {
  const draws = ids.map((id) => ({
    id,
    draw: Number.parseInt(hashJson(['split', id]).slice(0, 12), 16) / 2 ** 48,
  }));
  const splits: Splits = { train: [], validation: [], test: [] };
  for (const { id, draw } of draws.sort((a, b) => a.draw - b.draw)) {
    const split =
      draw < TRAIN_SHARE ? 'train' : draw < TRAIN_SHARE + VALIDATION_SHARE ? 'validation' : 'test';
    splits[split].push(id);
  }
  return splits;
}

/** What `ids` holds of the fixed splits, if that is more than half. */
export function keepFixedSplits(ids: string[], fixed: Record<Split, readonly string[]>): Splits | undefined {
  const present = new Set(ids);
  const keep = (split: readonly string[]): string[] => split.filter((id) => present.has(id));
  const kept = { train: keep(fixed.train), validation: keep(fixed.validation), test: keep(fixed.test) };
  return Object.values(kept).flat().length * 2 > Object.values(fixed).flat().length ? kept : undefined;
}

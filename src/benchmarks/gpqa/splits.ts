import { type Aliases, diamondIds, diamondSplits, readIdManifest } from '../../tasks/data/gpqa-ids.ts';
import {
  keepFixedSplits,
  type Splits,
  splitById,
  TRAIN_SHARE,
  VALIDATION_SHARE,
} from '../../tasks/data/splits.ts';
import { createRandom, shuffled } from '../../util/random.ts';
import { formatList, pluralize } from '../../util/text.ts';

/** In GPQA-Diamond's proportions. The order of the rows plays no part. */
function seededSplits(ids: string[]): Splits {
  const order = shuffled(ids.toSorted(), createRandom('splits'));
  const trainEnd = Math.round(ids.length * TRAIN_SHARE);
  const validationEnd = trainEnd + Math.round(ids.length * VALIDATION_SHARE);
  return {
    train: order.slice(0, trainEnd),
    validation: order.slice(trainEnd, validationEnd),
    test: order.slice(validationEnd),
  };
}

/**
 * The frozen splits when most of GPQA-Diamond is there, else seeded ones. The questions in `apart` take no part in
 * the draw, and go by their ids.
 */
export function assignSplits(ids: string[], aliases?: Aliases, apart: string[] = []): Splits {
  const frozen = keepFixedSplits([...ids, ...apart], diamondSplits(aliases));
  if (frozen) return frozen;
  const [drawn, byId] = [seededSplits(ids), splitById(apart)];
  return {
    train: [...drawn.train, ...byId.train],
    validation: [...drawn.validation, ...byId.validation],
    test: [...drawn.test, ...byId.test],
  };
}

/** How a download differs from the manifests, if it does. The larger sets contain GPQA-Diamond. */
export function findManifestMismatch(name: string, ids: string[], aliases?: Aliases): string | undefined {
  const [present, known] = [new Set(ids), new Set(diamondIds(aliases))];
  const missing = [...known].filter((id) => !present.has(id));
  const differences =
    missing.length > 0 ? [`${pluralize(missing.length, 'id')} missing (${formatList(missing, 3)})`] : [];
  if (name === 'gpqa_diamond') {
    const unknown = ids.filter((id) => !known.has(id));
    if (unknown.length > 0)
      differences.push(`${pluralize(unknown.length, 'id')} unknown (${formatList(unknown, 3)})`);
    const test = new Set(readIdManifest<string[]>('gpqa_eval_ids.json', aliases));
    if (differences.length === 0 && !ids.slice(0, test.size).every((id) => test.has(id))) {
      differences.push(`its first ${test.size} questions are not the test split`);
    }
  }
  if (differences.length === 0) return undefined;
  return `the download does not match the id manifests: ${differences.join(', ')}. Scores may not compare with published ones.`;
}

import { readFileSync } from 'node:fs';
import type { Dataset, Question } from '../../core/task.ts';
import { generateId } from '../../util/hash.ts';
import { shippedPath } from '../../util/paths.ts';

export type Aliases = ReadonlyMap<string, string>;

/** Reads a shipped file of the reference's ids, which `aliases` turns into ours. */
export function readIdManifest<T>(name: string, aliases?: Aliases): T {
  const text = readFileSync(shippedPath('benchmarks', 'gpqa', name), 'utf8');
  return JSON.parse(text, (_, value) => aliases?.get(value) ?? value);
}

export const diamondSplits = (aliases?: Aliases): Dataset['splits'] =>
  readIdManifest('gpqa_splits.json', aliases);
export const diamondIds = (aliases?: Aliases): string[] => Object.values(diamondSplits(aliases)).flat();

/** Whether any of the questions is one of GPQA-Diamond's, even under another id. */
export function holdsGpqa(questions: Question[], aliases?: Aliases): boolean {
  const known = new Set(diamondIds(aliases));
  return questions.some(({ id, text }) => known.has(id) || known.has(generateId(text)));
}

import type { DataSource, Dataset } from '../../core/task.ts';
import type { ReadOptions } from '../../tasks/data/entry.ts';
import { holdsGpqa } from '../../tasks/data/gpqa-ids.ts';
import { nameOfData, openData } from '../../tasks/data/open.ts';
import { type QuestionFile, readQuestions } from '../../tasks/data/read.ts';
import { shippedPath } from '../../util/paths.ts';
import { loadFromHub } from './hub.ts';
import { assignSplits, findManifestMismatch } from './splits.ts';

const HUB_SETS = ['gpqa_diamond', 'gpqa_main', 'gpqa_extended'];

function open(data: string, source: DataSource): Promise<QuestionFile> {
  const reading: ReadOptions = { name: 'gpqa', kind: 'gpqa', shuffle: source.shuffle };
  if (HUB_SETS.includes(data)) return loadFromHub(data, reading, source);
  if (data === 'sample')
    return readQuestions(shippedPath('benchmarks', 'sample', 'questions.jsonl'), reading);
  return openData(data, reading, source, [...HUB_SETS, 'sample']);
}

export async function load(source: DataSource): Promise<Dataset> {
  const data = source.data ?? 'gpqa_diamond';
  const { questions, aliases, skipped, warnings, hasCanary } = await open(data, source);
  const name = nameOfData(data);
  // Only rows with four options take part in the draw, so that the splits of stored results stay the same.
  const ids = questions.filter(({ choices }) => choices.length === 4).map(({ id }) => id);
  const otherIds = questions.filter(({ choices }) => choices.length !== 4).map(({ id }) => id);
  const downloaded = HUB_SETS.includes(data);
  const mismatch = downloaded ? findManifestMismatch(data, ids, aliases) : undefined;
  for (const warning of mismatch ? [mismatch, ...warnings] : warnings) source.notify(`${name}: ${warning}`);
  const confidential = downloaded || hasCanary || holdsGpqa(questions, aliases);
  return { name, questions, aliases, skipped, splits: assignSplits(ids, aliases, otherIds), confidential };
}

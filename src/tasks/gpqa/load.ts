import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { DataSource, Dataset } from '../../core/task.ts';
import { SetupError } from '../../util/errors.ts';
import { shippedPath } from '../../util/paths.ts';
import { oneLine } from '../../util/text.ts';
import { type QuestionFile, readQuestions } from '../multiple-choice/read.ts';
import { loadFromHub } from './hub.ts';
import { assignSplits, findManifestMismatch, holdsGpqa } from './splits.ts';

const HUB_SETS = ['gpqa_diamond', 'gpqa_main', 'gpqa_extended'];

function open(source: DataSource): Promise<QuestionFile> {
  const { data, shuffle } = source;
  if (HUB_SETS.includes(data)) return loadFromHub(source);
  if (data === 'sample')
    return readQuestions(shippedPath('benchmarks', 'sample', 'questions.jsonl'), shuffle);
  if (existsSync(data)) return readQuestions(data, shuffle);
  throw new SetupError(
    oneLine(
      `data: there is no file ${data}. Give a CSV, TSV, JSONL or JSON file, or one of ${HUB_SETS.join(', ')}, sample.`,
    ),
    'INVALID_DATA',
  );
}

export async function load(source: DataSource): Promise<Dataset> {
  const { questions, aliases, skipped, warnings, hasCanary } = await open(source);
  const name = oneLine(basename(source.data));
  const ids = questions.map(({ id }) => id);
  const downloaded = HUB_SETS.includes(source.data);
  const mismatch = downloaded ? findManifestMismatch(source.data, ids, aliases) : undefined;
  for (const warning of mismatch ? [mismatch, ...warnings] : warnings) source.notify(`${name}: ${warning}`);
  const confidential = downloaded || hasCanary || holdsGpqa(questions, aliases);
  return { name, questions, aliases, skipped, splits: assignSplits(ids, aliases), confidential };
}

import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { DataSource } from '../../core/task.ts';
import { SetupError } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';
import type { Reading } from './entry.ts';
import { readFromHub } from './hub.ts';
import { isHubAddress, parseHubAddress } from './hub-address.ts';
import { type QuestionFile, readQuestions } from './read.ts';

/** What results call the data. It never holds a local folder. */
export function nameOfData(data: string): string {
  if (!isHubAddress(data)) return oneLine(basename(data));
  const { repository, path } = parseHubAddress(data);
  return oneLine(`${basename(repository)}/${basename(path)}`);
}

/** Reads a file or an `hf://` address. `builtIn` lists the other values that the task takes. */
export async function openData(
  data: string,
  reading: Reading,
  source: DataSource,
  builtIn: string[],
): Promise<QuestionFile> {
  if (isHubAddress(data)) return readFromHub(data, reading, source);
  const isUrl = /^https?:\/\//i.test(data);
  const path = resolve(source.root, data);
  if (existsSync(path)) return readQuestions(path, reading);
  const cause = isUrl ? 'a web address cannot be read' : `there is no file ${path}`;
  const others = builtIn.length > 0 ? `, or ${builtIn.length > 1 ? 'one of ' : ''}${builtIn.join(', ')}` : '';
  throw new SetupError(
    oneLine(
      `data: ${cause}. Give a CSV, TSV, JSONL, JSON or Parquet file, or hf://datasets/<owner>/<name>/<path>${others}.`,
    ),
    'INVALID_DATA',
  );
}

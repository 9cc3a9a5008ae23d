import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { DataSource } from '../../core/task.ts';
import { oneLine } from '../../util/text.ts';
import type { ReadOptions } from './entry.ts';
import { formatOf, readBytes } from './file.ts';
import { readFromHub } from './hub.ts';
import { isHubAddress, parseHubAddress } from './hub-address.ts';
import { collectFile, type FileRows, joinFiles, type QuestionFile } from './read.ts';
import { dataError } from './rows.ts';

/** What results call the data. It never holds a local folder. */
export function nameOfData(data: string): string {
  if (!isHubAddress(data)) return oneLine(basename(data));
  const { repository, path } = parseHubAddress(data);
  return oneLine(`${basename(repository)}/${basename(path)}`);
}

/** The file at `data`, or in order the data files that its `*` stands for. */
async function findFiles(data: string, root: string): Promise<string[]> {
  const path = resolve(root, data);
  if (existsSync(path)) return [path];
  if (!data.includes('*')) return [];
  const { convertPathToPattern, glob } = await import('tinyglobby');
  const pattern = convertPathToPattern(data).replaceAll('\\*', '*');
  return (await glob(pattern, { cwd: root, absolute: true, expandDirectories: false }))
    .filter(formatOf)
    .sort();
}

async function* readFiles(paths: string[], reading: ReadOptions): AsyncGenerator<FileRows> {
  for (const path of paths) yield collectFile(readBytes(path), path, reading);
}

/** Reads a file or an `hf://` address. `builtIn` lists the other values that the task takes. */
export async function openData(
  data: string,
  reading: ReadOptions,
  source: DataSource,
  builtIn: string[],
): Promise<QuestionFile> {
  if (isHubAddress(data)) return joinFiles(readFromHub(data, reading, source), data, reading);
  const isUrl = /^https?:\/\//i.test(data);
  const path = resolve(source.root, data);
  const paths = await findFiles(data, source.root);
  if (paths.length > 0) return joinFiles(readFiles(paths, reading), path, reading);
  const cause = isUrl ? 'a web address cannot be read' : `there is no file ${path}`;
  const others = builtIn.length > 0 ? `, or ${builtIn.length > 1 ? 'one of ' : ''}${builtIn.join(', ')}` : '';
  throw dataError(
    `data: ${cause}. Give a CSV, TSV, JSONL, JSON or Parquet file, or hf://datasets/<owner>/<name>/<path>${others}.`,
  );
}

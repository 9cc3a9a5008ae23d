import { readFileSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { errorMessage } from '../../util/errors.ts';
import { readJsonRows } from './json.ts';
import { dataError, FileFault, type Header, type RowReader } from './rows.ts';

export const MAX_MEGABYTES = 200;

const FORMATS: Record<string, Header['format']> = {
  '.csv': 'table',
  '.tsv': 'table',
  '.txt': 'table',
  '.jsonl': 'json',
  '.ndjson': 'json',
  '.json': 'json',
  '.parquet': 'parquet',
};

export function formatOf(name: string): Header['format'] | undefined {
  return FORMATS[extname(name).toLowerCase()];
}

export function readBytes(path: string, content = 'questions'): Uint8Array {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (!formatOf(path)) throw new Error('save it as .csv, .tsv, .jsonl, .json or .parquet');
    if (stats.size > MAX_MEGABYTES * 1e6)
      throw new Error(`it is over the limit of ${MAX_MEGABYTES} MB. Split it`);
    return readFileSync(path);
  } catch (error) {
    throw dataError(`Cannot read ${content} from ${path}: ${errorMessage(error)}.`, error);
  }
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new FileFault('it is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).');
  }
}

/** `name` gives the format. The libraries for tables and Parquet are slow to load, so they wait until needed. */
export async function readRows(bytes: Uint8Array, name: string, reader: RowReader): Promise<void> {
  const format = formatOf(name);
  if (format === 'parquet') return (await import('./parquet.ts')).readParquetRows(bytes, reader);
  const text = decode(bytes);
  if (!text.trim()) throw new FileFault('it is empty.');
  if (/^\s*<(!doctype html|html)/i.test(text))
    throw new FileFault('it is a web page. Download the raw file.');
  if (format === 'table') return (await import('./table.ts')).readTableRows(text, reader);
  readJsonRows(text.replace(/\r+\n?/g, '\n'), name, reader);
}

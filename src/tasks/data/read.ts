import { readFileSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import type { Question, Shuffle } from '../../core/task.ts';
import { errorMessage, SetupError } from '../../util/errors.ts';
import { oneLine, pluralize } from '../../util/text.ts';
import { chooseAnswerReader } from './answers.ts';
import { FileFault, type FileRecord } from './columns.ts';
import { type Entry, parseEntry } from './entry.ts';
import { readJsonRecords } from './json.ts';
import { collectWarnings } from './warnings.ts';

const MAX_MEGABYTES = 200;
const MAX_ROWS = 200_000;
const TABLES = ['.csv', '.tsv', '.txt'];
const JSONS = ['.jsonl', '.ndjson', '.json'];

export interface QuestionFile {
  questions: Question[];
  /** Our id for each id that the Python reference gives differently. */
  aliases: Map<string, string>;
  skipped: number;
  warnings: string[];
  /** Whether it carries a canary string, by which authors ask that it stay out of training data. */
  hasCanary: boolean;
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new FileFault('it is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).');
  }
}

async function parseText(text: string, extension: string, shuffle: Shuffle): Promise<QuestionFile> {
  const entries = new Map<string, Entry>();
  const skipped: string[] = [];
  let hasCanary = false;
  const take = (row: FileRecord): void => {
    if (entries.size + skipped.length === MAX_ROWS) {
      throw new FileFault(`it is over the limit of ${pluralize(MAX_ROWS, 'row')}. Split it.`);
    }
    hasCanary ||= Boolean(row.cells.get('canary'));
    const entry = parseEntry(row);
    if (!entry) return void skipped.push(row.where);
    const twin = entries.get(entry.id);
    if (twin) {
      const cause = twin.text === entry.text ? 'question and id' : 'id';
      throw new FileFault(
        `${row.where}: duplicate id ${entry.id}: ${twin.where} has the same ${cause}. Remove one, or give each an id of its own.`,
      );
    }
    entries.set(entry.id, entry);
  };

  if (!text.trim()) throw new FileFault('it is empty.');
  if (JSONS.includes(extension)) for (const row of readJsonRecords(text.replace(/\r+\n?/g, '\n'))) take(row);
  else (await import('./table.ts')).readTable(text, take);

  const usable = [...entries.values()];
  if (usable.length === 0) {
    const why = skipped.length > 0 ? `: every row, from ${skipped[0]} on, lacks one of its four options` : '';
    throw new FileFault(`it has no usable question${why}.`);
  }
  const letterOf = chooseAnswerReader(usable);
  // "physics" and "Physics" are one domain, under the spelling that comes first.
  const spellings = new Map(usable.toReversed().map(({ domain }) => [domain.toLowerCase(), domain]));
  const questions = usable.map((entry) => {
    const { id, text, choices } = entry;
    const domain = spellings.get(entry.domain.toLowerCase()) ?? entry.domain;
    return { id, domain, text, choices, answer: letterOf(entry) };
  });
  const aliases = new Map(usable.flatMap(({ id, aliases }) => aliases.map((alias) => [alias, id] as const)));
  return {
    questions,
    aliases,
    skipped: skipped.length,
    warnings: collectWarnings(usable, skipped, shuffle),
    hasCanary,
  };
}

/** `name` gives the format, and starts every message. */
export async function parseQuestions(
  bytes: Uint8Array,
  name: string,
  shuffle: Shuffle,
): Promise<QuestionFile> {
  try {
    return await parseText(decode(bytes), extname(name).toLowerCase(), shuffle);
  } catch (error) {
    throw error instanceof FileFault
      ? new SetupError(oneLine(`${name}: ${error.message}`), 'INVALID_DATA', error)
      : error;
  }
}

function readBytes(path: string): Uint8Array {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (![...TABLES, ...JSONS].includes(extname(path).toLowerCase())) {
      throw new Error('save it as .csv, .tsv, .jsonl or .json');
    }
    if (stats.size > MAX_MEGABYTES * 1e6)
      throw new Error(`it is over the limit of ${MAX_MEGABYTES} MB. Split it`);
    return readFileSync(path);
  } catch (error) {
    throw new SetupError(
      oneLine(`Cannot read questions from ${path}: ${errorMessage(error)}.`),
      'INVALID_DATA',
      error,
    );
  }
}

export async function readQuestions(path: string, shuffle: Shuffle): Promise<QuestionFile> {
  return parseQuestions(readBytes(path), path, shuffle);
}

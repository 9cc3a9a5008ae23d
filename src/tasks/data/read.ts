import { basename } from 'node:path';
import type { Question } from '../../core/task.ts';
import { formatList, oneLine, pluralize } from '../../util/text.ts';
import { resolveAnswers } from './choice-answers.ts';
import { hasOptions, LIST_NAMES, nameBareColumns, rateHeader } from './choice-columns.ts';
import { planMultipleChoice } from './choice-entry.ts';
import { collectWarnings } from './choice-warnings.ts';
import { cellAt, holdsSomething, indexColumns } from './columns.ts';
import type { Entry, ReadOptions } from './entry.ts';
import { readBytes, readRows } from './file.ts';
import { planFreeText } from './free-text.ts';
import { assignIds } from './ids.ts';
import { planMapped, readMapped } from './mapped.ts';
import { formatPlaces } from './meta.ts';
import { warnOfMissingFiles } from './missing-files.ts';
import { checkRowCount, FileFault, type Header, namingFaults, plainName, type Row } from './rows.ts';
import { readUser, USER_NAMES } from './user.ts';

export interface QuestionFile {
  questions: Question[];
  /** Our id for each id that the Python reference gives differently. */
  aliases: Map<string, string>;
  skipped: number;
  warnings: string[];
  /** Whether it carries a canary string, by which authors ask that it stay out of training data. */
  hasCanary: boolean;
}

interface Collection {
  entries: Entry[];
  /** Where the rows with a missing option are. */
  skipped: string[];
  /** How many rows there were, with those that `map` left out. */
  rows: number;
  hasCanary: boolean;
}

/** The rows of one file, before they are checked against each other. */
export interface FileRows extends Collection {
  name: string;
}

const startCollection = (): Collection => ({ entries: [], skipped: [], rows: 0, hasCanary: false });

function collect(collection: Collection, entry: Entry | null | undefined, where: string): void {
  checkRowCount(++collection.rows);
  if (entry) collection.entries.push(entry);
  else if (entry === undefined) collection.skipped.push(where);
}

function noQuestion({ entries, skipped, rows }: Collection): FileFault {
  let why = rows > 0 ? ': map returned null for every row' : '';
  if (skipped.length > 0) why = `: every row, from ${skipped[0]} on, lacks an option`;
  if (entries.length > 0) why = ': every question is there again with another answer';
  return new FileFault(`it has no usable question${why}.`);
}

function finish(collection: Collection, reading: ReadOptions): QuestionFile {
  const { answered, unanswered } = resolveAnswers(collection.entries, reading.kind);
  const { named, aliases, disputed, warnings } = assignIds(answered, reading);
  if (named.length === 0) throw noQuestion(collection);

  // "physics" and "Physics" are one domain, under the spelling that comes first. Stored results of gpqa() have
  // that of the first row with four options.
  const leading = reading.kind === 'gpqa' ? named.filter(({ choices }) => choices.length === 4) : [];
  const spellings = new Map(
    [...leading, ...named].reverse().map(({ domain }) => [domain.toLowerCase(), domain]),
  );
  const questions = named.map(({ id, domain, text, choices, answer, given, user, meta, openMeta }) => ({
    id,
    domain: spellings.get(domain.toLowerCase()) ?? domain,
    text,
    choices,
    answer,
    ...(given && { given }),
    ...(user && { user }),
    ...(meta && { meta }),
    ...(openMeta && { openMeta }),
  }));

  const skipped = [...collection.skipped, ...unanswered];
  if (skipped.length > 0) {
    warnings.unshift(
      `skipped ${pluralize(skipped.length, 'row')} with a missing option (${formatList(skipped, 5)}).`,
    );
  }
  const doubt = named.every((entry) => entry.doubt) ? named[0]?.doubt : undefined;
  // GPQA's own files, which have a canary, get no notice about their 78 columns.
  const places = reading.kind === 'gpqa' && collection.hasCanary ? undefined : formatPlaces(named);
  const onColumns = oneLine([doubt, places].join(' '));
  return {
    questions,
    aliases,
    skipped: skipped.length + disputed,
    warnings: [...(onColumns ? [onColumns] : []), ...warnings, ...collectWarnings(named, reading.shuffle)],
    hasCanary: collection.hasCanary,
  };
}

function planRows(header: Header, reading: ReadOptions): (row: Row) => Entry | null | undefined {
  if (reading.map) return planMapped(header, reading);
  const columns = indexColumns(header);
  const free = reading.kind === 'any' && !hasOptions(columns);
  const read = free ? planFreeText(columns, reading) : planMultipleChoice(columns, reading.kind);
  const [followUps, goal] = USER_NAMES.map((name) => columns.find(name));
  return (row) => {
    const entry = read(row);
    return entry && Object.assign(entry, readUser(cellAt(row, followUps), cellAt(row, goal), row.where));
  };
}

const isOptionList = (name: string): boolean => LIST_NAMES.includes(plainName(name));

/** If no row has anything under `options`, which a set may have for its other files, it reads again without it. */
async function collectRows(
  bytes: Uint8Array,
  name: string,
  reading: ReadOptions,
  ignoresOptionList = false,
): Promise<Collection> {
  const { kind, map } = reading;
  const collection = startCollection();
  const lists = { filled: 0, empty: 0 };
  await readRows(bytes, name, {
    open(header) {
      const names = header.names.map((column) => (ignoresOptionList && isOptionList(column) ? '' : column));
      const list = kind === 'any' && !map ? names.findIndex(isOptionList) : -1;
      const canary = names.findIndex((column) => plainName(column) === 'canarystring');
      const plan = (): ReturnType<typeof planRows> => planRows({ ...header, names }, reading);
      // With a column of options, the plan waits for a row that fills it. Only that shows the file to be multiple choice.
      let read = list < 0 ? plan() : undefined;
      return (row) => {
        collection.hasCanary ||= Boolean(row.values[canary]);
        const isEmpty = list >= 0 && !holdsSomething(row.values[list]);
        if (list >= 0) lists[isEmpty ? 'empty' : 'filled']++;
        if (!isEmpty) read ??= plan();
        collect(collection, isEmpty ? undefined : read?.(row), row.where);
      };
    },
    rateHeader: map ? undefined : (names) => rateHeader(names, kind),
    nameColumns: map || kind === 'any' ? undefined : nameBareColumns,
  });
  if (collection.rows === 0) throw noQuestion(collection);
  return lists.empty > 0 && lists.filled === 0 ? collectRows(bytes, name, reading, true) : collection;
}

/** `name` gives the format, and starts every message. */
export function collectFile(bytes: Uint8Array, name: string, reading: ReadOptions): Promise<FileRows> {
  return namingFaults(name, async () => ({ ...(await collectRows(bytes, name, reading)), name }));
}

/** The questions of one file or several, as one set. `name` starts every message. */
export function joinFiles(
  files: AsyncIterable<FileRows> | FileRows[],
  name: string,
  reading: ReadOptions,
): Promise<QuestionFile> {
  return namingFaults(name, async () => {
    const all = startCollection();
    const names: string[] = [];
    for await (const file of files) {
      const locate = (where: string): string =>
        file.name === name ? where : `${where} of ${basename(file.name)}`;
      for (const entry of file.entries) all.entries.push({ ...entry, where: locate(entry.where) });
      for (const where of file.skipped) all.skipped.push(locate(where));
      all.hasCanary ||= file.hasCanary;
      all.rows += file.rows;
      checkRowCount(all.rows);
      names.push(file.name);
    }
    const joined = finish(all, reading);
    return { ...joined, warnings: [...warnOfMissingFiles(names), ...joined.warnings].map(oneLine) };
  });
}

export async function parseQuestions(
  bytes: Uint8Array,
  name: string,
  reading: ReadOptions,
): Promise<QuestionFile> {
  return joinFiles([await collectFile(bytes, name, reading)], name, reading);
}

export async function readQuestions(path: string, reading: ReadOptions): Promise<QuestionFile> {
  return parseQuestions(readBytes(path), path, reading);
}

/** Reads a list from code. `name` starts every message. */
export function listQuestions(
  list: readonly unknown[],
  name: string,
  reading: ReadOptions,
): Promise<QuestionFile> {
  return namingFaults(name, () => {
    checkRowCount(list.length);
    const collection = startCollection();
    for (const [index, item] of list.entries()) {
      const where = `item ${index + 1}`;
      collect(collection, readMapped(item, where, reading), where);
    }
    return finish(collection, reading);
  });
}

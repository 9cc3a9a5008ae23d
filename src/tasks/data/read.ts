import type { Question } from '../../core/task.ts';
import { formatList, pluralize } from '../../util/text.ts';
import { resolveAnswers } from '../multiple-choice/answers.ts';
import { hasOptions, nameBareColumns, rateHeader } from '../multiple-choice/columns.ts';
import { planMultipleChoice } from '../multiple-choice/entry.ts';
import { collectWarnings } from '../multiple-choice/warnings.ts';
import { indexColumns } from './columns.ts';
import type { Entry, Reading } from './entry.ts';
import { readBytes, readRows } from './file.ts';
import { planFreeText } from './free-text.ts';
import { assignIds } from './ids.ts';
import { readMapped } from './mapped.ts';
import { checkRowCount, FileFault, type Header, namingFaults, plainName, type Row } from './rows.ts';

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

function finish(collection: Collection, reading: Reading): QuestionFile {
  const { answered, unanswered } = resolveAnswers(collection.entries, reading.kind);
  const { named, aliases, disputed, warnings } = assignIds(answered, reading);
  if (named.length === 0) throw noQuestion(collection);

  // "physics" and "Physics" are one domain, under the spelling that comes first. Stored results of gpqa() have
  // that of the first row with four options.
  const leading = reading.kind === 'gpqa' ? named.filter(({ choices }) => choices.length === 4) : [];
  const spellings = new Map(
    [...leading, ...named].reverse().map(({ domain }) => [domain.toLowerCase(), domain]),
  );
  const questions = named.map(({ id, domain, text, choices, answer, given, meta }) => ({
    id,
    domain: spellings.get(domain.toLowerCase()) ?? domain,
    text,
    choices,
    answer,
    ...(given && { given }),
    ...(meta && { meta }),
  }));

  const skipped = [...collection.skipped, ...unanswered];
  if (skipped.length > 0) {
    warnings.unshift(
      `skipped ${pluralize(skipped.length, 'row')} with a missing option (${formatList(skipped, 5)}).`,
    );
  }
  const doubt = named.every((entry) => entry.doubt) ? named[0]?.doubt : undefined;
  return {
    questions,
    aliases,
    skipped: skipped.length + disputed,
    warnings: [...(doubt ? [doubt] : []), ...warnings, ...collectWarnings(named, reading.shuffle)],
    hasCanary: collection.hasCanary,
  };
}

function planRows(header: Header, reading: Reading): (row: Row) => Entry | null | undefined {
  const { names } = header;
  if (!reading.map) {
    const columns = indexColumns(header);
    const free = reading.kind === 'any' && !hasOptions(columns);
    return free ? planFreeText(columns) : planMultipleChoice(columns, reading.kind);
  }
  const last = new Map(names.map((name, index) => [name, index]));
  const doubled = names.find((name, index) => name && last.get(name) !== index);
  if (doubled) {
    throw new FileFault(
      `${header.where}: the column "${doubled.slice(0, 40)}" is there twice. Remove or rename one.`,
    );
  }
  return ({ values, where }) =>
    readMapped(Object.fromEntries(names.map((name, index) => [name, values[index]])), where, reading);
}

/** `name` gives the format, and starts every message. */
export function parseQuestions(bytes: Uint8Array, name: string, reading: Reading): Promise<QuestionFile> {
  return namingFaults(name, async () => {
    const { kind, map } = reading;
    const collection = startCollection();
    await readRows(bytes, name, {
      open(header) {
        const read = planRows(header, reading);
        const canary = header.names.findIndex((column) => plainName(column) === 'canarystring');
        return (row) => {
          collection.hasCanary ||= Boolean(row.values[canary]);
          collect(collection, read(row), row.where);
        };
      },
      rateHeader: map ? undefined : (names) => rateHeader(names, kind),
      nameColumns: map || kind === 'any' ? undefined : nameBareColumns,
    });
    return finish(collection, reading);
  });
}

export async function readQuestions(path: string, reading: Reading): Promise<QuestionFile> {
  return parseQuestions(readBytes(path), path, reading);
}

/** Reads a list from code. `name` starts every message. */
export function listQuestions(
  list: readonly unknown[],
  name: string,
  reading: Reading,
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

import { appendFileSync, closeSync, existsSync, openSync } from 'node:fs';
import type { Label, Reply } from '../../core/chat.ts';
import { type Extent, parseJson, readExtent, readLines } from '../../util/files.ts';
import type { Entry, EntryCodec } from './entries.ts';

const VALUE_ENTRY = /^\{"format_version":1,"key":"(\w+)","value":/;

/** One run's replies, a line each. Only their places in the files are held in memory. */
export interface Journal {
  path: string;
  read(key: string): Reply | undefined;
  /** What an entry holds in place of a reply. Undefined if there are no such entries: we write none. */
  readValue: ((key: string) => unknown) | undefined;
  /** Whether a reply that was read has yet to be written to this run's own file. */
  lacks(key: string): boolean;
  /** Returns once the operating system has the bytes, so that no signal can lose them. */
  write(entry: Entry): void;
  /** Those of the last attempt at a case. */
  listLabels(name: string): Label[];
}

export interface JournalFiles {
  path: string;
  /** The journals of earlier runs, the best first. */
  sources?: string[];
  /** Gains each of those that a reply is read from. */
  taken?: Set<string>;
  /** Whether such a reply belongs in `path` too. */
  copies?: boolean;
}

/** Reads from its own file and then from its sources. It has a single writer: whoever holds the folder's lock. */
export async function openJournal(
  { path, sources = [], taken, copies = true }: JournalFiles,
  codec: EntryCodec,
): Promise<Journal> {
  const places = new Map<string, Extent & { file: string }>();
  const values: typeof places = new Map();
  const labels = new Map<string, Label[]>();
  let size = 0;
  let endsInTornLine = false;
  // The last one read counts, also within a file, where a later line replaces a reply that went stale.
  for (const file of [path, ...sources].reverse()) {
    const attempted = new Map<string, Label[]>();
    [size, endsInTornLine] = [0, false];
    for await (const line of existsSync(file) ? readLines(file) : []) {
      const { key, label } = codec.parse(line.toString(), file) ?? {};
      const place = { file, offset: size, length: line.length };
      const valueKey = key ? undefined : VALUE_ENTRY.exec(line.toString('latin1', 0, 200))?.[1];
      if (key) places.set(key, place);
      if (valueKey) values.set(valueKey, place);
      if (label) attempted.set(label.case, [...(attempted.get(label.case) ?? []), label]);
      size += line.length;
      endsInTornLine = !line.includes('\n');
    }
    for (const [name, own] of attempted) labels.set(name, own);
  }

  function readLine(place: (Extent & { file: string }) | undefined): string {
    if (!place || !existsSync(place.file)) return '';
    taken?.add(place.file);
    const file = openSync(place.file, 'r');
    try {
      return readExtent(file, place).toString();
    } finally {
      closeSync(file);
    }
  }

  return {
    path,
    readValue: values.size > 0 ? (key) => Object(parseJson(readLine(values.get(key)))).value : undefined,
    lacks: (key) => copies && places.get(key)?.file !== path,
    listLabels: (name) => labels.get(name) ?? [],
    read(key) {
      const place = places.get(key);
      const entry = place && codec.parse(readLine(place), place.file);
      return entry?.key === key ? entry.reply : undefined;
    },
    write(entry) {
      const line = Buffer.from((endsInTornLine ? '\n' : '') + codec.serialize(entry));
      endsInTornLine = true;
      appendFileSync(path, line);
      endsInTornLine = false;
      places.set(entry.key, { file: path, offset: size, length: line.length });
      size += line.length;
    },
  };
}

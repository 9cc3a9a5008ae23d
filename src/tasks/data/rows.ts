import { SetupError } from '../../util/errors.ts';
import { oneLine, pluralize } from '../../util/text.ts';

const MAX_ROWS = 200_000;

/** A table's header, or the keys of an object. */
export interface Header {
  names: string[];
  /** `line 7`, `item 7` of a list, or `row 7` of a Parquet file. */
  where: string;
  format: 'table' | 'json' | 'parquet';
}

/** One record of a file, whatever its format. */
export interface Row {
  where: string;
  /** In the header's order. */
  values: unknown[];
  /** A table's cells, with their line ends as the file has them. */
  written?: string[];
  /** The cells as plain JSON, where `values` may have a number as it is spelled, or a class label's name. */
  plain?: unknown[];
}

export type TakeRow = (row: Row) => void;

/** Takes each row as it is parsed, so that a fault or a limit stops the reading at once. */
export interface RowReader {
  /** Called once for a table, and for each set of keys in JSON. */
  open(header: Header): TakeRow;
  /** How much a line looks like the expected header; 0 if not at all. Absent when any names may come. */
  rateHeader?(names: string[]): number;
  /** The names of the columns, if this first row shows that the table has no header. */
  nameColumns?(cells: string[]): string[] | undefined;
}

/** A fault in a file. Whoever opened the file adds its name. It never quotes a question, an option or an answer. */
export class FileFault extends Error {}

export function dataError(message: string, cause?: unknown): SetupError {
  return new SetupError(oneLine(message), 'INVALID_DATA', cause);
}

/** Starts the message of any fault in `work` with the data's name. */
export async function namingFaults<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof FileFault ? dataError(`${name}: ${error.message}`, error.cause ?? error) : error;
  }
}

export function checkRowCount(count: number): void {
  if (count > MAX_ROWS)
    throw new FileFault(`it is over the limit of ${pluralize(MAX_ROWS, 'row')}. Split it.`);
}

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'string' && !value.trim());
}

/** Without case, spaces, hyphens and underscores. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, '');
}

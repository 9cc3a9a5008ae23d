import {
  type FileMetaData,
  parquetMetadata,
  parquetReadObjects,
  parquetSchema,
  type SchemaTree,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { errorMessage } from '../../util/errors.ts';
import { parseJson } from '../../util/files.ts';
import { formatCount } from '../../util/text.ts';
import { isObject } from '../../util/values.ts';
import { checkRowCount, FileFault, type RowReader } from './rows.ts';

const MAX_UNPACKED_MEGABYTES = 1000;
const PER_MILLISECOND = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };

const parsers = { dateFromDays: (days: number) => new Date(days * 86_400_000).toJSON()?.split('T')[0] };

/** A column, then what a list or a map of it holds, and so on down to a single value. */
function listLevels(column: SchemaTree): SchemaTree[] {
  const inner = column.children.at(-1);
  return inner ? [column, ...listLevels(inner)] : [column];
}

/** The shortest decimal that is this float32. As a double, 3.14 would print as 3.140000104904175. */
function shortenFloat(value: number): number {
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === Math.fround(value)) return short;
  }
}

function readNumber(value: number | bigint, column: SchemaTree): number | string {
  const { type, logical_type: meaning } = (listLevels(column).at(-1) ?? column).element;
  const number = Number(value);
  if (meaning?.type === 'TIME') {
    const time = new Date(number / PER_MILLISECOND[meaning.unit]);
    return time.toISOString().slice(11, -1).replace('.000', '');
  }
  // A whole number is exact, and its shortest decimal may be another one.
  if (Number.isSafeInteger(number)) return number;
  if (typeof value === 'bigint') return String(value);
  return type === 'FLOAT' ? shortenFloat(value) : value;
}

/** What JSON would hold in its place. */
function toPlain(value: unknown, column: SchemaTree): unknown {
  // pandas writes a missing number as NaN.
  if (value === undefined || Number.isNaN(value)) return null;
  if (typeof value === 'number' || typeof value === 'bigint') return readNumber(value, column);
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value)) return value.map((item) => toPlain(item, column));
  if (!isObject(value)) return value;
  const fields = listLevels(column).flatMap(({ children }) => children);
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [
      key,
      toPlain(inner, fields.find(({ element }) => element.name === key) ?? column),
    ]),
  );
}

/** By column, the names of its class labels, which the hub's `datasets` library keeps in the file's metadata. */
function readLabelNames({ key_value_metadata: notes }: FileMetaData, names: string[]): unknown[] {
  const { info } = Object(parseJson(notes?.find(({ key }) => key === 'huggingface')?.value ?? ''));
  return names.map((name) => info?.features?.[name]?.names ?? info?.features?.[name]?.feature?.names);
}

/** The label -1, of a row whose answer is withheld, has no name. */
function nameLabel(value: unknown, labels: unknown): unknown {
  if (!Array.isArray(labels)) return value;
  if (Array.isArray(value)) return value.map((item) => nameLabel(item, labels));
  return typeof value === 'number' ? (labels[value] ?? null) : value;
}

async function unpack(
  bytes: Uint8Array,
): Promise<{ metadata: FileMetaData; records: Record<string, unknown>[] }> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  checkRowCount(Number(metadata.num_rows));
  const size = metadata.row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
  if (size > MAX_UNPACKED_MEGABYTES * 1e6) {
    throw new FileFault(
      `unpacked, it is over the limit of ${formatCount(MAX_UNPACKED_MEGABYTES)} MB. Split it.`,
    );
  }
  return { metadata, records: await parquetReadObjects({ file, metadata, compressors, parsers }) };
}

export async function readParquetRows(bytes: Uint8Array, reader: RowReader): Promise<void> {
  const { metadata, records } = await unpack(bytes).catch((error) => {
    if (error instanceof FileFault) throw error;
    throw new FileFault(
      `it cannot be read as Parquet (${errorMessage(error)}). Download or export it again; a clone without Git LFS holds only a pointer to it.`,
    );
  });
  const columns = parquetSchema(metadata).children;
  const names = columns.map(({ element }) => element.name);
  const labels = readLabelNames(metadata, names);
  const take = reader.open({ names, where: 'row 1', format: 'parquet' });
  for (const [index, record] of records.entries()) {
    const plain = columns.map((column) => toPlain(record[column.element.name], column));
    take({
      where: `row ${index + 1}`,
      values: plain.map((value, at) => nameLabel(value, labels[at])),
      plain,
    });
  }
}

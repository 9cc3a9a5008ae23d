import { parquetMetadata, parquetReadObjects, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { errorMessage } from '../../util/errors.ts';
import { formatCount } from '../../util/text.ts';
import { checkRowCount, FileFault, isRecord, type RowReader } from './rows.ts';

const MAX_UNPACKED_MEGABYTES = 1000;

/** What JSON would hold in its place. */
function toPlain(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  // pandas writes a missing number as NaN.
  if (value === undefined || Number.isNaN(value)) return null;
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value)) return value.map(toPlain);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, toPlain(inner)]));
}

async function unpack(bytes: Uint8Array): Promise<{ names: string[]; records: Record<string, unknown>[] }> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  checkRowCount(Number(metadata.num_rows));
  const size = metadata.row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
  if (size > MAX_UNPACKED_MEGABYTES * 1e6) {
    throw new FileFault(
      `unpacked, it is over the limit of ${formatCount(MAX_UNPACKED_MEGABYTES)} MB. Split it.`,
    );
  }
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  return { names, records: await parquetReadObjects({ file, metadata, compressors }) };
}

export async function readParquetRows(bytes: Uint8Array, reader: RowReader): Promise<void> {
  const { names, records } = await unpack(bytes).catch((error) => {
    if (error instanceof FileFault) throw error;
    throw new FileFault(
      `it cannot be read as Parquet (${errorMessage(error)}). Download or export it again; a clone without Git LFS holds only a pointer to it.`,
    );
  });
  const take = reader.open({ names, where: 'row 1', format: 'parquet' });
  for (const [index, record] of records.entries()) {
    take({ where: `row ${index + 1}`, values: names.map((name) => toPlain(record[name])) });
  }
}

import { CsvError, parse } from 'csv-parse/sync';
import { FORGIVING, findTableStart } from './header.ts';
import { FileFault, type RowReader } from './rows.ts';

const LINE_END = /\r+\n?|\n/g;

/** Reads CSV or TSV. */
export function readTableRows(written: string, reader: RowReader): void {
  const text = written.replace(LINE_END, '\n');
  const lineEnds = written.includes('\r') ? written.match(LINE_END) : undefined;
  const { line: headerLine, delimiter, names: untrimmed } = findTableStart(text, reader);
  const names = untrimmed.map((name) => name.trim());
  const take = reader.open({ names, where: `line ${headerLine || 1}`, format: 'table' });

  const offset = text.split('\n', headerLine).reduce((sum, above) => sum + above.length + 1, 0);
  const body = Buffer.from(text.slice(offset));
  let start = 0;
  let line = headerLine + 1;
  const onRecord = (cells: string[], { lines, bytes }: { lines: number; bytes: number }): null => {
    // Stray quotes are forgiven, but one left open would swallow the rows below. A strict parse throws on that.
    if (cells.some((cell) => cell.startsWith('"') && cell.includes('\n'))) {
      parse(body.subarray(start, bytes), { ...FORGIVING, delimiter, relax_quotes: false });
    }
    start = bytes;
    const where = `line ${line}`;
    let ended = line - 1;
    const asWritten = lineEnds && cells.map((cell) => cell.replaceAll('\n', () => lineEnds[ended++] ?? '\n'));
    line = headerLine + lines + 1;
    if (cells.slice(names.length).some((cell) => cell.trim())) {
      throw new FileFault(
        `${where}: ${cells.length} cells under ${names.length} headers. Put quotes around a cell that holds the separator.`,
      );
    }
    // A table copied from a chat ends with its code fence.
    if (cells.every((cell) => !cell.trim()) || (cells.length === 1 && cells[0]?.trim() === '```'))
      return null;
    const values = names.map((_, index) => cells[index]?.trim() ?? '');
    const headerAgain = names.every((name, index) => name === values[index]);
    if (!headerAgain) take({ where, values, written: asWritten ?? undefined });
    return null;
  };
  try {
    parse(body, { ...FORGIVING, delimiter, on_record: onRecord });
  } catch (error) {
    // The library's message is replaced, since it would quote the cell.
    if (!(error instanceof CsvError)) throw error;
    throw new FileFault(
      `line ${line}: a quote is not closed. Write a quote inside a quoted cell twice ("").`,
    );
  }
}

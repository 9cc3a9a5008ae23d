import { CsvError, parse } from 'csv-parse/sync';
import { detectLayout, FileFault, type FileRecord, matchColumn, matchColumns, zipCells } from './columns.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const LINE_END = /\r+\n?|\n/g;
const MAX_LINES_ABOVE_HEADER = 50;
const FORGIVING = { relax_column_count: true, relax_quotes: true, ltrim: true, record_delimiter: '\n' };

function split(line: string, delimiter: string): string[] {
  try {
    return parse(line, { ...FORGIVING, delimiter })[0] ?? [];
  } catch {
    return [];
  }
}

/** The line and separator that give the most known column names. What stands above is a title. */
function findHeader(text: string): { line: number; offset: number; delimiter: string; headers: string[] } {
  let best = { line: 1, offset: 0, delimiter: ',', headers: [] as string[], known: 0 };
  let offset = 0;
  for (const [index, line] of text.split('\n', MAX_LINES_ABOVE_HEADER + 1).entries()) {
    offset += line.length + 1;
    for (const delimiter of DELIMITERS.filter((candidate) => line.includes(candidate))) {
      const headers = split(line, delimiter);
      const columns = new Set(headers.flatMap((header) => matchColumn(header) ?? []));
      // Options can be "A" to "D" themselves, so a row of them must not outrank the header.
      const known = columns.size + (columns.has('question') ? 100 : 0);
      if (known > best.known) best = { line: index + 1, offset, delimiter, headers, known };
    }
    if (best.known > 102) break;
  }
  return best;
}

/** Reads CSV or TSV, handing over each row as it is parsed, so that a fault or a limit stops the reading at once. */
export function readTable(written: string, take: (row: FileRecord) => void): void {
  const text = written.replace(LINE_END, '\n');
  const lineEnds = written.includes('\r') ? written.match(LINE_END) : undefined;
  const { line: headerLine, offset, delimiter, headers } = findHeader(text);
  const columns = matchColumns(headers, `line ${headerLine}`);
  detectLayout((column) => columns.includes(column), `line ${headerLine}`);

  const body = Buffer.from(text.slice(offset));
  let start = 0;
  let line = headerLine + 1;
  const onRecord = (values: string[], { lines, bytes }: { lines: number; bytes: number }): null => {
    // Stray quotes are forgiven, but one left open would swallow the rows below. A strict parse throws on that.
    if (values.some((value) => value.startsWith('"') && value.includes('\n'))) {
      parse(body.subarray(start, bytes), { ...FORGIVING, delimiter, relax_quotes: false });
    }
    start = bytes;
    const where = `line ${line}`;
    let ended = line - 1;
    const asWritten =
      lineEnds && values.map((value) => value.replaceAll('\n', () => lineEnds[ended++] ?? '\n'));
    const writtenQuestion = asWritten?.[columns.indexOf('question')];
    line = headerLine + lines + 1;
    if (values.slice(headers.length).some((value) => value.trim())) {
      throw new FileFault(
        `${where}: ${values.length} cells under ${headers.length} headers. Put quotes around a cell that holds the separator.`,
      );
    }
    const blank = values.every((value) => !value.trim());
    const headerAgain = headers.every((header, index) => header.trim() === values[index]?.trim());
    if (!blank && !headerAgain) take({ where, cells: zipCells(columns, values), writtenQuestion });
    return null;
  };
  try {
    parse(body, { ...FORGIVING, delimiter, on_record: onRecord });
  } catch (error) {
    // The library's message would quote the cell.
    if (!(error instanceof CsvError)) throw error;
    throw new FileFault(
      `line ${line}: a quote is not closed. Write a quote inside a quoted cell twice ("").`,
    );
  }
}

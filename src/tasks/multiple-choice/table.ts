import { type CsvError, parse } from 'csv-parse/sync';
import { cellsOf, columnOf, columnsOf, FileFault, layoutOf, type Row } from './columns.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_LINES_ABOVE_HEADER = 50;
const FORGIVING = { relax_column_count: true, relax_quotes: true, record_delimiter: '\n' };

function split(line: string, delimiter: string): string[] {
  try {
    return parse(line, { ...FORGIVING, delimiter, ltrim: true })[0] ?? [];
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
      const columns = new Set(headers.flatMap((header) => columnOf(header) ?? []));
      // Options can be "A" to "D" themselves, so a row of them must not outrank the header.
      const known = columns.size + (columns.has('question') ? 100 : 0);
      if (known > best.known) best = { line: index + 1, offset, delimiter, headers, known };
    }
    if (best.known > 102) break;
  }
  return best;
}

/** Reads CSV or TSV, handing over each row as it is parsed, so that a fault or a limit stops the reading at once. */
export function readTable(text: string, take: (row: Row) => void): void {
  const { line: headerLine, offset, delimiter, headers } = findHeader(text);
  const columns = columnsOf(headers, `line ${headerLine}`);
  layoutOf((column) => columns.includes(column), `line ${headerLine}`);

  let line = headerLine + 1;
  const onRecord = (values: string[], { lines }: { lines: number }): null => {
    const where = `line ${line}`;
    line = headerLine + lines + 1;
    if (values.slice(headers.length).some((value) => value.trim())) {
      throw new FileFault(
        `${where}: ${values.length} cells under ${headers.length} headers. Put quotes around a cell that holds the separator.`,
      );
    }
    const blank = values.every((value) => !value.trim());
    const headerAgain = headers.every((header, index) => header.trim() === values[index]?.trim());
    if (!blank && !headerAgain) take({ where, cells: cellsOf(columns, values) });
    return null;
  };
  try {
    parse(text.slice(offset), { ...FORGIVING, delimiter, ltrim: true, on_record: onRecord });
  } catch (error) {
    // The library's message would quote the cell.
    if (!(error as CsvError).code?.startsWith('CSV_')) throw error;
    throw new FileFault(
      `line ${line}: a quote is not closed. Write a quote inside a quoted cell twice ("").`,
    );
  }
}

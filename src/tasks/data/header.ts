import { parse } from 'csv-parse/sync';
import type { RowReader } from './rows.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_LINES_ABOVE_HEADER = 50;
const SAMPLE_ROWS = 120;
const SAMPLE_CHARACTERS = 2_000_000;
/** A line with this many known names is the header. One could stand in a title, and two in a row. */
const SURE_RATING = 3;

export const FORGIVING = {
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  record_delimiter: '\n',
};

interface TableStart {
  names: string[];
  delimiter: string;
  /** The last line that is no row: the header's, if there is one. */
  line: number;
}

interface SampleRow {
  cells: string[];
  firstLine: number;
  lastLine: number;
}

const countFilled = (cells: string[]): number => cells.filter((cell) => cell.trim()).length;

/** The first rows that are not blank. */
function sampleRows(text: string, delimiter: string): SampleRow[] {
  const rows: SampleRow[] = [];
  let lastLine = 0;
  const onRecord = (cells: string[], { lines }: { lines: number }): null => {
    if (countFilled(cells) > 0) rows.push({ cells, firstLine: lastLine + 1, lastLine: lines });
    lastLine = lines;
    return null;
  };
  try {
    const start = text.slice(0, SAMPLE_CHARACTERS);
    parse(start, { ...FORGIVING, delimiter, to_line: SAMPLE_ROWS * 10, on_record: onRecord });
  } catch {
    // The rows before the fault are enough here. Reading the table reports it.
  }
  return rows.slice(0, SAMPLE_ROWS);
}

/** The line and separator that give the most known names. */
function findByNames(text: string, rate: (names: string[]) => number): TableStart & { rating: number } {
  let best = { line: 1, delimiter: ',', names: [] as string[], rating: 0 };
  for (const [index, line] of text.split('\n', MAX_LINES_ABOVE_HEADER + 1).entries()) {
    for (const delimiter of DELIMITERS.filter((candidate) => candidate === ',' || line.includes(candidate))) {
      const names = sampleRows(line, delimiter)[0]?.cells ?? [];
      const rating = rate(names);
      const wider = rating === 1 && best.rating === 1 && countFilled(names) > countFilled(best.names);
      if (rating > best.rating || wider) best = { line: index + 1, delimiter, names, rating };
    }
    if (best.rating >= SURE_RATING) break;
  }
  return best;
}

/** The header under one separator, and how many rows from there on are as wide as most. */
function measureShape(text: string, delimiter: string): { header?: SampleRow; even: number; width: number } {
  const rows = sampleRows(text, delimiter).filter(({ cells }) => !/^sep=/i.test(cells[0] ?? ''));
  const widths = rows.map(({ cells }) => cells.length).filter((length) => length > 1);
  const countOf = (width: number): number => widths.filter((other) => other === width).length;
  const [width = 1] = widths.toSorted((a, b) => countOf(b) - countOf(a) || b - a);

  // The header is the first well-filled row, since a title fills few cells. The first cell always counts as filled,
  // since pandas leaves that column unnamed.
  const filled = ({ cells }: SampleRow): number => countFilled(cells.slice(1)) + 1;
  const fullest = Math.max(1, ...rows.filter(({ cells }) => cells.length === width).map(filled));
  const index = rows.findIndex((row) => row.cells.length >= width && filled(row) * 3 > fullest * 2);
  const below = rows.slice(index + 1);
  const split = below.filter(({ cells }) => cells.length > 1).length;
  // A separator that most rows lack is part of the text of a single column.
  if (split * 2 <= below.length && (index > 0 || width === 1)) return { header: rows[0], even: 0, width: 1 };
  const header = rows[index];
  return {
    header,
    even: below.filter(({ cells }) => cells.length === header?.cells.length).length + 1,
    width,
  };
}

/** For unknown names: the separator that gives the most even rows, and the first full row under it. */
function findByShape(text: string): { header?: SampleRow; delimiter: string } {
  const declared = /^"?sep=(.)/i.exec(text)?.[1];
  const shapes = (declared ? [declared] : DELIMITERS).map((delimiter) => ({
    delimiter,
    ...measureShape(text, delimiter),
  }));
  const lineOf = ({ header }: { header?: SampleRow }): number => header?.firstLine ?? 0;
  const [best] = shapes.sort((a, b) => b.even - a.even || lineOf(a) - lineOf(b) || b.width - a.width);
  return best ?? { delimiter: ',' };
}

/** Finds the header and the separator. Lines above the header are a title, and are skipped. */
export function findTableStart(text: string, { rateHeader, nameColumns }: RowReader): TableStart {
  const named = rateHeader && findByNames(text, rateHeader);
  if (named && named.rating > 1) return named;
  const { header, delimiter } = findByShape(text);
  const { cells = [], firstLine = 1, lastLine = 1 } = header ?? {};
  const names = nameColumns?.(cells);
  if (names) return { names, delimiter, line: firstLine - 1 };
  // Under a full row, a lone known name is a cell that happens to say "question".
  const isCell = named && named.line > lastLine && cells.length >= Math.max(2, named.names.length);
  return named?.rating && !isCell ? named : { names: cells, delimiter, line: lastLine };
}

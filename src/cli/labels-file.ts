import type { Label } from '../results/calibration.ts';
import { fromCell } from '../results/cells.ts';
import { readBytes, readRows } from '../tasks/data/file.ts';
import {
  checkRowCount,
  FileFault,
  type Header,
  namingFaults,
  plainName,
  type Row,
} from '../tasks/data/rows.ts';
import { excerpt } from '../util/text.ts';

const COLUMNS = ['id', 'repeat', 'input', 'expected', 'output', 'label'];
const REQUIRED = ['id', 'output', 'label'];

function readLabel(cell: string, where: string): boolean | undefined {
  if (/^(y|yes|pass|true|1([.,]0+)?)$/i.test(cell)) return true;
  if (/^(n|no|fail|false|0([.,]0+)?)$/i.test(cell)) return false;
  if (!cell) return undefined;
  throw new FileFault(
    `${where}: "${excerpt(cell, 20)}" is no label. Write yes or no, pass or fail, true or false, 1 or 0, or nothing.`,
  );
}

function planLabels(header: Header): (row: Row) => Label {
  const names = header.names.map(plainName);
  const missing = REQUIRED.find((name) => !names.includes(name));
  if (missing)
    throw new FileFault(
      `${header.where}: there is no ${missing} column. Keep the columns that export --sample writes.`,
    );
  const twice = COLUMNS.find((name) => names.indexOf(name) !== names.lastIndexOf(name));
  if (twice) throw new FileFault(`${header.where}: two columns are named ${twice}. Rename one.`);
  return ({ values, where }) => {
    const read = (name: string): string => fromCell(String(values[names.indexOf(name)] ?? ''));
    const [id, output, passes] = [
      read('id'),
      read('output'),
      readLabel(read('label').normalize('NFKC'), where),
    ];
    const repeat = Number(read('repeat').normalize('NFKC').replace(/,0+$/, ''));
    if (passes !== undefined && !Number.isInteger(repeat))
      throw new FileFault(`${where}: its repeat is no whole number.`);
    const [input, expected] = ['input', 'expected'].map((name) =>
      names.includes(name) ? read(name) : undefined,
    );
    return { where, id, repeat, input, expected, output, passes };
  };
}

/** Reads what `export --sample` wrote, once it has been labelled and saved again. */
export function readLabels(path: string): Promise<Label[]> {
  return namingFaults(path, async () => {
    const labels: Label[] = [];
    await readRows(readBytes(path, 'labels'), path, {
      open(header) {
        const toLabel = planLabels(header);
        return (row) => checkRowCount(labels.push(toLabel(row)));
      },
      rateHeader: (names) => COLUMNS.filter((name) => names.map(plainName).includes(name)).length,
    });
    return labels;
  });
}

import { readFileSync, writeFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';

export const readCsv = (path) => parse(readFileSync(path), { bom: true, columns: true });

/** Labels each line of an exported sample, and saves it with the given options of csv-stringify. */
export function fillLabels(path, label, options = {}) {
  const lines = readCsv(path).map((line, index) => ({ ...line, label: label(line, index) }));
  writeFileSync(path, stringify(lines, { header: true, ...options }));
}

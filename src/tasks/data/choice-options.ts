import { parseKeepingNumbers } from '../../util/json-numbers.ts';
import { isObject } from '../../util/values.ts';
import { LETTERS } from '../multiple-choice/letters.ts';
import { readText } from './entry.ts';
import { parsePythonList } from './python-list.ts';
import { FileFault, isBlank, plainName } from './rows.ts';

const PREFIX = /^(?:[(（]([a-z])[)）][.:]?|([a-z])[).:．、：）])\s*(?=\S)/i;

/** The position that a column or key such as `B` or `option_b` stands for, or -1. */
function letterPosition(name: string): number {
  const letter = /^(?:option|choice|answer)?([a-z])$/.exec(plainName(name))?.[1];
  return letter ? LETTERS.indexOf(letter.toUpperCase()) : -1;
}

/** The options in one cell, with their labels if they have any. Undefined if it is in no known form. */
export function parseOptionCell(cell: unknown): { options: unknown[]; labels?: string[] } | undefined {
  if (isBlank(cell)) return { options: [] };
  const value =
    typeof cell === 'string' ? (parseKeepingNumbers(cell.trim()) ?? parsePythonList(cell.trim())) : cell;
  if (Array.isArray(value)) {
    const labelled =
      value.length > 0 && value.every((item) => isObject(item) && 'text' in item && 'label' in item);
    if (!labelled) return { options: value };
    return { options: value.map(({ text }) => text), labels: value.map(({ label }) => String(label)) };
  }
  if (!isObject(value)) return undefined;
  const { text, label } = value;
  if (Array.isArray(text) && Array.isArray(label) && text.length === label.length) {
    return { options: text, labels: label.map(String) };
  }
  const byPosition = new Map(Object.entries(value).map(([key, option]) => [letterPosition(key), option]));
  if (byPosition.has(-1) || byPosition.size < Object.keys(value).length) return undefined;
  return { options: [...LETTERS].map((_, position) => byPosition.get(position)) };
}

/** Takes off prefixes such as `(A)`, which shuffling would make wrong, if every option starts with its own letter. */
function withoutPrefixes(options: string[]): string[] {
  const prefixed = options.every((option, position) => {
    const [, bracketed, bare] = PREFIX.exec(option) ?? [];
    return (bracketed ?? bare)?.toUpperCase() === LETTERS[position];
  });
  return prefixed ? options.map((option) => option.replace(PREFIX, '')) : options;
}

/** Empty cells at the end mean fewer options. Undefined when one is missing before that, or there are too few. */
export function readOptions(
  cells: unknown[],
  where: string,
  fewest = 2,
): { choices: string[]; written: string[] } | undefined {
  const texts = Array.from(cells, (cell) => readText(cell, 'an option', where));
  const written = texts.slice(0, texts.findLastIndex(Boolean) + 1);
  if (written.length > LETTERS.length) {
    throw new FileFault(`${where}: more than ${LETTERS.length} options. Each needs a letter from A to Z.`);
  }
  if (written.length < fewest || written.includes('')) return undefined;
  return { choices: withoutPrefixes(written), written };
}

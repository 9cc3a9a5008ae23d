import type { Question } from '../../core/task.ts';
import { PASSAGE_NAMES } from './columns.ts';
import { parseKeepingNumbers } from './json.ts';
import { isBlank, isRecord, plainName, type Row } from './rows.ts';

const MAX_VALUE_LENGTH = 100;

// Tools see `meta`, so a column that may hint at the answer stays out of it.
const TELLING =
  /answer|correct|gold|label|expla|solution|rationale|reasoning|expected|truth|feedback|revis|comment|analysis|canary/i;
const TELLING_WORD =
  /(^|[^a-z])(cot|exp|ans|gt|key|hints?|reason|targets?|ideal|references?|output|response|completion|choices?|options?)($|[^a-z])/i;

function isKept(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, '$1 $2');
  const unnamed = !name || /^(Unnamed: \d+|__index_level_\d+__)$/.test(name);
  // GPQA has 50 columns on its validators, with their names and the pages that they read.
  if (/_N?EV_\d$/.test(name)) return false;
  const asked = PASSAGE_NAMES.includes(plainName(name));
  return !unnamed && !asked && !TELLING.test(name) && !TELLING_WORD.test(words);
}

function isShortScalar(value: unknown): boolean {
  if (typeof value !== 'string') return typeof value === 'number' || typeof value === 'boolean';
  return !isBlank(value) && value.length <= MAX_VALUE_LENGTH && !value.includes('\n');
}

/** Returns what gives a row's `meta`: its column of that name, and the short values of the columns not in `used`. */
export function planMeta(
  names: string[],
  used: (number | undefined)[],
): (row: Row) => Pick<Question, 'meta'> {
  const taken = new Set(used);
  const kept = names
    .map((name, index) => ({ name, index, isMeta: /^meta(data)?$/.test(plainName(name)) }))
    .filter(({ name, index }) => !taken.has(index) && isKept(name));
  return ({ values }) => {
    const [scalars, own]: [[string, unknown][], [string, unknown][][]] = [[], []];
    for (const { name, index, isMeta } of kept) {
      const value = values[index];
      const parsed = isMeta && typeof value === 'string' ? parseKeepingNumbers(value) : value;
      if (isMeta && isRecord(parsed)) own.push(Object.entries(parsed));
      else if (isShortScalar(value)) scalars.push([name, value]);
    }
    const pairs = [...scalars, ...own.flat()];
    return pairs.length > 0 ? { meta: Object.fromEntries(pairs) } : {};
  };
}

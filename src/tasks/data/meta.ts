import { parseKeepingDigits } from '../../util/json-numbers.ts';
import { excerpt, formatList } from '../../util/text.ts';
import { isObject, isShortScalar } from '../../util/values.ts';
import { holdsSomething, PASSAGE_NAMES, plainCells } from './columns.ts';
import type { Entry, Place } from './entry.ts';
import { type Header, isBlank, plainName, type Row } from './rows.ts';
import { USER_NAMES } from './user.ts';

const MAX_NAMES_SHOWN = 30;

// Tools see `openMeta`, so a column that may hint at the answer stays out of it.
const TELLING =
  /answer|correct|gold|label|expla|solution|rationale|reasoning|expected|truth|feedback|revis|comment|analysis|canary/i;
const TELLING_WORD =
  /(^|[^a-z])(cot|exp|ans|gt|key|hints?|reason|targets?|ideal|references?|output|response|completion|choices?|options?)($|[^a-z])/i;
// GPQA has 50 columns on its validators, with their names and the pages that they read.
const ON_VALIDATOR = /_N?EV_\d$/;

/** The notice's words for each place, in its order. A column whose cells went to several is listed under the first. */
const PLACES: Record<Place, string> = {
  asked: 'asked before the question',
  open: 'in meta, for scorers and tools',
  closed: 'in meta, for scorers only',
  unread: 'not read, for want of a name',
};

/** Where a column goes, if its cell is short. */
function placeOf(name: string): Place {
  if (!name || /^Unnamed: \d+$/.test(name)) return 'unread';
  if (PASSAGE_NAMES.includes(plainName(name))) return 'asked';
  const words = name.replace(/([a-z])([A-Z])/g, '$1 $2');
  return TELLING.test(name) || TELLING_WORD.test(words) || ON_VALIDATOR.test(name) ? 'closed' : 'open';
}

/** pandas saves the numbers of its rows under these names. */
const isRowNumber = (name: string, index: number): boolean =>
  /^(Unnamed: 0|__index_level_\d+__)$/.test(name) || (!name && index === 0);

/** Returns what gives a row's `meta`: the filled cells of the columns not in `used`, then its column of that name. */
export function planMeta(
  header: Header,
  used: (number | undefined)[],
): (row: Row) => Pick<Entry, 'meta' | 'openMeta' | 'places'> {
  const others = header.names
    .map((name, index) => ({
      name,
      index,
      place: placeOf(name),
      isMeta: /^meta(data)?$/.test(plainName(name)),
    }))
    .filter(
      ({ name, index }) =>
        !used.includes(index) && !USER_NAMES.includes(plainName(name)) && !isRowNumber(name, index),
    );
  return (row) => {
    const values = plainCells(row, header);
    const cells: { name: string; value: unknown; place: Place }[] = [];
    let own = {};
    for (const { name, index, place, isMeta } of others) {
      const value = values[index];
      const parsed = isMeta && typeof value === 'string' ? parseKeepingDigits(value) : value;
      if (isMeta && isObject(parsed)) own = { ...own, ...parsed };
      else if (place === 'unread' ? holdsSomething(value) : !isBlank(value)) {
        const isLong = place === 'open' && !isShortScalar(value);
        cells.push({ name: name || `column ${index + 1}`, value, place: isLong ? 'closed' : place });
      }
    }
    const gather = (...places: Place[]): Record<string, unknown> => ({
      ...Object.fromEntries(
        cells.filter(({ place }) => places.includes(place)).map(({ name, value }) => [name, value]),
      ),
      ...own,
    });
    const meta = gather('asked', 'open', 'closed');
    return { ...(Object.keys(meta).length > 0 && { meta, openMeta: gather('open') }), places: cells };
  };
}

/** One sentence on where the other columns went. Undefined if there are none. */
export function formatPlaces(entries: Entry[]): string | undefined {
  const told = new Set<string>();
  const clauses = Object.entries(PLACES).flatMap(([place, words]) => {
    const names: string[] = [];
    for (const cell of entries.flatMap(({ places = [] }) => places)) {
      if (cell.place !== place || told.has(cell.name)) continue;
      told.add(cell.name);
      names.push(`"${excerpt(cell.name, 40)}"`);
    }
    if (names.length === 0) return [];
    return `${formatList(names, MAX_NAMES_SHOWN)} ${names.length === 1 ? 'is' : 'are'} ${words}`;
  });
  return clauses.length > 0 ? `Of its other columns, ${clauses.join('; ')}.` : undefined;
}

import { generateId, hashJson } from '../../util/hash.ts';
import { formatList, pluralize } from '../../util/text.ts';
import { groupBy } from '../../util/values.ts';
import { LETTERS } from '../multiple-choice/letters.ts';
import { type Entry, type ReadOptions, tidy } from './entry.ts';
import { FileFault } from './rows.ts';

export interface NamedEntry extends Entry {
  id: string;
}

/** A hash of all that is asked, whatever the order of the options or of an object's keys. */
function fingerprint({ text, given, choices, user }: Entry): string {
  const input = !given || typeof given.input === 'string' ? tidy(text) : JSON.parse(text);
  return hashJson([input, choices.toSorted(), ...(user ? [user] : [])]);
}

const rightAnswer = ({ choices, answer }: Entry): string => choices[LETTERS.indexOf(answer)] ?? tidy(answer);

/** The rows that get the reference's id, which is a hash of the stem alone: the question without passage or options. */
function findStemOwners(entries: Entry[]): Entry[] {
  return [...groupBy(entries, ({ stem = '' }) => tidy(stem)).values()].flatMap((group) => {
    // Among rows with one stem, the one with four options keeps that id, since stored results name it so.
    const rivals = group.length > 1 ? group.filter(({ choices }) => choices.length >= 4) : group;
    return rivals.length === 1 && (group.length === 1 || rivals[0]?.choices.length === 4) ? rivals : [];
  });
}

/** The other ids that the reference may give a stem, since it hashes line ends as they are and we read them as LF. */
function referenceIds(written: string): string[] {
  const stem = tidy(written);
  const forms = stem.includes('\n') ? [written, stem.replaceAll('\n', '\r\n')] : [];
  return forms.filter((form) => form !== stem).map(generateId);
}

function refuseDuplicateIds(entries: NamedEntry[]): void {
  for (const [first, second] of groupBy(entries, ({ id }) => id).values()) {
    if (!first || !second) continue;
    const cause = first.text === second.text ? 'question and id' : 'id';
    throw new FileFault(
      `${second.where}: duplicate id ${second.id}: ${first.where} has the same ${cause}. Remove one, or give each an id of its own.`,
    );
  }
}

/** Gives an id to each entry without one, and drops those that repeat another. Answers must be letters by now. */
export function assignIds(
  entries: Entry[],
  { name, kind }: ReadOptions,
): { named: NamedEntry[]; aliases: Map<string, string>; disputed: number; warnings: string[] } {
  const ids = new Map<Entry, string>();
  const [repeats, disputes]: [string[], string[]] = [[], []];
  const unnamed = entries.filter(({ ownId }) => !ownId);
  for (const [hash, [first, ...others]] of groupBy(unnamed, fingerprint)) {
    if (!first) continue;
    const agreed = others.every((other) => rightAnswer(other) === rightAnswer(first));
    if (agreed) ids.set(first, `${name}_${hash.slice(0, 10)}`);
    else disputes.push(first.where);
    for (const { where } of others) (agreed ? repeats : disputes).push(where);
  }

  const aliases = new Map<string, string>();
  for (const entry of kind === 'gpqa' ? findStemOwners([...ids.keys()]) : []) {
    const { stem = '' } = entry;
    const id = generateId(tidy(stem));
    ids.set(entry, id);
    for (const alias of referenceIds(stem)) aliases.set(alias, id);
  }

  const named = entries.map((entry) => ({ ...entry, id: entry.ownId || (ids.get(entry) ?? '') }));
  const kept = named.filter(({ id }) => id);
  refuseDuplicateIds(kept);
  const warnOf = (rows: string[], verb: string, what: string): string[] =>
    rows.length > 0 ? [`${verb} ${pluralize(rows.length, 'row')} ${what} (${formatList(rows, 5)}).`] : [];
  const warnings = [
    ...warnOf(repeats, 'left out', 'with a duplicate of an earlier question'),
    ...warnOf(disputes, 'skipped', 'with the same question but different answers'),
  ];
  return { named: kept, aliases, disputed: disputes.length, warnings };
}

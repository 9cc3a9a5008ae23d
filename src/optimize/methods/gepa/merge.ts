import { mean } from '../../../results/statistics.ts';
import { hashJson } from '../../../util/hash.ts';
import { type Random, shuffled } from '../../../util/random.ts';
import type { Prompts } from '../../method.ts';
import { pick, pickWeighted, sample } from '../../sampling.ts';

const MOST_DRAWS = 100;
const MERGE_ROWS = 5;

export interface Candidate {
  prompts: Prompts;
  /** One for each validation row. */
  scores: number[];
  /** Its parents, theirs, and so on. */
  ancestors: Set<Candidate>;
  /** Counts the reflections along its line, to take the roles in turn. */
  turn: number;
}

type Pair = [Candidate, Candidate];

/** Each role takes the text that changed. Where both did, it takes the better parent's. */
function combine([a, b]: Pair, ancestor: Candidate, random: Random): Prompts {
  const lead = mean(a.scores) - mean(b.scores);
  const chooseParent = (role: string, original: string): Candidate => {
    if (a.prompts[role] === original) return b;
    if (b.prompts[role] === original) return a;
    if (lead === 0) return pick([a, b], random);
    return lead > 0 ? a : b;
  };
  return Object.fromEntries(
    Object.entries(ancestor.prompts).map(([role, text]) => [
      role,
      chooseParent(role, text).prompts[role] as string,
    ]),
  );
}

/** Looks for two lines that improved on one ancestor in different roles. Adds what it returns to `tried`. */
export function findMerge(
  survivors: Candidate[],
  tried: Set<string>,
  random: Random,
): { parents: Pair; prompts: Prompts } | undefined {
  for (let draw = 0; draw < MOST_DRAWS && survivors.length > 1; draw++) {
    const [a, b] = sample(survivors, 2, random) as Pair;
    if (a.ancestors.has(b) || b.ancestors.has(a)) continue;
    const mergeKey = (ancestor: Candidate): string =>
      String([a, b, ancestor].map(({ prompts }) => hashJson(prompts)).sort());
    const ancestors = [...a.ancestors].filter(
      (ancestor) =>
        b.ancestors.has(ancestor) &&
        mean(ancestor.scores) <= Math.min(mean(a.scores), mean(b.scores)) &&
        !tried.has(mergeKey(ancestor)) &&
        Object.entries(ancestor.prompts).some(
          ([role, text]) => (a.prompts[role] === text) !== (b.prompts[role] === text),
        ),
    );
    if (ancestors.length === 0) continue;
    const ancestor = pickWeighted(ancestors, ({ scores }) => mean(scores), random);
    tried.add(mergeKey(ancestor));
    return { parents: [a, b], prompts: combine([a, b], ancestor, random) };
  }
  return undefined;
}

/** The rows that audition a merge: up to two won by each parent, then ties, then any. */
export function mergeRows([a, b]: Pair, random: Random): number[] {
  const rows = shuffled([...a.scores.keys()], random);
  const where = (sign: number): number[] =>
    rows.filter((row) => Math.sign((a.scores[row] as number) - (b.scores[row] as number)) === sign);
  return [...new Set([...where(1).slice(0, 2), ...where(-1).slice(0, 2), ...where(0), ...rows])].slice(
    0,
    MERGE_ROWS,
  );
}

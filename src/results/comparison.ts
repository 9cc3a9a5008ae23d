import type { Prediction, SetupRecord } from '../core/record.ts';
import { counted, listed } from '../core/text.ts';
import { type Outcomes, pointOf, type Scores } from './figures.ts';
import { type Interval, mean, sum } from './statistics.ts';
import { detectableDrop, pairedDifference, signFlip } from './statistics-paired.ts';

/** One side of a comparison. Plain JSON, with no question text or path, since it travels in blobs. */
export interface Baseline {
  name: string;
  /** Null for a lone predictions file. */
  setup: SetupRecord | null;
  /** `gold` is the right letter in the first repeat, where it is known. */
  questions: { id: string; outcomes: Outcomes; gold?: string }[];
}

/** A run against an earlier one. A pair is one question in one repeat, answered on both sides. */
export interface Comparison {
  name: string;
  /** This run's questions; those that the earlier run has too; and those of them with a pair. */
  n_questions: number;
  n_shared: number;
  n_overlap: number;
  n_pairs: number;
  /** How many repeats both runs have, and how many more one of them has. */
  repeats: number;
  unpaired_repeats: number;
  /** Over the pairs only. */
  accuracy_before: number;
  accuracy_after: number;
  difference: number;
  difference_ci95: Interval;
  /** One-sided: the chance of a result this bad when nothing has changed. */
  p_regression: number;
  p_two_sided: number;
  detectable_drop: number | null;
  lost: string[];
  won: string[];
  /** Null when either set-up is unknown and the rows show no change. */
  setup_changes: string[] | null;
}

export function sideOf(
  name: string,
  setup: SetupRecord | null,
  scores: Scores,
  rows: Prediction[],
): Baseline {
  const golds = new Map(rows.filter(({ repeat }) => repeat === 0).map((row) => [row.id, row.correct_letter]));
  const questions = [...scores].map(([id, outcomes]) => {
    const gold = golds.get(id);
    return { id, outcomes, ...(gold && { gold }) };
  });
  return { name, setup, questions };
}

function setupChanges(before: SetupRecord, after: SetupRecord): string[] {
  const shown = (value: unknown): string =>
    typeof value === 'string' ? value : JSON.stringify(value ?? null);
  const fields = (Object.keys(after) as (keyof SetupRecord)[]).filter(
    (field) => field !== 'prompts' && shown(before[field]) !== shown(after[field]),
  );
  const roles = Object.keys({ ...before.prompts, ...after.prompts }).filter(
    (role) => before.prompts[role] !== after.prompts[role],
  );
  return [
    ...fields.map((field) => {
      const change = `${field} ${shown(before[field])} → ${shown(after[field])}`;
      return field.startsWith('shuffle') ? `option order (${change})` : change;
    }),
    ...(roles.length > 0 ? [`prompts (${listed(roles)})`] : []),
  ];
}

function changesOf(before: Baseline, after: Baseline): string[] | null {
  if (before.setup && after.setup) return setupChanges(before.setup, after.setup);
  const golds = new Map(before.questions.map(({ id, gold }) => [id, gold]));
  const moved = after.questions.filter(({ id, gold }) => gold && (golds.get(id) ?? gold) !== gold).length;
  return moved > 0 ? [`option order (the right letter moved in ${counted(moved, 'question')})`] : null;
}

function repeatsOf({ questions }: Baseline): number {
  return questions.reduce((most, { outcomes }) => Math.max(most, outcomes.length), 1);
}

export function comparisonOf(before: Baseline, after: Baseline): Comparison {
  const earlier = new Map(before.questions.map(({ id, outcomes }) => [id, outcomes]));
  const paired = after.questions.flatMap(({ id, outcomes }) => {
    const pairs = outcomes.flatMap((status, repeat) => {
      const [was, is] = [pointOf(earlier.get(id)?.[repeat]), pointOf(status)];
      return was === undefined || is === undefined ? [] : [{ was, is }];
    });
    const [was, is] = [sum(pairs.map((pair) => pair.was)), sum(pairs.map((pair) => pair.is))];
    return pairs.length === 0 ? [] : [{ id, was, is, net: is - was, count: pairs.length }];
  });
  const differences = paired.map(({ net, count }) => net / count);
  const { difference, interval } = pairedDifference(differences);
  const { worse, twoSided } = signFlip(paired.map(({ net }) => net));
  return {
    name: before.name,
    n_questions: after.questions.length,
    n_shared: after.questions.filter(({ id }) => earlier.has(id)).length,
    n_overlap: paired.length,
    n_pairs: sum(paired.map(({ count }) => count)),
    repeats: Math.min(repeatsOf(before), repeatsOf(after)),
    unpaired_repeats: Math.abs(repeatsOf(before) - repeatsOf(after)),
    accuracy_before: mean(paired.map(({ was, count }) => was / count)),
    accuracy_after: mean(paired.map(({ is, count }) => is / count)),
    difference,
    difference_ci95: interval,
    p_regression: worse,
    p_two_sided: twoSided,
    detectable_drop: detectableDrop(differences),
    lost: paired.filter(({ net }) => net < 0).map(({ id }) => id),
    won: paired.filter(({ net }) => net > 0).map(({ id }) => id),
    setup_changes: changesOf(before, after),
  };
}

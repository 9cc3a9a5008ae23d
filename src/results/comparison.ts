import type { Status } from '../core/case-result.ts';
import { pluralize } from '../util/text.ts';
import { type Answers, fillErrors, findCopied, keepScored, testAnswers, toDifference } from './answers.ts';
import { SIGNIFICANCE } from './format-numbers.ts';
import { toPoint } from './metrics.ts';
import { compareMeasure, type Increase, listFactChanges, MEASURES, type Measure } from './question-facts.ts';
import { compareScorer, isRightOrWrong, type ScorerComparison } from './scorer-metrics.ts';
import { listSetupChanges } from './setup-changes.ts';
import type { ComparisonSide } from './sides.ts';
import { type Interval, mean, reaches } from './statistics.ts';
import { detectableDrop } from './statistics-paired.ts';

/** What a gate needs of a comparison. */
export interface Regression {
  difference: number;
  /** One-sided: the chance of a result this bad when nothing has changed. */
  p_regression: number;
}

/** Accuracy, and by scorer the same p-value for its mean. */
export interface Extreme extends Regression {
  p_by_scorer: Record<string, number>;
}

/** A run against an earlier one, on the questions that they share. */
export interface Comparison extends Regression {
  name: string;
  /** This run's questions; those that the earlier run has too, unchanged; and those of them that both have answered. */
  n_questions: number;
  n_shared: number;
  n_overlap: number;
  /** This run's answers to those. */
  n_pairs: number;
  /** Questions whose id is in both runs, with other content. They do not pair. */
  n_changed: number;
  /** The ids of those, of the questions that only this run has, and of those that only the earlier one has. */
  rewritten: string[];
  added: string[];
  removed: string[];
  /** False when a run holds no hashes of its questions, so that only ids could be compared. */
  questions_checked: boolean;
  /** Shared questions that the earlier run got right at least once, and whether losing all would be significant. */
  n_losable: number;
  can_detect: boolean;
  /** The earlier run's errors on the shared questions. */
  n_errors_before: number;
  /** Over all shared questions, with each error on either side counted against this run, and for it. */
  worst_case: Extreme;
  best_case: Extreme;
  /** This run's repeats, and the earlier run's. */
  repeats: number;
  repeats_before: number;
  /** Set where this run replays one of a baseline's several, counted from 1, and is compared with that alone. */
  copy_of?: number;
  /** Over the answered questions only. */
  accuracy_before: number;
  accuracy_after: number;
  difference_ci95: Interval;
  p_two_sided: number;
  detectable_drop: number | null;
  /** By scorer. Absent when one scorer says right or wrong, as accuracy does. */
  metrics?: Record<string, ScorerComparison>;
  /** Dollars and tokens an answer, without the judge's, and its median seconds. Null when unknown. */
  cost_before: number | null;
  cost_after: number | null;
  tokens_before: number | null;
  tokens_after: number | null;
  latency_before: number | null;
  latency_after: number | null;
  /** The same, with what errors leave open. */
  increases: Partial<Record<Measure, Increase>>;
  lost: string[];
  /** Those of them that were right in only some of the earlier run's repeats. */
  lost_flaky: string[];
  /** What the lost questions became, each counted by its first repeat that was not right. */
  lost_as: Partial<Record<Status, number>>;
  won: string[];
  /** Null when either set-up is unknown and the rows show no change. */
  setup_changes: string[] | null;
}

type SideQuestion = ComparisonSide['questions'][number];

/** A question that both runs have, unchanged. Its own answers are 1 for right and 0 for not. */
export interface SharedQuestion extends Answers {
  id: string;
  before: SideQuestion;
  after: SideQuestion;
  scores: Record<string, Answers>;
}

function listChanges(before: ComparisonSide, after: ComparisonSide): string[] | null {
  if (before.setup && after.setup) {
    const [was, is] = [before.served?.join(', '), after.served?.join(', ')];
    // A run in which one model never answered lacks its name, which is no change.
    const lacksSome = (side: ComparisonSide, other: ComparisonSide): boolean =>
      Boolean(other.served?.some((name) => !side.served?.includes(name)));
    const isReplaced = was && is && lacksSome(before, after) && before.setup.model === after.setup.model;
    return [
      ...(isReplaced ? [`served model ${was} → ${is}`] : []),
      ...listSetupChanges(before.setup, after.setup),
    ];
  }
  const golds = new Map(before.questions.map(({ id, gold }) => [id, gold]));
  const moved = after.questions.filter(({ id, gold }) => gold && (golds.get(id) ?? gold) !== gold).length;
  return moved > 0 ? [`option order (the right letter moved in ${pluralize(moved, 'question')})`] : null;
}

function countRepeats({ questions }: ComparisonSide): number {
  return questions.reduce((most, { outcomes }) => Math.max(most, outcomes.length), 1);
}

/** The scorers that both runs have, unless accuracy says it all. */
function listSharedScorers(
  { scores: before = {} }: ComparisonSide,
  { scores: after = {} }: ComparisonSide,
): string[] {
  if (isRightOrWrong(before) && isRightOrWrong(after)) return [];
  return Object.keys(after).filter((name) => Object.hasOwn(before, name));
}

export function listShared(
  before: ComparisonSide,
  after: ComparisonSide,
  scorers = listSharedScorers(before, after),
): SharedQuestion[] {
  const earlier = new Map(before.questions.map((question) => [question.id, question]));
  const read = (side: ComparisonSide, { id, outcomes }: SideQuestion, scorer?: string): Answers['is'] =>
    outcomes.flatMap((status, repeat) => {
      if (!status) return [];
      // Beside any other status, a null is a skip.
      if (scorer === undefined || status === 'error') return toPoint(status);
      return side.scores?.[scorer]?.get(id)?.[repeat];
    });
  return after.questions.flatMap((now) => {
    const old = earlier.get(now.id);
    if (!old || (now.hash && old.hash && now.hash !== old.hash)) return [];
    const answers = (scorer?: string): Answers => ({
      was: read(before, old, scorer),
      is: read(after, now, scorer),
    });
    const scores = Object.fromEntries(scorers.map((name) => [name, answers(name)]));
    return { id: now.id, before: old, after: now, ...answers(), scores };
  });
}

/**
 * The ways to pair a run with its baseline that errors leave open: with all of it, or with the one of its runs that
 * the later run replays. `isCertain` is for those of which one must hold.
 */
export function listPairings(
  shared: SharedQuestion[],
  repeats: number,
): { shared: SharedQuestion[]; start?: number; isCertain: boolean }[] {
  const all = shared.flatMap((question) => [question, ...Object.values(question.scores)]);
  const copies = findCopied(all, repeats).map(({ start, isCertain }) => {
    const narrow = ({ was, is }: Answers): Answers => ({ was: was.slice(start, start + repeats), is });
    const narrowed = shared.map((question) => ({
      ...question,
      ...narrow(question),
      scores: Object.fromEntries(
        Object.entries(question.scores).map(([name, answers]) => [name, narrow(answers)]),
      ),
    }));
    return { shared: narrowed, start, isCertain };
  });
  return copies.some(({ isCertain }) => isCertain) ? copies : [{ shared, isCertain: false }, ...copies];
}

/** A p-value can only fall as a later score falls or an earlier one rises, so two extremes bound every way to fill the errors. */
function computeExtreme(shared: SharedQuestion[], errorPoint: 0 | 1): Extreme {
  const fill = (all: Answers[]): Answers<number>[] => all.map((answers) => fillErrors(answers, errorPoint));
  const byScorer = Object.keys(shared[0]?.scores ?? {}).map((name) => [
    name,
    testAnswers(fill(shared.map(({ scores }) => scores[name] as Answers))).worse,
  ]);
  return {
    difference: mean(fill(shared).map(toDifference)),
    p_regression: testAnswers(fill(shared)).worse,
    p_by_scorer: Object.fromEntries(byScorer),
  };
}

function combineExtremes(extremes: Extreme[], choose: typeof Math.min): Extreme {
  const pick = (read: (extreme: Extreme) => number | undefined): number =>
    choose(...extremes.map((extreme) => read(extreme) ?? 1));
  const names = Object.keys(extremes[0]?.p_by_scorer ?? {});
  return {
    difference: pick(({ difference }) => difference),
    p_regression: pick(({ p_regression }) => p_regression),
    p_by_scorer: Object.fromEntries(
      names.map((name) => [name, pick(({ p_by_scorer }) => p_by_scorer[name])]),
    ),
  };
}

/** Question by question where both runs record it, and else over each whole run. */
function compareSpending(
  before: ComparisonSide,
  after: ComparisonSide,
  shared: SharedQuestion[],
): Comparison['increases'] {
  const questions = shared.map((question) => ({ ...question, hasError: question.is.includes(undefined) }));
  const increases = MEASURES.map((measure) => {
    const [was, is] = measure === 'latency' ? [] : [before[measure], after[measure]];
    const isWhole =
      typeof was === 'number' && typeof is === 'number' && !questions.some(({ hasError }) => hasError);
    return [
      measure,
      compareMeasure(measure, questions) ??
        (isWhole ? { before: was, after: is, least: is, most: is } : undefined),
    ];
  });
  return Object.fromEntries(increases);
}

/** `asBaseline`: a later run that replays one of the earlier one's several is compared with that alone. */
export function compareRuns(
  before: ComparisonSide,
  after: ComparisonSide,
  { asBaseline = false } = {},
): Comparison {
  const all = listShared(before, after);
  const repeats = countRepeats(after);
  // A run that stopped early has not asked them all.
  const asked = all.filter(({ was, is }) => was.length > 0 && is.length > 0);
  const pairings: ReturnType<typeof listPairings> = asBaseline
    ? listPairings(asked, repeats)
    : [{ shared: asked, isCertain: true }];
  const certain = pairings.filter(({ isCertain }) => isCertain);
  const { shared = asked, start } = certain[0] ?? {};
  const bound = (some: typeof pairings, point: 0 | 1, choose: typeof Math.min): Extreme =>
    combineExtremes(
      some.map((pairing) => computeExtreme(pairing.shared, point)),
      choose,
    );

  const paired = shared.flatMap((question) => {
    const known = keepScored(question);
    return known ? { ...question, ...known, difference: toDifference(known) } : [];
  });
  const { n_questions: n_overlap, mean_before, mean_after, ...change } = compareScorer(paired);
  const lost = paired.filter((question) => question.difference < 0);
  const lost_as: Comparison['lost_as'] = {};
  for (const question of lost) {
    const status = question.after.outcomes.find((outcome) => toPoint(outcome) === 0) as Status;
    lost_as[status] = (lost_as[status] ?? 0) + 1;
  }
  const allLost = all.map(({ was }) => ({ was: was.map((point) => point ?? 0), is: Array(repeats).fill(0) }));
  const can_detect = reaches(SIGNIFICANCE, testAnswers(allLost).worse);
  const scorers = Object.keys(shared[0]?.scores ?? {}).flatMap((name) => {
    const known = shared.flatMap(({ scores }) => keepScored(scores[name] as Answers) ?? []);
    return known.length > 0 ? [[name, compareScorer(known)]] : [];
  });

  const listIds = (questions: { id: string }[]): string[] => questions.map(({ id }) => id);
  const [earlier, later, kept] = [before.questions, after.questions, all].map(
    (questions) => new Set(listIds(questions)),
  );
  const rewritten = listIds(after.questions).filter((id) => earlier?.has(id) && !kept?.has(id));
  const recorded = listChanges(before, after);
  const changes = [
    ...(rewritten.length > 0 ? [`${pluralize(rewritten.length, 'question')} rewritten`] : []),
    ...(recorded ?? []),
    ...listFactChanges(asked),
  ];
  const increases = compareSpending(before, after, asked);
  return {
    name: before.name,
    n_questions: after.questions.length,
    n_shared: all.length,
    n_overlap,
    n_pairs: paired.flatMap(({ is }) => is).length,
    n_changed: rewritten.length,
    rewritten,
    added: listIds(after.questions).filter((id) => !earlier?.has(id)),
    removed: listIds(before.questions).filter((id) => !later?.has(id)),
    questions_checked: all.every((question) => question.before.hash && question.after.hash),
    n_losable: all.filter(({ was }) => was.includes(1)).length,
    can_detect,
    n_errors_before: all.flatMap(({ was }) => was).filter((point) => point === undefined).length,
    repeats,
    repeats_before: countRepeats(before),
    copy_of: start === undefined ? undefined : start / repeats + 1,
    accuracy_before: mean_before,
    accuracy_after: mean_after,
    ...change,
    worst_case: certain.length > 0 ? bound(certain, 0, Math.max) : bound(pairings, 0, Math.min),
    best_case: bound(pairings, 1, Math.max),
    detectable_drop: can_detect ? detectableDrop(paired.map(({ difference }) => difference)) : null,
    metrics: scorers.length > 0 ? Object.fromEntries(scorers) : undefined,
    cost_before: increases.cost?.before ?? before.cost ?? null,
    cost_after: increases.cost?.after ?? after.cost ?? null,
    tokens_before: increases.tokens?.before ?? null,
    tokens_after: increases.tokens?.after ?? null,
    latency_before: increases.latency?.before ?? null,
    latency_after: increases.latency?.after ?? null,
    increases,
    lost: listIds(lost),
    lost_flaky: listIds(lost.filter(({ was }) => was.includes(0))),
    lost_as,
    won: listIds(paired.filter((question) => question.difference > 0)),
    setup_changes: recorded || changes.length > 0 ? changes : null,
  };
}

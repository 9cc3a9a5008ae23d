import { type CaseResult, type Status, totalUsage } from '../core/case-result.ts';
import { type Spending, sumCosts } from '../core/chat.ts';
import type { SetupRecord } from '../core/setup.ts';
import { pluralize } from '../util/text.ts';
import { type RepeatStatuses, type StatusesById, toPoint } from './metrics.ts';
import {
  compareScores,
  groupScores,
  isRightOrWrong,
  type ScorerComparison,
  type ScoresByScorer,
} from './scorer-metrics.ts';
import { listSetupChanges } from './setup-changes.ts';
import { type Interval, mean, sum } from './statistics.ts';
import { detectableDrop, FEWEST_LOSSES, pairedDifference, signFlip } from './statistics-paired.ts';

/** One side of a comparison. It holds no question text or path. */
export interface ComparisonSide {
  name: string;
  /** Null for a lone predictions file. */
  setup: SetupRecord | null;
  /** `gold` is the right letter in the first repeat, where it is known. */
  questions: { id: string; outcomes: RepeatStatuses; gold?: string; hash?: string }[];
  scores?: ScoresByScorer;
  served?: string[];
  /** Dollars an answer, without the judge's. */
  cost?: number | null;
  tokens?: number | null;
}

/** What a gate needs of a comparison. */
export interface Regression {
  difference: number;
  /** One-sided: the chance of a result this bad when nothing has changed. */
  p_regression: number;
}

/** A run against an earlier one. A pair is one question in one repeat, answered on both sides. */
export interface Comparison extends Regression {
  name: string;
  /** This run's questions; those that the earlier run has too, unchanged; and those of them with a pair. */
  n_questions: number;
  n_shared: number;
  n_overlap: number;
  n_pairs: number;
  /** Questions whose id is in both runs, with other content. They do not pair. */
  n_changed: number;
  /** False when a run is too old to hold its questions' hashes, so that only ids could be compared. */
  questions_checked: boolean;
  /** Shared questions that the earlier run got right at least once. Only those can be lost. */
  n_losable: number;
  /** The earlier run's errors on the shared questions. */
  n_errors_before: number;
  /** Over all shared questions, with each error on either side counted against this run, and for it. */
  worst_case: Regression;
  best_case: Regression;
  /** How many repeats both runs have, and how many more one of them has. */
  repeats: number;
  unpaired_repeats: number;
  /** Over the pairs only. */
  accuracy_before: number;
  accuracy_after: number;
  difference_ci95: Interval;
  p_two_sided: number;
  detectable_drop: number | null;
  /** By scorer. Absent when one scorer says right or wrong, as accuracy does. */
  metrics?: Record<string, ScorerComparison>;
  /** Dollars an answer over each whole run, without the judge's. Null when unknown. */
  cost_before: number | null;
  cost_after: number | null;
  /** Tokens an answer over each whole run. Null when errors or missing counts would skew it. */
  tokens_before: number | null;
  tokens_after: number | null;
  lost: string[];
  /** What the lost questions became, each counted by its first repeat that was lost. */
  lost_as: Partial<Record<Status, number>>;
  won: string[];
  /** Null when either set-up is unknown and the rows show no change. */
  setup_changes: string[] | null;
}

export function toComparisonSide(
  name: string,
  {
    summary,
    scores,
    rows,
  }: {
    summary:
      | {
          setup: SetupRecord | null;
          question_hashes?: Map<string, string>;
          scores_by_scorer?: ScoresByScorer;
          served_models?: string[];
          cost_usd?: number | null;
          judge_usage?: Spending;
          total_tokens?: number;
          n_without_usage?: number;
          n_unmetered?: number;
        }
      | undefined;
    scores: StatusesById;
    rows: CaseResult[];
  },
): ComparisonSide {
  const firsts = new Map(rows.filter(({ repeat }) => repeat === 0).map((row) => [row.id, row]));
  const questions = [...scores].map(([id, outcomes]) => {
    const row = firsts.get(id);
    const gold = row?.choices.length ? row.expected : undefined;
    const hash = summary?.question_hashes?.get(id) ?? row?.questionHash;
    return { id, outcomes, ...(gold && { gold }), ...(hash && { hash }) };
  });
  const setup = summary?.setup ?? null;
  const stored = summary?.scores_by_scorer ?? groupScores(rows);
  const total = summary
    ? sumCosts([summary.cost_usd, -(summary.judge_usage?.cost_usd ?? 0)])
    : totalUsage(rows).cost_usd;
  const tokens = summary?.total_tokens ?? totalUsage(rows).total_tokens;
  const asked = [...scores.values()].flat().filter(Boolean);
  const answers = asked.filter((status) => status !== 'error').length;
  const side = {
    name,
    setup,
    questions,
    served: summary?.served_models,
    tokens:
      tokens && !summary?.n_without_usage && !summary?.n_unmetered && answers === asked.length
        ? tokens / answers
        : null,
    cost: total === null || answers === 0 ? null : total / answers,
  };
  if (!isRightOrWrong(stored)) return { ...side, scores: stored };
  const [scorer = 'correct'] = Object.keys(setup?.scorers ?? stored);
  const points = [...scores].map(
    ([id, outcomes]) => [id, outcomes.map((status) => toPoint(status) ?? null)] as const,
  );
  return { ...side, scores: { [scorer]: new Map(points) } };
}

function listChanges(before: ComparisonSide, after: ComparisonSide): string[] | null {
  if (before.setup && after.setup) {
    const [was, is] = [before.served?.join(', '), after.served?.join(', ')];
    const isReplaced = was && is && was !== is && before.setup.model === after.setup.model;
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

/** One question's points in the repeats that both runs asked. An error has none. */
interface SharedQuestion {
  id: string;
  answers: { was: number | undefined; is: number | undefined }[];
}

/** The p-value can only fall as a question's net falls, so the two extremes bound every way to fill the errors. */
function extremeCase(shared: SharedQuestion[], errorPoint: 0 | 1): Regression {
  const nets = shared.map(({ answers }) =>
    sum(answers.map(({ was, is }) => (is ?? errorPoint) - (was ?? 1 - errorPoint))),
  );
  return {
    difference: mean(shared.map(({ answers }, index) => (nets[index] as number) / (answers.length || 1))),
    p_regression: signFlip(nets).worse,
  };
}

function countLosses(
  lost: Set<string>,
  { questions }: ComparisonSide,
  earlier: Map<string, ComparisonSide['questions'][number]>,
): Comparison['lost_as'] {
  const counts: Comparison['lost_as'] = {};
  for (const { id, outcomes } of questions.filter(({ id }) => lost.has(id))) {
    const status = outcomes.find(
      (now, repeat) => toPoint(now) === 0 && earlier.get(id)?.outcomes[repeat] === 'correct',
    );
    if (status) counts[status] = (counts[status] ?? 0) + 1;
  }
  return counts;
}

export function compareRuns(before: ComparisonSide, after: ComparisonSide): Comparison {
  const earlier = new Map(before.questions.map((question) => [question.id, question]));
  const known = after.questions.filter(({ id }) => earlier.has(id));
  const shared = known
    .filter(({ id, hash }) => !hash || (earlier.get(id)?.hash ?? hash) === hash)
    .map(({ id, outcomes }): SharedQuestion => {
      const answers = outcomes.flatMap((status, repeat) => {
        const old = earlier.get(id)?.outcomes[repeat];
        return old && status ? [{ was: toPoint(old), is: toPoint(status) }] : [];
      });
      return { id, answers };
    });
  const paired = shared.flatMap(({ id, answers }) => {
    const pairs = answers.flatMap(({ was, is }) =>
      was === undefined || is === undefined ? [] : [{ was, is }],
    );
    const [was, is] = [sum(pairs.map((pair) => pair.was)), sum(pairs.map((pair) => pair.is))];
    return pairs.length === 0 ? [] : [{ id, was, is, net: is - was, count: pairs.length }];
  });
  const differences = paired.map(({ net, count }) => net / count);
  const { difference, interval } = pairedDifference(differences);
  const { worse, twoSided } = signFlip(paired.map(({ net }) => net));
  const n_changed = known.length - shared.length;
  const n_losable = shared.filter(({ answers }) => answers.some(({ was }) => was === 1)).length;
  const changes = listChanges(before, after);
  const lost = paired.filter(({ net }) => net < 0).map(({ id }) => id);
  return {
    name: before.name,
    n_questions: after.questions.length,
    n_shared: shared.length,
    n_overlap: paired.length,
    n_pairs: sum(paired.map(({ count }) => count)),
    n_changed,
    questions_checked: known.every(({ id, hash }) => hash && earlier.get(id)?.hash),
    n_losable,
    n_errors_before: shared.flatMap(({ answers }) => answers).filter(({ was }) => was === undefined).length,
    repeats: Math.min(countRepeats(before), countRepeats(after)),
    unpaired_repeats: Math.abs(countRepeats(before) - countRepeats(after)),
    accuracy_before: mean(paired.map(({ was, count }) => was / count)),
    accuracy_after: mean(paired.map(({ is, count }) => is / count)),
    difference,
    difference_ci95: interval,
    p_regression: worse,
    p_two_sided: twoSided,
    worst_case: extremeCase(shared, 0),
    best_case: extremeCase(shared, 1),
    detectable_drop: n_losable < FEWEST_LOSSES ? null : detectableDrop(differences),
    metrics:
      isRightOrWrong(after.scores ?? {}) && isRightOrWrong(before.scores ?? {})
        ? undefined
        : compareScores(
            before.scores ?? {},
            after.scores ?? {},
            shared.map(({ id }) => id),
          ),
    cost_before: before.cost ?? null,
    cost_after: after.cost ?? null,
    tokens_before: before.tokens ?? null,
    tokens_after: after.tokens ?? null,
    lost,
    lost_as: countLosses(new Set(lost), after, earlier),
    won: paired.filter(({ net }) => net > 0).map(({ id }) => id),
    setup_changes:
      n_changed > 0 ? [`${pluralize(n_changed, 'question')} rewritten`, ...(changes ?? [])] : changes,
  };
}

import {
  hashQuestion,
  RESULTS_VERSION,
  type Rollout,
  type SetupRecord,
  type Tally,
} from '../core/case-result.ts';
import { type Comparison, compareRuns, toComparisonSide } from './comparison.ts';
import { decideVerdict, type Gates, type Verdict } from './gate.ts';
import { computeMetrics, groupStatuses, type Metrics, type RepeatStatuses } from './metrics.ts';
import { sum } from './statistics.ts';

export type { Gates };

export interface RunFacts {
  setup: SetupRecord;
  /** One topology's finished rows, in dataset order. */
  rollouts: Pick<Rollout, 'prediction' | 'tally'>[];
  /** The n of "n of N". Rows are missing when there are fewer than this times the repeats. */
  selected: number;
  /** The N. */
  available: number;
  /** Dataset rows with a missing option. */
  skipped: number;
  seconds: number;
  /** The demo ran for lack of configuration. */
  fallback?: boolean;
  /** As in `1/3`. */
  shard?: string;
  /** What `earlyStop` made of the `minAccuracy` gate. */
  early?: 'pass' | 'fail';
}

/** `summary.json`. It holds no question, option or reply text. */
export interface Summary extends Metrics {
  format_version: number;
  verdict: Verdict;
  reasons: string[];
  /** Rows are missing. */
  partial: boolean;
  stopped_early: boolean;
  shard: string | null;
  demo: boolean;
  n_selected: number;
  n_available: number;
  n_skipped: number;
  total_s: number;
  /** These five count replies. */
  n_resumed: number;
  n_cached: number;
  n_without_usage: number;
  n_cut_replies: number;
  n_lenient_differs: number;
  adaptations: string[];
  baseline: Comparison | null;
  setup: SetupRecord;
  scores: Record<string, RepeatStatuses>;
  question_hashes: Record<string, string>;
}

export function summarize(facts: RunFacts, gates: Gates): Summary {
  const { setup, rollouts, selected, available, fallback, shard, early } = facts;
  const rows = rollouts.map(({ prediction }) => prediction);
  const metrics = computeMetrics(rows);
  const scores = groupStatuses(rows);
  const missing = Math.max(0, selected * setup.repeats - rows.length);
  const baseline = shard || fallback ? undefined : gates.baseline;
  const question_hashes = new Map(
    rollouts.flatMap(({ prediction, tally }) => {
      const hash = tally.questionHash ?? hashQuestion(prediction);
      return hash ? [[prediction.id, hash] as const] : [];
    }),
  );
  const comparison =
    baseline &&
    compareRuns(
      baseline,
      toComparisonSide(setup.topology, { summary: { setup, question_hashes }, scores, rows }),
    );
  const answered = groupStatuses(rows.filter(({ status }) => status !== 'error')).size;
  const total = (field: Exclude<keyof Tally, 'adaptations' | 'fatal' | 'questionHash'>): number =>
    sum(rollouts.map(({ tally }) => tally[field]));
  return {
    format_version: RESULTS_VERSION,
    ...decideVerdict(gates, {
      metrics,
      comparison,
      selected,
      answered,
      available,
      missing,
      fallback,
      shard,
      early,
    }),
    partial: missing > 0,
    stopped_early: missing > 0 && early !== undefined,
    shard: shard ?? null,
    demo: fallback ?? false,
    n_selected: selected,
    n_available: available,
    n_skipped: facts.skipped,
    ...metrics,
    total_s: Number(facts.seconds.toFixed(2)),
    n_resumed: total('resumed'),
    n_cached: total('cached'),
    n_without_usage: total('withoutUsage'),
    n_cut_replies: total('cutReplies'),
    n_lenient_differs: total('lenientDiffers'),
    adaptations: [...new Set(rollouts.flatMap(({ tally }) => tally.adaptations))],
    baseline: comparison ?? null,
    setup,
    scores: Object.fromEntries(scores),
    question_hashes: Object.fromEntries(question_hashes),
  };
}

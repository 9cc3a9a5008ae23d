import { type CaseResult, RESULTS_VERSION, type Served, type Tally } from '../core/case-result.ts';
import { type Spending, sumCosts, sumUsage } from '../core/chat.ts';
import type { SetupRecord } from '../core/setup.ts';
import { formatList } from '../util/text.ts';
import { type Comparison, compareRuns } from './comparison.ts';
import { decideVerdict } from './gate.ts';
import type { Coverage, Gates, Verdict } from './gate-evidence.ts';
import { isNamed } from './gate-thresholds.ts';
import { computeMetrics, groupStatuses, type Metrics, type RepeatStatuses } from './metrics.ts';
import { namePart, type PartKey } from './parts.ts';
import { collectFacts, type QuestionFacts } from './question-facts.ts';
import { encodeScores, type ScorerMetric } from './scorer-metrics.ts';
import { withoutUnsent } from './setup-changes.ts';
import { type ComparisonSide, toComparisonSide } from './sides.ts';
import { sum } from './statistics.ts';

interface RunFacts extends PartKey, Coverage {
  commit?: string | null;
  baselineChange?: Comparison;
  /** One part's finished rows, in dataset order. Some are missing if there are fewer than `selected` times the repeats. */
  rows: CaseResult[];
  /** Dataset rows with a missing option, or with answers that disagree. */
  skipped: number;
  seconds: number;
  /** With `earlyStop`, the hash of each selected question by id, since some have no row. */
  planned?: Map<string, string>;
}

/**
 * `summary.json`. It holds no question, option or reply text.
 *
 * @example
 * const describe = ({ name, accuracy, flaky = [] }: Summary) => `${name}: ${accuracy}, ${flaky.length} flaky`;
 */
export interface Summary extends Metrics {
  format_version: number;
  /** Tells it from the run's other summaries, and names its subfolder if there are any. */
  name: string;
  /** The model's name in `models`, or else its id. */
  model_name: string;
  created_at: string;
  /** The git commit that the project was at. */
  commit: string | null;
  verdict: Verdict;
  reasons: string[];
  /** With `mustPass`, the ids of the questions that it names. */
  must_pass?: string[];
  /** Rows are missing. */
  partial: boolean;
  stopped_early: boolean;
  shard: string | null;
  demo: boolean;
  n_selected: number;
  n_available: number;
  n_skipped: number;
  total_s: number;
  /** These count replies. */
  n_resumed: number;
  /** Paid for in place of one from the earlier attempt, whose request was another. */
  n_paid_twice: number;
  n_cached: number;
  n_without_usage: number;
  n_cut_replies: number;
  n_malformed_calls: number;
  n_lenient_differs: number;
  /** Rows that an agent answered without a model request that we saw, so that their tokens are unknown. */
  n_unmetered: number;
  /** Model requests that we could not read. Tokens leave them out, and the cost is unknown. */
  n_uncounted_requests: number;
  /** The part of `cost_usd` that was not read back from the journal or the cache. */
  paid_usd: number | null;
  /** The models that the servers said they ran, and a sentence for each that changed within the run. */
  served_models: string[];
  served_changes: string[];
  usage_by_role: Record<string, Spending>;
  adaptations: string[];
  baseline: Comparison | null;
  /** With `baseRef`: the baseline against the one that it has replaced since. */
  baseline_change?: Comparison;
  setup: SetupRecord;
  scores: Record<string, RepeatStatuses>;
  /** Each question's score in each repeat. Absent when one scorer says right or wrong, as `scores` does. */
  scores_by_scorer?: Record<string, Record<string, (number | null)[]>>;
  question_hashes: Record<string, string>;
  per_question: Record<string, QuestionFacts>;
}

function sumByRole(
  rows: CaseResult[],
  { judge_usage: judged, user_usage }: Metrics,
): Record<string, Spending> {
  const totals = new Map<string, Spending>();
  for (const [role, usage] of rows.flatMap((row) => Object.entries(row.usage)))
    totals.set(role, sumUsage([totals.get(role) ?? {}, usage]));
  // A user's topology may have a role of that name.
  if (judged) totals.set(totals.has('judge') ? 'judge (scorer)' : 'judge', judged);
  if (user_usage) totals.set('simulated_user', user_usage);
  return Object.fromEntries(totals);
}

/** A sentence for each model that was served as several, as when a provider moves a name and a cache keeps old replies. */
function formatServedChanges(served: Served[]): string[] {
  const byAsked = new Map(served.map(([asked]) => [asked, new Map<string, boolean>()]));
  for (const [asked, name, cached] of served)
    byAsked.get(asked)?.set(name, cached && (byAsked.get(asked)?.get(name) ?? true));
  return [...byAsked]
    .filter(([, names]) => names.size > 1)
    .map(([asked, names]) => {
      const listed = [...names].map(([name, onlyCached]) => (onlyCached ? `${name} (from the cache)` : name));
      return `${asked} was served as ${formatList(listed.sort(), 4)}, so these figures mix models.`;
    });
}

type Count = keyof {
  [Field in keyof Tally as Tally[Field] extends number | undefined ? Field : never]: true;
};

export function summarize(facts: RunFacts, gates: Gates): Summary {
  const { setup, rows, selected, available, demo, shard, early } = facts;
  const { mustPass } = gates;
  const metrics = computeMetrics(rows);
  const scores = groupStatuses(rows);
  const missing = Math.max(0, selected * setup.repeats - rows.length);
  const baseline = shard || demo || typeof gates.baseline === 'string' ? undefined : gates.baseline;
  const per_question = collectFacts(rows);
  const total = (field: Count): number => sum(rows.map(({ tally }) => tally?.[field] ?? 0));
  const served = rows.flatMap(({ tally }) => tally?.served ?? []);
  const served_models = [...new Set(served.map(([, name]) => name))].sort();
  const figures = { ...metrics, setup, served_models, per_question, question_hashes: facts.planned };
  const counts = { n_without_usage: total('withoutUsage'), n_unmetered: total('unmetered') };
  const unasked = [...(facts.planned?.keys() ?? [])]
    .filter((id) => !scores.has(id))
    .map((id) => [id, [null]] as [string, RepeatStatuses]);
  const side = (): ComparisonSide =>
    toComparisonSide('', {
      summary: { ...figures, ...counts },
      scores: new Map([...scores, ...unasked]),
      rows,
    });
  const compared = baseline && compareRuns(baseline, side(), { asBaseline: true });
  // A narrowed or unfinished run leaves out questions that the data may still have.
  const comparison =
    compared &&
    (selected < available || (missing > 0 && !facts.planned) ? { ...compared, removed: [] } : compared);
  return {
    format_version: RESULTS_VERSION,
    name: namePart(facts),
    model_name: facts.modelName ?? setup.model,
    created_at: new Date().toISOString(),
    commit: facts.commit ?? null,
    ...decideVerdict(gates, { ...facts, metrics, comparison, missing }),
    must_pass: mustPass && [...new Set(rows.filter((row) => isNamed(row, mustPass)).map(({ id }) => id))],
    partial: missing > 0,
    stopped_early: missing > 0 && early !== undefined,
    shard: shard ?? null,
    demo: demo ?? false,
    n_selected: selected,
    n_available: available,
    n_skipped: facts.skipped,
    ...metrics,
    total_s: Number(facts.seconds.toFixed(2)),
    n_resumed: total('resumed'),
    n_paid_twice: sum(rows.map(({ tally }) => tally?.repaid?.count ?? 0)),
    n_cached: total('cached'),
    n_without_usage: total('withoutUsage'),
    n_cut_replies: total('cutReplies'),
    n_malformed_calls: total('malformedCalls'),
    n_lenient_differs: total('lenientDiffers'),
    n_unmetered: total('unmetered'),
    n_uncounted_requests: total('uncounted'),
    paid_usd: rows.some(({ tally }) => tally?.unmetered || tally?.uncounted)
      ? null
      : sumCosts(rows.map(({ tally }) => tally?.paid)),
    served_models,
    served_changes: formatServedChanges(served),
    usage_by_role: sumByRole(rows, metrics),
    adaptations: [...new Set(rows.flatMap(({ tally }) => tally?.adaptations ?? []))],
    baseline: comparison ?? null,
    baseline_change: facts.baselineChange,
    setup: withoutUnsent(setup),
    scores: Object.fromEntries(scores),
    scores_by_scorer: encodeScores(rows),
    per_question: Object.fromEntries(per_question),
    question_hashes: Object.fromEntries(
      rows.flatMap(({ id, questionHash }) => (questionHash ? [[id, questionHash]] : [])),
    ),
  };
}

/** Each scorer's mean, unless accuracy says the same. */
export function listFurtherMetrics({
  metrics = {},
  n_correct = 0,
  setup,
}: Partial<Metrics> & { setup?: SetupRecord | null }): [name: string, metric: ScorerMetric][] {
  const isAccuracy = ([, { mean, n }]: [string, ScorerMetric], index: number): boolean =>
    index === 0 && !setup?.pass_when && Math.abs(mean * n - n_correct) < 1e-9;
  return Object.entries(metrics).filter((entry, index) => !isAccuracy(entry, index));
}

export function listModelNames(summaries: Summary[]): string[] {
  return [...new Set(summaries.map(({ model_name }) => model_name))];
}

import { type CaseResult, STATUSES, type Status, totalCost, totalUsage } from '../core/case-result.ts';
import { type Spending, sumUsage } from '../core/chat.ts';
import { groupBy } from '../util/values.ts';
import { computeReliability, type Reliability } from './reliability.ts';
import { computeScorerMetrics, type ScorerMetric } from './scorer-metrics.ts';
import { accuracyInterval, type Interval, mean, sum } from './statistics.ts';

/** One question's status in each repeat. Null marks a repeat that a partial run never asked. */
export type RepeatStatuses = (Status | null)[];
export type StatusesById = Map<string, RepeatStatuses>;

export interface Accuracy {
  n: number;
  n_correct: number;
  n_errors: number;
  accuracy: number;
  accuracy_ci95: Interval;
}

/** All that can be told from a run's predictions alone. */
export interface Metrics extends Accuracy, Spending, Partial<Reliability> {
  n_questions: number;
  n_extracted: number;
  n_truncated: number;
  extracted_acc: number;
  n_tool_calls: number;
  /** By scorer. */
  metrics: Record<string, ScorerMetric>;
  /** What the judges used, which the totals of tokens leave out. `cost_usd` is the whole bill, and includes it. */
  judge_usage?: Spending;
  /** The same for the simulated user. */
  user_usage?: Spending;
  /** The keys of the `by` option. Each has a field like `by_domain`, named after it. */
  by?: string[];
  by_status: Record<Status, number>;
  by_domain: Record<string, Accuracy>;
  /** Only with repeats, as `Reliability` is. Errors are left out. */
  by_gold_position?: Record<string, Accuracy>;
  communication_parse_rate?: number;
}

export function groupStatuses(rows: readonly Pick<CaseResult, 'id' | 'repeat' | 'status'>[]): StatusesById {
  const scores: StatusesById = new Map();
  for (const { id, repeat, status } of rows) {
    const outcomes = scores.get(id) ?? [];
    while (outcomes.length < repeat) outcomes.push(null);
    outcomes[repeat] = status;
    scores.set(id, outcomes);
  }
  return scores;
}

/** 1 for a right answer and 0 for any other. Undefined for an error, or a repeat that was not asked. */
export function toPoint(status: Status | null | undefined): number | undefined {
  return status && status !== 'error' ? Number(status === 'correct') : undefined;
}

export function computeAccuracy(scores: StatusesById): Accuracy {
  const questions = [...scores.values()].map((outcomes) => outcomes.filter((status) => status !== null));
  const statuses = questions.flat();
  const shares = questions.map((outcomes) => mean(outcomes.map((status) => toPoint(status) ?? 0)));
  const n_correct = statuses.filter((status) => status === 'correct').length;
  return {
    n: statuses.length,
    n_correct,
    n_errors: statuses.filter((status) => status === 'error').length,
    accuracy: n_correct / (statuses.length || 1),
    accuracy_ci95: accuracyInterval(shares, statuses.length),
  };
}

export function countStatuses(scores: StatusesById): Metrics['by_status'] {
  const outcomes = [...scores.values()].flat();
  const counts = STATUSES.map((status) => [status, outcomes.filter((outcome) => outcome === status).length]);
  return Object.fromEntries(counts);
}

function accuracyBy(rows: CaseResult[], groupOf: (row: CaseResult) => string): Record<string, Accuracy> {
  const sorted = [...groupBy(rows, groupOf)].sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(sorted.map(([name, group]) => [name, computeAccuracy(groupStatuses(group))]));
}

function computeBreakdowns(rows: CaseResult[]): Partial<Metrics> {
  const by = Object.keys(rows[0]?.groups ?? {});
  const fields = by.map((key) => [`by_${key}`, accuracyBy(rows, ({ groups }) => groups?.[key] ?? '')]);
  return by.length > 0 ? { by, ...Object.fromEntries(fields) } : {};
}

/** The breakdowns that the `by` option asked for. */
export function listBreakdowns(metrics: Partial<Metrics>): [key: string, groups: Record<string, Accuracy>][] {
  return (metrics.by ?? []).map((key) => [key, Reflect.get(metrics, `by_${key}`) ?? {}]);
}

function computeRepeatMetrics(rows: CaseResult[]): Partial<Metrics> {
  if (rows.every(({ repeat }) => repeat === 0)) return {};
  const answered = rows.filter(({ status }) => status !== 'error');
  const lettered = answered.filter(({ choices }) => choices.length > 0);
  const points = [...groupStatuses(answered)].map(([id, outcomes]): [string, number[]] => [
    id,
    outcomes.flatMap((status) => toPoint(status) ?? []),
  ]);
  return {
    ...(lettered.length > 0 && { by_gold_position: accuracyBy(lettered, ({ expected }) => expected) }),
    ...computeReliability(points),
  };
}

/** The reference's summary fields for the scorers `em` and `f1`. */
function encodeReferenceMeans(rows: CaseResult[]): Record<string, number> {
  const present = ['em', 'f1'].filter((name) => rows.some(({ scores }) => name in scores));
  const fields = present.flatMap((name) => {
    const applied = rows.filter(({ scores }) => scores[name] !== null);
    const extracted = applied.filter(({ status }) => status === 'correct' || status === 'wrong').length;
    const total = rows.reduce((sum, { scores }) => sum + (scores[name] ?? 0), 0);
    return [
      [`${name}_sum`, total],
      [name, total / (applied.length || 1)],
      [`extracted_${name}`, total / (extracted || 1)],
    ];
  });
  return Object.fromEntries(fields);
}

export function computeMetrics(rows: CaseResult[]): Metrics {
  const scores = groupStatuses(rows);
  const by_status = countStatuses(scores);
  const n_extracted = by_status.correct + by_status.wrong;
  const judgeUsages = rows.flatMap(({ judgeUsage }) => judgeUsage ?? []);
  const userUsages = rows.flatMap(({ userUsage }) => userUsage ?? []);
  const parseRates = rows.flatMap((row) => row.extras.communication_parse_rate ?? []);
  return {
    ...computeAccuracy(scores),
    n_questions: scores.size,
    n_extracted,
    n_truncated: by_status.truncated,
    extracted_acc: by_status.correct / (n_extracted || 1),
    metrics: computeScorerMetrics(rows),
    ...encodeReferenceMeans(rows),
    ...totalUsage(rows),
    cost_usd: totalCost(rows),
    n_tool_calls: sum(rows.map(({ toolCalls }) => toolCalls)),
    ...(judgeUsages.length > 0 && { judge_usage: sumUsage(judgeUsages) }),
    ...(userUsages.length > 0 && { user_usage: sumUsage(userUsages) }),
    by_status,
    by_domain: accuracyBy(rows, ({ domain }) => domain),
    ...computeBreakdowns(rows),
    ...computeRepeatMetrics(rows),
    ...(parseRates.length > 0 && { communication_parse_rate: mean(parseRates) }),
  };
}

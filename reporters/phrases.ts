import type { SetupRecord } from '../src/core/setup.ts';
import { compareRuns } from '../src/results/comparison.ts';
import { formatDollars, formatPointsWithInterval } from '../src/results/format-numbers.ts';
import { toComparisonSide } from '../src/results/sides.ts';
import { listModelNames, type Summary } from '../src/results/summary.ts';
import { pluralize } from '../src/util/text.ts';

/** The task and its data, once where they are called alike. GPQA's data names its task. */
export function nameData({ task, data }: SetupRecord): string[] {
  return task === 'gpqa' || data?.includes(task) ? [data] : [task, data];
}

/** As in `wikipedia: dataset`. */
export function listTaskFacts({ task_about = {} }: SetupRecord): string[] {
  return Object.entries(task_about).map(([name, value]) => `${name}: ${value}`);
}

export function hasAnswers({ n, n_errors }: Summary): boolean {
  return n > n_errors;
}

export function isUnmetered({ n_unmetered, n_llm_calls }: Summary): boolean {
  return n_unmetered > 0 && n_llm_calls === 0;
}

export function formatUnmetered(rows: number): string {
  return `The agent gave ${pluralize(rows, 'answer')} with no model request that we could read. Their tokens are unknown, and nothing of them can be resumed or replayed.`;
}

/** As in `$0.42, of which $0.10 paid now`. */
export function formatCost({ cost_usd, paid_usd }: Pick<Summary, 'cost_usd' | 'paid_usd'>): string {
  if (cost_usd === null) return paid_usd === 0 ? 'unknown, and nothing paid now' : 'unknown';
  const isAllPaid = paid_usd === null || Math.abs(cost_usd - paid_usd) < 1e-9;
  return (
    formatDollars(cost_usd) +
    (isAllPaid ? '' : `, of which ${formatDollars(paid_usd)} paid now and the rest replayed`)
  );
}

/** As in `small, with big as manager`. */
export function nameModels({ model, role_models = {} }: SetupRecord): string {
  const others = Object.entries(role_models).map(([role, name]) => `${name} as ${role}`);
  return others.length > 0 ? `${model}, with ${others.join(', ')}` : model;
}

export function hasSeveralModels(summaries: Summary[]): boolean {
  return listModelNames(summaries).length > 1;
}

/** Each summary's paired difference from the first, in points, with its 95% interval. */
export function listDifferences(summaries: Summary[]): string[] {
  const [first, ...others] = summaries.map(({ name, setup, scores }) =>
    toComparisonSide(name, { summary: { setup }, scores: new Map(Object.entries(scores)), rows: [] }),
  );
  const differences = others.map((side) => {
    const { n_overlap, n_questions, difference, difference_ci95 } = compareRuns(first ?? side, side);
    return n_overlap > 0
      ? `${formatPointsWithInterval(difference, difference_ci95)}${n_overlap < n_questions ? ` on ${n_overlap}` : ''}`
      : 'no pairs';
  });
  return ['', ...differences];
}

/** Warns when one name has stood for several models, within the run or since its baseline. */
export function listServedWarnings({ served_changes, baseline }: Summary): string[] {
  const replaced = baseline?.setup_changes?.filter((change) => change.startsWith('served model')) ?? [];
  return [...served_changes, ...replaced.map((change) => `The baseline differs in its ${change}.`)].map(
    (text) => `Warning: ${text}`,
  );
}

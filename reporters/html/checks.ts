import { formatScore } from '../../src/results/format-numbers.ts';
import { type Metrics, toPoint } from '../../src/results/metrics.ts';
import type { StoredRun } from '../../src/results/read.ts';
import { computeReliability } from '../../src/results/reliability.ts';
import { groupScores } from '../../src/results/scorer-metrics.ts';
import { listFurtherMetrics } from '../../src/results/summary.ts';
import { formatPercent, pluralize } from '../../src/util/text.ts';
import { listFailures } from '../figures.ts';

/** One figure of a run beside its accuracy. */
export interface Check {
  label: string;
  figure: string;
  note?: string;
  /** The questions behind it: their name in the grid's filter, and the word after their count. */
  list?: { name: string; word: string; ids: string[] };
}

function checkMustPass({ summary, scores }: StoredRun): Check[] {
  const named = summary?.must_pass ?? [];
  if (named.length === 0) return [];
  const listPoints = (id: string): (number | undefined)[] => (scores.get(id) ?? [null]).map(toPoint);
  const missed = named.filter((id) => listPoints(id).includes(0));
  const right = named.filter((id) => listPoints(id).every((point) => point === 1)).length;
  const open = named.length - right - missed.length;
  return [
    {
      label: 'Must pass',
      figure: `${right}/${named.length}`,
      note: open > 0 ? `${open} undecided` : undefined,
      list: { name: 'Missed must-pass', word: 'missed', ids: missed },
    },
  ];
}

function checkScorers({ summary, rows }: StoredRun, metrics: Partial<Metrics>): Check[] {
  if (listFurtherMetrics({ ...metrics, setup: summary?.setup }).length === 0) return [];
  const scores = summary?.scores_by_scorer ?? groupScores(rows);
  return Object.entries(metrics.metrics ?? {}).map(([name, { mean, ci95, n }]) => ({
    label: `Mean ${name}`,
    figure: formatScore(mean),
    note: `${ci95.map((end) => formatScore(end)).join(' to ')}, of ${pluralize(n, 'answer')}`,
    list: { name: `Failed ${name}`, word: 'failed', ids: listFailures(scores[name] ?? [], summary?.setup) },
  }));
}

function checkRepeats({ scores }: StoredRun): Check[] {
  const { pass_all, pass_any, flaky, changed_between_repeats } = computeReliability(
    [...scores].map(([id, statuses]) => [id, statuses.flatMap((status) => toPoint(status) ?? [])]),
  );
  const most = pass_all.length;
  if (most < 2) return [];
  const chances = pass_all.map((chance, index) => ({
    label: `pass^${index + 1}`,
    figure: formatPercent(chance),
  }));
  return [
    ...chances.filter((_, index) => index < 4 || index === most - 1),
    { label: `pass@${most}`, figure: formatPercent(pass_any.at(-1) ?? 0) },
    {
      label: 'Flaky',
      figure: formatPercent(changed_between_repeats),
      list: { name: 'Flaky', word: 'flaky', ids: flaky },
    },
  ];
}

export function listChecks(run: StoredRun, metrics: Partial<Metrics>): Check[] {
  return [...checkMustPass(run), ...checkScorers(run, metrics), ...checkRepeats(run)];
}

import { formatCount, formatPercent, pluralize } from '../util/text.ts';
import type { Comparison, Extreme } from './comparison.ts';
import {
  formatDollars,
  formatNearThreshold,
  formatPValue,
  formatScore,
  formatThreshold,
  SIGNIFICANCE,
} from './format-numbers.ts';
import type { Evidence, Finding, Gates } from './gate-evidence.ts';
import { LATENCY_NOISE, type Measure } from './question-facts.ts';
import { isRightOrWrong } from './scorer-metrics.ts';
import type { ComparisonSide } from './sides.ts';
import { reaches } from './statistics.ts';

// The gates that compare a run with its baseline.

/** A run that shares a smaller part of its questions with the baseline is not judged against it. */
export const MIN_SHARED = 0.5;
/** The part of the baseline that may be removed or rewritten before somebody has to accept that. */
const MAX_DROPPED = 0.1;
/** The false alarms that the further scorers add, all together. */
const SCORERS_SIGNIFICANCE = 0.01;

function formatOverlap({ n_overlap }: Comparison, { available }: Evidence): string {
  return `on ${n_overlap} of ${pluralize(available, 'question')}`;
}

/** As with a rate, an error on either side must not be able to change the finding. */
function judgeExtremes(
  comparison: Comparison,
  fails: (extreme: Extreme) => boolean,
  reasons: Record<'pass' | 'fail' | 'inconclusive', string>,
): Finding {
  if (!fails(comparison.worst_case)) return ['pass', reasons.pass];
  if (fails(comparison.best_case)) return ['fail', reasons.fail];
  const { n_errors_before: before } = comparison;
  const cure =
    before > 0 ? ` The baseline itself has ${pluralize(before, 'error')}: finish its run with resume.` : '';
  return ['inconclusive', reasons.inconclusive + cure];
}

/** What stands in the way of any verdict against the baseline. */
export function findObstacle({ n_shared, n_questions }: Comparison): Finding | undefined {
  if (reaches(n_shared / n_questions, MIN_SHARED)) return undefined;
  const shared = `${n_shared} of ${pluralize(n_questions, 'question')}`;
  return ['inconclusive', `Only ${shared} can be paired with the baseline, and a verdict needs half.`];
}

/** What keeps a run from passing, whatever its answers. */
export function listDoubts(comparison: Comparison, { maxDrop }: Gates, evidence: Evidence): Finding[] {
  const { removed, rewritten, n_shared, n_losable, can_detect } = comparison;
  const dropped = removed.length + rewritten.length;
  const isNarrowed = evidence.selected < evidence.available;
  const doubts = [
    !isNarrowed &&
      !reaches(MAX_DROPPED, dropped / (dropped + n_shared)) &&
      `${dropped} of the baseline's ${pluralize(dropped + n_shared, 'question')} were removed or rewritten, which is over a tenth. If that is meant: npx proctor accept`,
    !can_detect &&
      maxDrop === undefined &&
      `No drop could be detected ${formatOverlap(comparison, evidence)}: the baseline has ${n_losable} of them right, which is too few for the test. Ask more questions, or set maxDrop.`,
  ];
  return doubts.flatMap((doubt): Finding[] => (doubt ? [['inconclusive', doubt]] : []));
}

export function judgeAccuracyChange(comparison: Comparison, evidence: Evidence): Finding {
  const { lost, won, p_regression, worst_case, best_case } = comparison;
  const flips = `from the baseline ${formatOverlap(comparison, evidence)}: ${lost.length} lost, ${won.length} won, ${formatPValue(p_regression)}.`;
  return judgeExtremes(comparison, (extreme) => reaches(SIGNIFICANCE, extreme.p_regression), {
    pass: `No significant regression ${comparison.metrics ? 'in accuracy ' : ''}${flips}`,
    fail: `A significant regression ${flips}`,
    inconclusive: `Errors leave a regression undecided: ${formatPValue(worst_case.p_regression)} at worst, and ${formatPValue(best_case.p_regression)} at best.`,
  });
}

/** The scorers whose means are gated, and the p-value at which each fails. `deciding` is the run's first, if it decides alone. */
export function listGatedScorers(
  { scores = {}, setup }: ComparisonSide,
  chosen: string[] | undefined,
  deciding: string | undefined,
): { names: string[]; level: number } {
  const [first = '', ...further] = Object.keys(scores);
  // Where the first scorer has only said right or wrong, and decides alone in both runs, accuracy stands for it.
  const isAccuracy =
    first === deciding &&
    !setup?.pass_when &&
    isRightOrWrong({ first: scores[first] ?? new Map() }) &&
    (setup?.pass_score ?? 1) === 1;
  const names = (isAccuracy ? further : [first, ...further]).filter((name) => chosen?.includes(name) ?? true);
  return { names, level: SCORERS_SIGNIFICANCE / names.length };
}

export function judgeScorers(
  comparison: Comparison,
  baseline: ComparisonSide,
  chosen: string[] | undefined,
  { metrics, setup, selected, available }: Evidence,
): Finding[] {
  const deciding = setup?.pass_when ? undefined : Object.keys(metrics.metrics)[0];
  const { names, level } = listGatedScorers(baseline, chosen, deciding);
  // Errors may have taken every case that a scorer applies to, which leaves it extremes and no mean.
  const findings = Object.keys(comparison.worst_case.p_by_scorer)
    .filter((name) => names.includes(name))
    .map((name): Finding => {
      const hadScores = [...(baseline.scores?.[name]?.values() ?? [])].flat().some((score) => score !== null);
      if (
        hadScores &&
        !Object.hasOwn(metrics.metrics, name) &&
        metrics.n_errors === 0 &&
        selected === available
      )
        return ['inconclusive', `${name} scored cases of the baseline, and none of this run.`];
      const means = Object.hasOwn(comparison.metrics ?? {}, name) && comparison.metrics?.[name];
      const change = means
        ? `in the mean ${name}: ${formatScore(means.mean_before)} → ${formatScore(means.mean_after)}, ${formatPValue(means.p_regression)}.`
        : `can be seen in ${name}, which scored no case in both runs.`;
      return judgeExtremes(comparison, ({ p_by_scorer }) => reaches(level, p_by_scorer[name] ?? 1), {
        pass: `No significant regression ${change}`,
        fail: `A significant regression ${change}`,
        inconclusive: `Errors leave a regression in the mean ${name} undecided.`,
      });
    });
  const lacking = (chosen ?? []).filter((name) => !Object.hasOwn(baseline.scores ?? {}, name));
  return [
    ...findings,
    ...lacking.map(
      (name): Finding => ['inconclusive', `gateScorers names ${name}, which the baseline lacks.`],
    ),
  ];
}

export function judgeDrop(maxDrop: number, comparison: Comparison, evidence: Evidence): Finding {
  const { worst_case, best_case } = comparison;
  const drop = ({ difference }: Extreme): string => formatNearThreshold(Math.max(0, -difference), maxDrop);
  const [gate, scope] = [`maxDrop (${formatThreshold(maxDrop)} points)`, formatOverlap(comparison, evidence)];
  const exact = worst_case.difference === best_case.difference;
  return judgeExtremes(comparison, ({ difference }) => !reaches(maxDrop, -difference), {
    pass: `A drop of ${exact ? '' : 'at most '}${drop(worst_case)} points ${scope} is within ${gate}.`,
    fail: `A drop of ${exact ? '' : 'at least '}${drop(best_case)} points ${scope} exceeds ${gate}.`,
    inconclusive: `Errors leave ${gate} undecided: the drop is from ${drop(best_case)} to ${drop(worst_case)} points.`,
  });
}

export const MEASURE_WORDS: Record<Measure, [subject: string, format: (value: number) => string]> = {
  cost: ['Cost an answer', formatDollars],
  tokens: ['Tokens an answer', (value) => formatCount(Math.round(value))],
  latency: ['Median latency', (value) => `${value.toFixed(2)} s`],
};

/** Judges the first of `measures` that both runs have. */
export function judgeIncrease(
  option: string,
  measures: Measure[],
  share: number,
  { increases }: Comparison,
): Finding {
  const measure = measures.find((name) => increases[name]);
  const increase = measure && increases[measure];
  if (!increase)
    return [
      'inconclusive',
      `${option} cannot be judged: this run or the baseline does not record its ${measures.join(' or ')}.`,
    ];
  const { before, after, least, most } = increase;
  const [subject, format] = MEASURE_WORDS[measure];
  const limit = Math.max(
    before * (1 + share) * (1 + 1e-9),
    measure === 'latency' ? before + LATENCY_NOISE : 0,
  );
  const change = `${subject} ${format(before)} → ${format(after)}${before > 0 && after > before ? ` (+${formatPercent(after / before - 1)})` : ''}`;
  const gate = `${option} ${formatThreshold(share)}%`;
  if (least > limit) return ['fail', `${change} exceeds ${gate}.`];
  return most !== null && most <= limit
    ? ['pass', `${change} is within ${gate}.`]
    : ['inconclusive', `${change}, but errors leave ${gate} undecided.`];
}

import { formatCount, formatPercent, pluralize } from '../util/text.ts';
import type { Comparison, ComparisonSide, Regression } from './comparison.ts';
import {
  formatNearThreshold,
  formatPValue,
  formatScore,
  formatThreshold,
  SIGNIFICANCE,
} from './format-numbers.ts';
import type { Metrics } from './metrics.ts';
import { reaches } from './statistics.ts';
import { FEWEST_LOSSES } from './statistics-paired.ts';

export interface Gates {
  minAccuracy?: number;
  minExtractionRate?: number;
  minScore?: Record<string, number>;
  minQuestions?: number;
  maxDrop?: number;
  baseline?: ComparisonSide;
  /** Why there is none, although one is named. */
  lackingBaseline?: string;
}

export type Verdict = 'pass' | 'fail' | 'inconclusive' | 'ungated';

/** What the gates judge. `RunFacts` explains the fields. */
export interface Evidence {
  metrics: Metrics;
  comparison: Comparison | undefined;
  selected: number;
  /** Questions with at least one row that is no error. */
  answered: number;
  available: number;
  /** Rows that were never finished. */
  missing: number;
  fallback?: boolean;
  lastFailed?: boolean;
  shard?: string;
  early?: 'pass' | 'fail';
  overBudget?: string;
}

type Finding = [verdict: Verdict, reason: string];

/** Two runs that can pair a smaller share of their answers show nothing. */
export const MIN_OVERLAP = 0.9;
const GRAVEST_FIRST: Verdict[] = ['fail', 'inconclusive', 'pass', 'ungated'];
const EXIT_CODES = { pass: 0, ungated: 0, fail: 1, inconclusive: 2 } as const;

export function combineVerdicts(judged: { verdict: Verdict }[]): Verdict {
  return GRAVEST_FIRST.find((gravest) => judged.some(({ verdict }) => verdict === gravest)) ?? 'ungated';
}

export function toExitCode(...judged: { verdict: Verdict }[]): 0 | 1 | 2 {
  return EXIT_CODES[combineVerdicts(judged)];
}

/** It failed its gate, or did not pass against its baseline, so it must not become the next baseline unasked. */
export function isRejected({ verdict, baseline }: { verdict?: Verdict; baseline?: unknown }): boolean {
  return verdict === 'fail' || (verdict === 'inconclusive' && Boolean(baseline));
}

/** Of the rows that were no error, more than half. */
export function isMostlyRefused({ n, by_status }: Pick<Metrics, 'n' | 'by_status'>): boolean {
  return by_status.refused > (n - by_status.error) / 2;
}

function describeScope({ selected, available }: Evidence): string {
  return `${formatCount(selected)} of ${pluralize(available, 'question')}`;
}

/** Passes only if it would with every error against it, and fails only if it would with every error for it. */
function judgeRate(
  subject: string,
  option: string,
  hits: number,
  bound: number,
  evidence: Evidence,
): Finding {
  const { n, n_errors } = evidence.metrics;
  const [worst, best] = [hits / n, (hits + n_errors) / n];
  const shown = (rate: number): string => `${formatNearThreshold(rate, bound)}%`;
  const figure = `${subject} ${shown(worst)} (${hits}/${n}) on ${describeScope(evidence)}`;
  const gate = `${option} ${formatThreshold(bound)}%`;
  const errors = pluralize(n_errors, 'error');
  if (reaches(worst, bound))
    return ['pass', `${figure} meets ${gate}${n_errors > 0 ? `, despite ${errors}` : ''}.`];
  if (n_errors === 0) return ['fail', `${figure} is below ${gate}.`];
  return reaches(best, bound)
    ? ['inconclusive', `${figure} could be ${shown(best)} but for ${errors}, so ${gate} is undecided.`]
    : ['fail', `${figure} is below ${gate}, and would be at most ${shown(best)} but for ${errors}.`];
}

/** As with a rate, the errors are counted at 0 to pass, and at 1 to fail. */
function judgeMean(scorer: string, bound: number, evidence: Evidence): Finding {
  const { metrics, n, n_errors } = evidence.metrics;
  const metric = Object.hasOwn(metrics, scorer) ? metrics[scorer] : undefined;
  if (!metric) return ['inconclusive', `minScore names ${scorer}, but the run has no such scorer.`];
  const total = metric.mean * metric.n;
  const [worst, best] = [total / n, (total + n_errors) / n];
  const shown = (mean: number): string => formatScore(mean, bound);
  const figure = `The mean ${scorer} of ${shown(metric.mean)} on ${describeScope(evidence)}`;
  const gate = `minScore ${bound}`;
  const errors = pluralize(n_errors, 'error');
  if (reaches(worst, bound))
    return ['pass', `${figure} meets ${gate}${n_errors > 0 ? `, despite ${errors}` : ''}.`];
  if (!reaches(best, bound))
    return [
      'fail',
      `${figure} is below ${gate}${n_errors > 0 ? `, and would be at most ${shown(best)} but for ${errors}` : ''}.`,
    ];
  return [
    'inconclusive',
    `${figure} could be from ${shown(worst)} to ${shown(best)} but for ${errors}, so ${gate} is undecided.`,
  ];
}

function judgeEarly(early: 'pass' | 'fail', minAccuracy: number, evidence: Evidence): Finding {
  const { n, accuracy } = evidence.metrics;
  const outcome = `${early === 'pass' ? 'meets' : 'is below'} minAccuracy ${formatThreshold(minAccuracy)}%`;
  return [
    early,
    `Stopped early: accuracy on ${describeScope(evidence)} ${outcome}, with at most a 1% risk. The accuracy of ${formatPercent(accuracy)} is partial, from ${n} of ${n + evidence.missing} answers.`,
  ];
}

function judgeCount(minQuestions: number, alone: boolean, evidence: Evidence): Finding {
  const { comparison, selected, answered, available, metrics } = evidence;
  const gate = `minQuestions ${minQuestions}`;
  if (selected < minQuestions)
    return ['fail', `The run covers ${describeScope(evidence)}, fewer than ${gate}.`];
  if (comparison && comparison.n_overlap < minQuestions) {
    const overlap = `The overlap with the baseline is ${comparison.n_overlap} of ${pluralize(available, 'question')}, fewer than ${gate}`;
    return comparison.n_shared < minQuestions
      ? ['fail', `${overlap}.`]
      : ['inconclusive', `${overlap}, because of errors.`];
  }
  // With no other gate to weigh the errors, an outage would pass.
  if (alone && answered < minQuestions) {
    return [
      'inconclusive',
      `The run covers ${describeScope(evidence)}, but ${gate} is undecided after ${pluralize(metrics.n_errors, 'error')}.`,
    ];
  }
  return ['pass', `The run covers ${describeScope(evidence)}, which meets ${gate}.`];
}

/** As with a rate, an error on either side must not be able to change the finding. */
function judgeExtremes(
  comparison: Comparison,
  fails: (regression: Regression) => boolean,
  reasons: Record<'pass' | 'fail' | 'inconclusive', string>,
): Finding {
  if (!fails(comparison.worst_case)) return ['pass', reasons.pass];
  if (fails(comparison.best_case)) return ['fail', reasons.fail];
  const { n_errors_before: before } = comparison;
  const cure =
    before > 0 ? ` The baseline itself has ${pluralize(before, 'error')}: finish its run with resume.` : '';
  return ['inconclusive', reasons.inconclusive + cure];
}

function judgeBaseline(
  comparison: Comparison,
  maxDrop: number | undefined,
  { available }: Evidence,
): Finding[] {
  const { n_overlap, n_questions, n_pairs, n_losable, repeats, lost, won, worst_case, best_case } =
    comparison;
  if (!reaches(n_pairs / (n_questions * repeats), MIN_OVERLAP)) {
    const overlap = `${n_pairs} of ${pluralize(n_questions * repeats, repeats > 1 ? 'answer' : 'question')}`;
    return [['inconclusive', `Only ${overlap} can be paired with the baseline, and a verdict needs 90%.`]];
  }
  const scope = `on ${n_overlap} of ${pluralize(available, 'question')}`;
  if (n_losable < FEWEST_LOSSES && maxDrop === undefined) {
    return [
      [
        'inconclusive',
        `No drop could be detected ${scope}: the baseline has ${n_losable} of them right, and the test needs ${FEWEST_LOSSES}. Ask more questions, or set maxDrop.`,
      ],
    ];
  }
  const flips = `from the baseline ${scope}: ${lost.length} lost, ${won.length} won, ${formatPValue(comparison.p_regression)}.`;
  const test = judgeExtremes(comparison, ({ p_regression }) => reaches(SIGNIFICANCE, p_regression), {
    pass: `No significant regression ${flips}`,
    fail: `A significant regression ${flips}`,
    inconclusive: `Errors leave a regression undecided: ${formatPValue(worst_case.p_regression)} at worst, and ${formatPValue(best_case.p_regression)} at best.`,
  });
  if (maxDrop === undefined) return [test];

  const drop = ({ difference }: Regression): string => formatNearThreshold(Math.max(0, -difference), maxDrop);
  const gate = `maxDrop (${formatThreshold(maxDrop)} points)`;
  const exact = worst_case.difference === best_case.difference;
  return [
    test,
    judgeExtremes(comparison, ({ difference }) => !reaches(maxDrop, -difference), {
      pass: `A drop of ${exact ? '' : 'at most '}${drop(worst_case)} points ${scope} is within ${gate}.`,
      fail: `A drop of ${exact ? '' : 'at least '}${drop(best_case)} points ${scope} exceeds ${gate}.`,
      inconclusive: `Errors leave ${gate} undecided: the drop is from ${drop(best_case)} to ${drop(worst_case)} points.`,
    }),
  ];
}

function judgeGates(gates: Gates, evidence: Evidence): Finding[] {
  const { minAccuracy, minExtractionRate, minScore, minQuestions, maxDrop } = gates;
  const { metrics, comparison, missing, early } = evidence;
  const findings: Finding[] = [];
  if (minAccuracy !== undefined) {
    findings.push(
      early && missing > 0
        ? judgeEarly(early, minAccuracy, evidence)
        : judgeRate('Accuracy', 'minAccuracy', metrics.n_correct, minAccuracy, evidence),
    );
  }
  if (missing > 0 && (gates.baseline || minExtractionRate || minScore)) {
    findings.push(['inconclusive', 'The other gates need the whole run. Run it again without earlyStop.']);
  } else {
    if (minExtractionRate !== undefined) {
      findings.push(
        judgeRate('Extraction rate', 'minExtractionRate', metrics.n_extracted, minExtractionRate, evidence),
      );
    }
    for (const [scorer, bound] of Object.entries(minScore ?? {}))
      findings.push(judgeMean(scorer, bound, evidence));
    if (comparison) findings.push(...judgeBaseline(comparison, maxDrop, evidence));
    else if (gates.lackingBaseline) findings.push(['inconclusive', gates.lackingBaseline]);
    else if (maxDrop !== undefined) findings.push(['inconclusive', 'maxDrop needs a baseline to drop from.']);
  }
  if (minQuestions !== undefined) findings.push(judgeCount(minQuestions, findings.length === 0, evidence));
  return findings;
}

function collectFindings(gates: Gates, evidence: Evidence): Finding[] {
  const { metrics, missing, fallback, shard, early } = evidence;
  const {
    minAccuracy,
    minExtractionRate,
    minScore,
    minQuestions,
    maxDrop,
    baseline = gates.lackingBaseline,
  } = gates;
  const gated = [minAccuracy, minExtractionRate, minScore, minQuestions, maxDrop, baseline].some(
    (gate) => gate !== undefined,
  );
  const scope = describeScope(evidence);

  if (gated && fallback) {
    return [
      [
        'inconclusive',
        `No model is set, so the demo ran on ${scope}, and a gate never judges the demo. Set MODEL_ID and an endpoint, or MODEL_ID=local.`,
      ],
    ];
  }
  if (evidence.overBudget) {
    const done = `The run on ${scope} is unfinished, at ${metrics.n - metrics.n_errors} of ${metrics.n + missing} answers.`;
    return [
      ['inconclusive', evidence.overBudget],
      ['inconclusive', done],
    ];
  }
  if (missing > 0 && !(early && minAccuracy !== undefined)) {
    return [
      [
        'inconclusive',
        `The run on ${scope} is unfinished: its accuracy is partial, from ${metrics.n} of ${metrics.n + missing} answers.`,
      ],
    ];
  }
  if (shard) {
    const errors = metrics.n_errors > 0 ? `, with ${pluralize(metrics.n_errors, 'error')}` : '';
    return [
      [
        errors ? 'inconclusive' : 'ungated',
        `Shard ${shard} holds ${scope}${errors}. Gates apply when the shards are merged.`,
      ],
    ];
  }
  if (metrics.n === 0) return [['inconclusive', `The run covers ${scope}, so there is nothing to judge.`]];
  if (metrics.n_errors === metrics.n) {
    return [['inconclusive', `Every case on ${scope} ended in an error, so there is nothing to judge.`]];
  }
  if (isMostlyRefused(metrics)) {
    const refused = `${metrics.by_status.refused} of ${pluralize(metrics.n, 'answer')}`;
    return [
      ['inconclusive', `The provider's filter refused ${refused}, so the run says little about the model.`],
    ];
  }
  if (gated && evidence.lastFailed)
    return [['inconclusive', `--lastFailed chose ${scope} by their last outcome, so no gate judges them.`]];
  if (gated) return judgeGates(gates, evidence);
  return metrics.n_errors > 0
    ? [
        [
          'inconclusive',
          `No gate is set, but the run on ${scope} has ${pluralize(metrics.n_errors, 'error')}, so its accuracy may be too low.`,
        ],
      ]
    : [['ungated', `No gate is set. The run covers ${scope}.`]];
}

/** The gravest finding decides, and its reason comes first. */
export function decideVerdict(gates: Gates, evidence: Evidence): { verdict: Verdict; reasons: string[] } {
  const findings = collectFindings(gates, evidence).sort(
    ([a], [b]) => GRAVEST_FIRST.indexOf(a) - GRAVEST_FIRST.indexOf(b),
  );
  return { verdict: findings[0]?.[0] ?? 'ungated', reasons: findings.map(([, reason]) => reason) };
}

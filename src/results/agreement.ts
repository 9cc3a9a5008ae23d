import { type Interval, sum, wilson } from './statistics.ts';

/** The cases that got one of a scorer's two verdicts: how many the run has, and how many of those were labelled each way. */
export interface VerdictCounts {
  cases: number;
  labelled_pass: number;
  labelled_fail: number;
}

export type AgreementTable = Record<'pass' | 'fail', VerdictCounts>;

export interface Agreement {
  /** The labels in the table. */
  n: number;
  agreement: number;
  /** Cohen's. Null where the scorer and the labels all say the same, so that chance alone would agree as well. */
  kappa: number | null;
  /** The share of cases that the scorer passed. */
  accuracy: number;
  corrected_accuracy: number;
  corrected_ci95: Interval;
}

export function countLabels({ labelled_pass, labelled_fail }: VerdictCounts): number {
  return labelled_pass + labelled_fail;
}

/**
 * Corrects a scorer's accuracy: the labels' pass rate within each verdict, weighted by the run's share of that verdict.
 * A verdict without a label stands as it is. `unanswered` cases are misses, whatever the scorer is worth.
 *
 * The interval joins Wilson's for each verdict's unlabelled cases with Wilson's for the choice of `questions`, by adding
 * their squared arms (Zou and Donner's MOVER). With every case labelled, only the last is left.
 */
export function measureAgreement(table: AgreementTable, unanswered: number, questions: number): Agreement {
  const { pass, fail } = table;
  const n = countLabels(pass) + countLabels(fail);
  const total = pass.cases + fail.cases + unanswered;
  const agreement = (pass.labelled_pass + fail.labelled_fail) / n;
  const [judged, labelled] = [countLabels(pass) / n, (pass.labelled_pass + fail.labelled_pass) / n];
  const chance = judged * labelled + (1 - judged) * (1 - labelled);

  const verdicts = [pass, fail].map((counts) => {
    const labels = countLabels(counts);
    const rate = labels > 0 ? counts.labelled_pass / labels : Number(counts === pass);
    const weight = Math.sqrt(counts.cases * (counts.cases - labels)) / total;
    const arms = wilson(counts.labelled_pass, labels).map((end) => weight * Math.abs(end - rate));
    return { right: counts.cases * rate, arms, isLabelled: labels > 0 };
  });
  const corrected = sum(verdicts.map(({ right }) => right)) / total;
  const sampling = wilson(corrected * questions, questions);
  function measureArm(side: 0 | 1): number {
    const listArms = (isLabelled: boolean): number[] =>
      verdicts.filter((verdict) => verdict.isLabelled === isLabelled).map(({ arms }) => arms[side] ?? 0);
    // An unlabelled verdict may be wholly wrong, which is no chance that could cancel out.
    return Math.hypot(sampling[side] - corrected, ...listArms(true)) + sum(listArms(false));
  }
  return {
    n,
    agreement,
    kappa: chance === 1 ? null : (agreement - chance) / (1 - chance),
    accuracy: pass.cases / total,
    corrected_accuracy: corrected,
    corrected_ci95: [Math.max(0, corrected - measureArm(0)), Math.min(1, corrected + measureArm(1))],
  };
}

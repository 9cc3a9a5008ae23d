import { formatList, pluralize } from '../util/text.ts';
import { groupBy } from '../util/values.ts';
import { formatNearThreshold, formatScore, formatThreshold } from './format-numbers.ts';
import { type Evidence, type Finding, formatScope } from './gate-evidence.ts';
import { reaches } from './statistics.ts';

// The gates that need no baseline.

/** Of `n` answers or questions, those that count for a rate, and those that errors leave open. */
interface Counts {
  hits: number;
  open: number;
  n: number;
}

export function countAnswers(hits: number, { metrics }: Evidence): Counts {
  return { hits, open: metrics.n_errors, n: metrics.n };
}

/** The questions that are right in every repeat. An error leaves one open only if no other repeat is a miss. */
export function countAlwaysRight({ rows }: Evidence): Counts {
  const questions = [...groupBy(rows, ({ id }) => id).values()];
  const count = (...allowed: string[]): number =>
    questions.filter((repeats) => repeats.every(({ status }) => allowed.includes(status))).length;
  return { hits: count('correct'), open: count('correct', 'error') - count('correct'), n: questions.length };
}

/** Passes only if it would with every error against it, and fails only if it would with every error for it. */
export function judgeRate(
  subject: string,
  option: string,
  { hits, open, n }: Counts,
  bound: number,
  evidence: Evidence,
): Finding {
  const { n_errors } = evidence.metrics;
  const [worst, best] = [hits / n, (hits + open) / n];
  const shown = (rate: number): string => `${formatNearThreshold(rate, bound)}%`;
  const figure = `${subject} ${shown(worst)} (${hits}/${n}) on ${formatScope(evidence)}`;
  const gate = `${option} ${formatThreshold(bound)}%`;
  const errors = pluralize(n_errors, 'error');
  if (reaches(worst, bound))
    return ['pass', `${figure} meets ${gate}${n_errors > 0 ? `, despite ${errors}` : ''}.`];
  if (open === 0) return ['fail', `${figure} is below ${gate}.`];
  return reaches(best, bound)
    ? ['inconclusive', `${figure} could be ${shown(best)} but for ${errors}, so ${gate} is undecided.`]
    : ['fail', `${figure} is below ${gate}, and would be at most ${shown(best)} but for ${errors}.`];
}

/** As with a rate, the errors are counted at 0 to pass, and at 1 to fail. Skipped cases count nowhere. */
export function judgeMean(scorer: string, bound: number, evidence: Evidence): Finding {
  const { metrics, n_errors } = evidence.metrics;
  const metric = Object.hasOwn(metrics, scorer) ? metrics[scorer] : undefined;
  if (!metric) {
    const isSkipped = evidence.rows.some(({ scores }) => Object.hasOwn(scores, scorer));
    return [
      'inconclusive',
      `minScore names ${scorer}, but ${isSkipped ? 'it skipped every answer' : 'the run has no such scorer'}.`,
    ];
  }
  const n = metric.n + n_errors;
  const total = metric.mean * metric.n;
  const [worst, best] = [total / n, (total + n_errors) / n];
  const shown = (mean: number): string => formatScore(mean, bound);
  const figure = `The mean ${scorer} of ${shown(metric.mean)} on ${formatScope(evidence)}`;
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

export function judgeCount(minQuestions: number, alone: boolean, evidence: Evidence): Finding {
  const { comparison, selected, available, metrics, rows, missing } = evidence;
  const answered = new Set(rows.filter(({ status }) => status !== 'error').map(({ id }) => id)).size;
  const gate = `minQuestions ${minQuestions}`;
  if (selected < minQuestions)
    return ['fail', `The run covers ${formatScope(evidence)}, fewer than ${gate}.`];
  // A run that stopped early is judged on the questions that it would have asked.
  const paired = comparison && (missing > 0 ? comparison.n_shared : comparison.n_overlap);
  if (comparison && Number(paired) < minQuestions) {
    const overlap = `The overlap with the baseline is ${paired} of ${pluralize(available, 'question')}, fewer than ${gate}`;
    return comparison.n_shared < minQuestions
      ? ['fail', `${overlap}.`]
      : ['inconclusive', `${overlap}, because of errors.`];
  }
  // With no other gate to weigh the errors, an outage would pass.
  if (alone && answered < minQuestions) {
    return [
      'inconclusive',
      `The run covers ${formatScope(evidence)}, but ${gate} is undecided after ${pluralize(metrics.n_errors, 'error')}.`,
    ];
  }
  return ['pass', `The run covers ${formatScope(evidence)}, which meets ${gate}.`];
}

/** Whether `mustPass` names the question. A domain may be spelt in any case, as it may in a file. */
export function isNamed({ id, domain }: { id: string; domain: string }, names: string[]): boolean {
  return names.some((name) => name === id || name.toLowerCase() === domain.toLowerCase());
}

export function judgeMustPass(names: string[], { rows }: Evidence): Finding {
  const named = rows.filter((row) => isNamed(row, names));
  const listIds = (applies: (status: string) => boolean): string[] => [
    ...new Set(named.filter(({ status }) => applies(status)).map(({ id }) => id)),
  ];
  const [all, errors] = [listIds(() => true), listIds((status) => status === 'error')];
  const missed = listIds((status) => status !== 'correct' && status !== 'error');
  const unasked = names.filter((name) => !named.some((row) => isNamed(row, [name])));
  if (missed.length > 0)
    return [
      'fail',
      `Not right, of ${pluralize(all.length, 'question')} under mustPass: ${formatList(missed, 20)}.`,
    ];
  if (errors.length > 0)
    return ['inconclusive', `Errors leave mustPass undecided: ${formatList(errors, 20)}.`];
  if (unasked.length > 0)
    return ['inconclusive', `mustPass names ${formatList(unasked)}, which this run leaves out.`];
  return ['pass', `Every answer to the ${pluralize(all.length, 'question')} under mustPass is right.`];
}

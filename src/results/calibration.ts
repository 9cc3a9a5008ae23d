import type { CaseResult } from '../core/case-result.ts';
import { SetupError } from '../util/errors.ts';
import { formatCount, formatList, oneLine, pluralize } from '../util/text.ts';
import { groupBy } from '../util/values.ts';
import {
  type Agreement,
  type AgreementTable,
  countLabels,
  measureAgreement,
  type VerdictCounts,
} from './agreement.ts';
import { fromCell, matchesCell, toCell } from './cells.ts';
import { hasAnswer, orderForLabelling, type ShownCase } from './labelling.ts';
import { caseKey, type StoredRun } from './read.ts';
import { reaches } from './statistics.ts';

/** One line of a labels file, with its cells as they came back. */
export interface Label {
  where: string;
  id: string;
  repeat: number;
  input: string | undefined;
  expected: string | undefined;
  output: string;
  /** Undefined for a blank. */
  passes: boolean | undefined;
}

type ScorerVerdict = keyof AgreementTable;

/** Why a line of the labels file does not count, each with the words that follow the count. */
const LEFT_OUT = {
  blank: 'blank',
  unknown: 'of no case in this run',
  changed: 'for another input, expected answer or output',
  duplicate: 'given twice',
  error: 'on an error',
  unscored: 'on a case that the scorer did not score',
};
type LeftOut = keyof typeof LEFT_OUT;

export interface Disagreement {
  id: string;
  repeat: number;
  verdict: ScorerVerdict;
  label: ScorerVerdict;
  /** These two are absent under `redact`. */
  output?: string;
  explanation?: string;
}

export interface Calibration extends Agreement {
  scorer: string;
  table: AgreementTable;
  left_out: Partial<Record<LeftOut, number>>;
  disagreements: Disagreement[];
  /** What limits these figures, as sentences. */
  notes: string[];
}

export function formatLeftOut(counts: Calibration['left_out']): string {
  const parts = Object.entries(counts).map(([why, n]) => `${formatCount(n)} ${LEFT_OUT[why as LeftOut]}`);
  return parts.join(', ');
}

/** Gives each label to the case whose output it was made for. */
function matchLabels(
  cases: ShownCase[],
  labels: Label[],
): { matched: Map<ShownCase, Label>; rest: LeftOut[] } {
  const byKey = groupBy(cases, ({ row }) => caseKey({ id: fromCell(toCell(row.id)), repeat: row.repeat }));
  const matched = new Map<ShownCase, Label>();
  const rest = labels.flatMap((label): LeftOut | [] => {
    if (label.passes === undefined) return 'blank';
    const named = byKey.get(caseKey({ id: fromCell(label.id), repeat: label.repeat }));
    if (!named) return 'unknown';
    const fits = (cell: string | undefined, text = ''): boolean =>
      cell === undefined || matchesCell(cell, text);
    const item = named.find(
      ({ row, input, output }) =>
        fits(label.output, output) && fits(label.input, input) && fits(label.expected, row.expected),
    );
    if (!item) return named.every(({ row }) => row.status === 'error') ? 'error' : 'changed';
    const earlier = matched.get(item) ?? label;
    if (earlier.passes !== label.passes)
      throw new SetupError(
        oneLine(`The labels on ${earlier.where} and ${label.where} disagree about ${item.row.id}. Keep one.`),
      );
    matched.set(item, earlier);
    return earlier === label ? [] : 'duplicate';
  });
  return { matched, rest };
}

/** The scorer's name, whether it alone decides the run's accuracy, and the verdict that it gave a row. */
function openScorer(
  { path, rows, summary }: StoredRun,
  wanted: string | undefined,
): { scorer: string; decides: boolean; readVerdict(row: CaseResult): ScorerVerdict | undefined } {
  const names = [...new Set(rows.flatMap(({ scores }) => Object.keys(scores)))];
  const scorer = wanted ?? names[0];
  if (names.length === 0) throw new SetupError(`${path} holds only errors. Resume it, then calibrate.`);
  if (scorer === undefined || !names.includes(scorer))
    throw new SetupError(oneLine(`${path} has no scorer ${scorer}. Its scorers: ${formatList(names)}.`));
  if (!summary && rows.some(({ scores }) => !Number.isInteger(scores[scorer] ?? 0)))
    throw new SetupError(
      oneLine(
        `${scorer} gives fractions, and ${path} has no summary to tell its passScore. Name the run's folder.`,
      ),
    );
  const { pass_score = 1, pass_when } = summary?.setup ?? {};
  return {
    scorer,
    decides: scorer === names[0] && !pass_when,
    readVerdict({ scores: { [scorer]: score } }) {
      if (typeof score !== 'number') return undefined;
      return reaches(score, pass_score) ? 'pass' : 'fail';
    },
  };
}

/** Holds one scorer, by default the first, against labels. Errors and skips are in none of its figures. */
export function calibrateScorer(
  run: StoredRun,
  cases: ShownCase[],
  labels: Label[],
  wanted?: string,
): Calibration {
  const { scorer, decides, readVerdict } = openScorer(run, wanted);
  const { matched, rest } = matchLabels(cases, labels);
  const startCounts = (): VerdictCounts => ({ cases: 0, labelled_pass: 0, labelled_fail: 0 });
  const table = { pass: startCounts(), fail: startCounts() };
  const disagreements: Disagreement[] = [];
  for (const item of cases) {
    const { row, output, explanations } = item;
    const verdict = hasAnswer(row) && readVerdict(row);
    if (verdict) table[verdict].cases++;
    if (!matched.has(item)) continue;
    const label = matched.get(item)?.passes ? 'pass' : 'fail';
    if (verdict) table[verdict][`labelled_${label}`]++;
    else rest.push(row.status === 'error' ? 'error' : 'unscored');
    if (verdict && verdict !== label)
      disagreements.push({
        id: row.id,
        repeat: row.repeat,
        verdict,
        label,
        output,
        explanation: explanations[scorer],
      });
  }
  const left_out = Object.fromEntries([...groupBy(rest, String)].map(([why, { length }]) => [why, length]));
  if (countLabels(table.pass) + countLabels(table.fail) === 0)
    throw new SetupError(
      `No label fits a verdict of this run: ${formatLeftOut(left_out) || 'the file has no rows'}. Fill in the label column of its export --sample.`,
    );

  const scored = run.rows.filter(readVerdict);
  const unanswered = scored.filter((row) => !hasAnswer(row)).length;
  // Repeats of a question are not independent, so the interval counts questions.
  const figures = measureAgreement(table, unanswered, new Set(scored.map(({ id }) => id)).size);
  const errors = run.rows.filter(({ status }) => status === 'error').length;
  const sample = orderForLabelling(cases).filter(({ row }) => readVerdict(row));
  const passed = table.pass.labelled_pass + table.fail.labelled_pass;
  const notes = [
    !sample.slice(0, figures.n).every((item) => matched.has(item)) &&
      'The labels that count are not a whole sample from export --sample. The figures hold only if these cases were picked at random.',
    ...Object.entries(table).map(
      ([verdict, counts]) =>
        counts.cases > 0 &&
        countLabels(counts) === 0 &&
        `No label checks a verdict of ${verdict} (${pluralize(counts.cases, 'case')}), so those stand, and widen the interval. Label a larger sample.`,
    ),
    passed % figures.n === 0 && `Every label is ${passed ? 'pass' : 'fail'}, so kappa says nothing.`,
    unanswered > 0 && `Both accuracies count ${pluralize(unanswered, 'case')} without an answer as failed.`,
    errors > 0 && `Both accuracies leave out ${pluralize(errors, 'error')}.`,
    !decides && `Both accuracies are those of ${scorer} alone, and not the run's.`,
    run.partial && 'The run is partial, so these figures may not hold for the whole of it.',
  ].filter((note) => note !== false);
  return { scorer, ...figures, table, left_out, disagreements, notes };
}

import type { CaseResult } from '../core/case-result.ts';
import { type Answers, fillErrors } from './answers.ts';
import { listPairings, listShared, type SharedQuestion } from './comparison.ts';
import { createEarlyStopTest } from './early-stop.ts';
import { SIGNIFICANCE } from './format-numbers.ts';
import { listSetGates } from './gate.ts';
import { listGatedScorers, MIN_SHARED } from './gate-baseline.ts';
import type { EarlyVerdicts, Gates } from './gate-evidence.ts';
import { groupStatuses, toPoint } from './metrics.ts';
import { groupScores } from './scorer-metrics.ts';
import { mean, normalQuantile, sum, variance } from './statistics.ts';

// Predicts each gate's verdict on the whole run from its first questions. Every gate asks whether a sum over the
// questions reaches a bound, and the rest of that sum is taken as normal, around the drift so far.

/** The standard errors by which a predicted sum must clear its bound, to pass and to fail. Set by simulation. */
const MARGINS = { pass: 2.2, fail: 2.8 };
const FIRST_LOOK = 24;
const MOST_LOOKS = 200;

/** The questions of a run, by id with their hashes, in the order of asking. The first `fixed` are no random draw. */
export interface Course {
  questions: Map<string, string>;
  fixed: number;
  repeats: number;
  passWhen?: 'all';
}

type Row = Pick<CaseResult, 'id' | 'repeat' | 'status' | 'scores'>;
type Outcome = 'pass' | 'fail' | undefined;

/** The terms of a sum so far, of which the first `fixed` tell nothing of the rest. `bound` is for all `total` of them. */
interface Series {
  terms: number[];
  fixed: number;
  total: number;
  bound: number;
}

/** By how many standard errors the whole sum is predicted to exceed its bound. */
function predictMargin({ terms, fixed, total, bound }: Series): number {
  const [drawn, left] = [terms.slice(fixed), total - terms.length];
  const excess = sum(terms) + left * mean(drawn) - bound;
  if (drawn.length < FIRST_LOOK || left === 0) return 0;
  // It allows for at least three flips, since a steady start does not show how often a question can flip.
  const spread = Math.max(variance(drawn), 3 / drawn.length);
  return excess / Math.sqrt(spread * left * (1 + left / drawn.length));
}

/** `build` is given the score of an error, which counts against a pass and against a fail. */
function predict(build: (errorPoint: 0 | 1) => Series): Outcome {
  if (predictMargin(build(0)) > MARGINS.pass) return 'pass';
  return predictMargin(build(1)) < -MARGINS.fail ? 'fail' : undefined;
}

function combine(outcomes: Outcome[]): Outcome {
  return outcomes.includes('fail') ? 'fail' : outcomes.includes(undefined) ? undefined : 'pass';
}

/** The variance of a question's difference when nothing has changed, under the test that `testAnswers` makes. */
function toNullVariance({ was, is }: Answers<number>): number {
  if (was.length === is.length) return (mean(is) - mean(was)) ** 2;
  const all = was.length + is.length;
  return (variance([...was, ...is]) * all * all) / ((all - 1) * was.length * is.length);
}

/** A sum of differences that stays above this is not significant at `level`. */
function toRegressionBound(answers: Answers<number>[], total: number, level: number): number {
  const { was, is } = answers.find((question) => question.is.length > 0) ?? { was: [0], is: [0] };
  const halfStep = (was.length === is.length ? 2 / is.length : 1 / is.length + 1 / was.length) / 2;
  return normalQuantile(level) * Math.sqrt(total * mean(answers.map(toNullVariance))) - halfStep;
}

function predictAgainstBaseline(
  gates: Gates,
  course: Course,
  rows: Row[],
): Pick<Record<keyof Gates, Outcome>, 'baseline' | 'maxDrop'> {
  const { baseline, maxDrop = 1, gateScorers } = gates;
  if (typeof baseline !== 'object') return { baseline: undefined, maxDrop: undefined };
  const [outcomes, scores] = [groupStatuses(rows), groupScores(rows)];
  const questions = [...course.questions].map(([id, hash]) => ({
    id,
    hash,
    outcomes: outcomes.get(id) ?? [],
  }));
  const { names, level } = listGatedScorers(
    baseline,
    gateScorers,
    course.passWhen ? undefined : Object.keys(scores)[0],
  );
  const scorers = names.filter((name) => Object.hasOwn(scores, name));
  const all = listShared(baseline, { name: '', setup: null, questions, scores }, scorers);
  if (all.length < MIN_SHARED * questions.length) return { baseline: undefined, maxDrop: undefined };
  const first = new Set(questions.slice(0, course.fixed).map(({ id }) => id));
  const size = { fixed: all.filter(({ id }) => first.has(id)).length, total: all.length };

  const test = (answers: Answers[], bound: (filled: Answers<number>[]) => number): Outcome =>
    predict((point) => {
      const filled = answers.map((question) => fillErrors(question, point));
      return { ...size, terms: filled.map(({ was, is }) => mean(is) - mean(was)), bound: bound(filled) };
    });
  const testAt = (answers: Answers[], at: number): Outcome =>
    test(answers, (filled) => toRegressionBound(filled, all.length, at));
  // The run may yet prove to be a copy of one of the baseline's, so each pairing must agree.
  const asked = all.filter(({ is }) => is.length > 0);
  const pairings = listPairings(asked, course.repeats).map(({ shared }) => shared);
  function agree(judge: (shared: SharedQuestion[]) => Outcome): Outcome {
    const [outcome, ...others] = new Set(pairings.map(judge));
    return others.length === 0 ? outcome : undefined;
  }
  return {
    baseline: agree((shared) =>
      combine([
        testAt(shared, SIGNIFICANCE),
        ...scorers.map((name) =>
          testAt(
            shared.map((question) => question.scores[name] as Answers),
            level,
          ),
        ),
      ]),
    ),
    maxDrop: agree((shared) => test(shared, () => -maxDrop * all.length - 1e-9)),
  };
}

function predictGates(gates: Gates, course: Course, rows: Row[]): Partial<Record<keyof Gates, Outcome>> {
  const { minAccuracy, minPassAll, minExtractionRate, minScore } = gates;
  const { questions, fixed, repeats } = course;
  const reach = (
    bound: number | undefined,
    read: (row: Row) => number | null | undefined,
    join = mean,
  ): Outcome =>
    bound === undefined
      ? undefined
      : predict((point) => {
          // A skip counts as the bound itself, which moves the sum neither over it nor under it.
          const points = rows.map((row) => (row.status === 'error' ? point : (read(row) ?? bound)));
          const terms = Array.from({ length: rows.length / repeats }, (_, n) =>
            join(points.slice(n * repeats, (n + 1) * repeats)),
          );
          return { terms, fixed, total: questions.size, bound: bound * questions.size - 1e-9 };
        });
  return {
    minAccuracy: reach(minAccuracy, ({ status }) => toPoint(status)),
    minPassAll: reach(
      minPassAll,
      ({ status }) => toPoint(status),
      (points) => Math.min(...points),
    ),
    minExtractionRate: reach(minExtractionRate, ({ status }) =>
      Number(status === 'correct' || status === 'wrong'),
    ),
    minScore: combine(
      Object.entries(minScore ?? {}).map(([name, bound]) => reach(bound, ({ scores }) => scores[name])),
    ),
    ...predictAgainstBaseline(gates, course, rows),
  };
}

/** These are judged on a stopped run as on a whole one. */
const KNOWN_EARLY: (keyof Gates)[] = ['mustPass', 'minQuestions', 'gateScorers'];

/** Whether `minAccuracy` stands alone, and so has an exact test. That needs the cases in random order, and not the questions. */
export function hasExactTest(gates: Partial<Record<keyof Gates, unknown>>): boolean {
  return (
    listSetGates(gates as Gates)
      .filter((name) => name !== 'minQuestions')
      .join() === 'minAccuracy'
  );
}

/**
 * Feed it a run's rows one at a time, in the order of asking. It returns the verdicts from the moment that every gate is
 * settled. An error supports no verdict.
 */
export function createEarlyVerdict(gates: Gates, course: Course): (row: Row) => EarlyVerdicts | undefined {
  const { questions, fixed, repeats } = course;
  if (hasExactTest(gates)) {
    const test = createEarlyStopTest(questions.size * repeats, gates.minAccuracy ?? 0);
    return ({ status }) => {
      const minAccuracy = test(status);
      return minAccuracy && { minAccuracy };
    };
  }
  const open = listSetGates(gates).filter((name) => !KNOWN_EARLY.includes(name));
  const step = repeats * Math.ceil(questions.size / MOST_LOOKS);
  const rows: Row[] = [];
  return ({ id, repeat, status, scores }) => {
    rows.push({ id, repeat, status, scores });
    if (rows.length < fixed * repeats || rows.length % step > 0) return undefined;
    const statuses = new Set(rows.slice(0, fixed * repeats).map((row) => toPoint(row.status)));
    if (statuses.has(undefined) && !statuses.has(0)) return undefined;
    const predicted = predictGates(gates, course, rows);
    if (!open.every((name) => predicted[name])) return undefined;
    return Object.fromEntries(open.map((name) => [name, predicted[name]]));
  };
}

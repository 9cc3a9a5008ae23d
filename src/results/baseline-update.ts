import type { Baseline, BaselineQuestion } from './baseline-file.ts';
import { toPoint } from './metrics.ts';
import { AVERAGES, compareRequests, LATENCY_NOISE, MEASURES, type Measure } from './question-facts.ts';

// What `accept` makes of a baseline and a run.

/** A stored figure stays until it has moved by this share, so that noise changes no line. */
const NOISE = 0.1;

/** By measure, a smaller share than that, where a gate allows less. */
export type Tolerances = Partial<Record<Measure, number>>;

function hasMoved(measure: Measure, was: number, is: number, tolerances: Tolerances): boolean {
  const least = Math.max(
    was * Math.min(NOISE, tolerances[measure] ?? NOISE),
    measure === 'latency' ? LATENCY_NOISE : 0,
  );
  return Math.abs(is - was) > least;
}

/** `next`, with the figures of `earlier` where they have not moved. One question's are noisy, so the average decides. */
export function replaceBaseline(
  earlier: Baseline | undefined,
  next: Baseline,
  tolerances: Tolerances,
): Baseline {
  const byId = new Map(earlier?.questions.map((question) => [question.id, question]));
  const questions = next.questions.map((question) => ({ ...question }));
  const pairs = questions.flatMap((now) => {
    const old = byId.get(now.id);
    return old && old.hash === now.hash ? { old, now } : [];
  });
  for (const measure of MEASURES) {
    const known = pairs.flatMap(({ old: { [measure]: was }, now }) => {
      const is = now[measure];
      if (was === undefined || is === undefined) return [];
      return { now, was, is, moved: hasMoved(measure, was, is, tolerances) ? is : was };
    });
    const average = (choice: 'was' | 'moved' | 'is'): number =>
      AVERAGES[measure](known.map((figures) => figures[choice]));
    // It rewrites the fewest lines that bring the average back: none, those that have moved themselves, or all.
    const choice = (['was', 'moved'] as const).find(
      (name) => !hasMoved(measure, average(name), average('is'), tolerances),
    );
    for (const figures of known) figures.now[measure] = figures[choice ?? 'is'];
  }
  for (const { old, now } of pairs)
    if (old.requests?.length && now.requests && compareRequests(old.requests, now.requests).length === 0)
      now.requests = old.requests;
  return { ...next, questions };
}

/** `earlier`, with the answers of `next` as further repeats. Both have the same questions. */
export function extendBaseline(earlier: Baseline, next: Baseline): Baseline {
  const byId = new Map(next.questions.map((question) => [question.id, question]));
  const scorers = Object.keys({ ...earlier.questions[0]?.scores, ...next.questions[0]?.scores });
  // A run whose one scorer has only said right or wrong stores no scores.
  const readScores = ({ scores, outcomes }: BaselineQuestion, name: string): (number | null)[] =>
    scores?.[name] ?? outcomes.map((status) => toPoint(status) ?? null);
  const questions = earlier.questions.map((old) => {
    const both = [old, byId.get(old.id) as BaselineQuestion];
    const scores = scorers.map((name) => [name, both.flatMap((question) => readScores(question, name))]);
    return {
      ...old,
      outcomes: both.flatMap(({ outcomes }) => outcomes),
      scores: scores.length > 0 ? Object.fromEntries(scores) : undefined,
    };
  });
  return { ...earlier, questions };
}

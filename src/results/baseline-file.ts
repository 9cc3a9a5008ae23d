import type { Status } from '../core/case-result.ts';
import { SetupError } from '../util/errors.ts';
import { parseJson } from '../util/files.ts';
import { oneLine } from '../util/text.ts';
import { groupBy } from '../util/values.ts';
import { parseSummary, type StoredSummary } from './codec.ts';
import { computeAccuracy, countStatuses } from './metrics.ts';
import type { QuestionFacts } from './question-facts.ts';
import { averageScores } from './scorer-metrics.ts';
import { mean } from './statistics.ts';

// A baseline file is a JSON list: its version, a line for each question, and the set-up. Git merges two changes only
// if a line lies between them, so an empty one does.

const VERSION = 1;

export interface BaselineQuestion extends QuestionFacts {
  id: string;
  hash?: string;
  /** Its status in each repeat of each accepted run, and the same by scorer where the statuses do not say it all. */
  outcomes: (Status | null)[];
  scores?: Record<string, (number | null)[]>;
}

export interface Baseline extends Pick<StoredSummary, 'name' | 'model_name' | 'served_models' | 'setup'> {
  questions: BaselineQuestion[];
}

export function toBaseline(summary: StoredSummary): Baseline {
  const { name, model_name, served_models, setup, scores_by_scorer: byScorer } = summary;
  const questions = [...summary.scores].map(([id, outcomes]) => ({
    id,
    outcomes,
    scores:
      byScorer &&
      Object.fromEntries(Object.entries(byScorer).map(([scorer, byId]) => [scorer, byId.get(id) ?? []])),
    hash: summary.question_hashes?.get(id),
    ...summary.per_question?.get(id),
  }));
  return { name, model_name, served_models, setup, questions };
}

export function formatBaseline({ questions, ...about }: Baseline): string {
  // What most questions' requests have in common stands once, so that a new prompt changes one line.
  const usual = [...groupBy(questions, ({ requests }) => String(requests)).values()].find(
    ({ length }) => length > questions.length / 2,
  )?.[0]?.requests;
  const lines = questions
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .map(({ id, outcomes, scores, cost, tokens, latency, hash, meta, requests = [] }) => {
      const own = String(requests) === String(usual ?? '') ? undefined : requests;
      return { id, outcomes, scores, cost, tokens, latency, hash, meta, requests: own };
    });
  const records = [{ baseline_version: VERSION }, ...lines, { ...about, requests: usual }];
  return `[\n${records.map((record) => JSON.stringify(record)).join(',\n\n')}\n]\n`;
}

export function isBaselineText(start: string): boolean {
  return /^\s*\[\s*\{\s*"baseline_version"/.test(start);
}

/** Reads it as the summary of a run with all its repeats. */
export function parseBaseline(text: string, path: string): StoredSummary {
  const refuse = (problem: string): SetupError =>
    new SetupError(oneLine(`The baseline ${path} ${problem}`), 'INVALID_BASELINE');
  const records = parseJson(text.trim());
  if (!Array.isArray(records))
    throw refuse(
      `${/^<{7} /m.test(text) ? 'has a merge conflict' : 'is not valid JSON'}. Keep one side of it, run the eval, and accept that run.`,
    );
  const [{ baseline_version }, ...lines] = records.map((record) => Object(record));
  if (baseline_version !== VERSION) throw refuse('was written by a newer vitest-proctor. Upgrade to use it.');
  const { requests: usual, ...about } = lines.pop() ?? {};
  const doubled = [...groupBy(lines, ({ id }) => id)].find(([, { length }]) => length > 1);
  if (doubled) throw refuse(`has two lines for ${doubled[0]}. Remove one.`);
  if (!('setup' in about)) throw refuse('does not end on its set-up. Run the eval, and accept that run.');

  const byId = (read: (line: BaselineQuestion) => unknown): object =>
    Object.fromEntries(lines.map((line) => [line.id, read(line)]).filter(([, value]) => value !== undefined));
  const scorers = [...new Set(lines.flatMap(({ scores }) => Object.keys(scores ?? {})))];
  const summary = parseSummary(
    {
      ...about,
      scores: byId(({ outcomes = [] }) => outcomes),
      scores_by_scorer:
        scorers.length > 0
          ? Object.fromEntries(scorers.map((name) => [name, byId(({ scores }) => scores?.[name])]))
          : undefined,
      question_hashes: byId(({ hash }) => hash),
      per_question: byId((line) => ({ requests: usual, ...line })),
    },
    path,
  );
  const accuracy = computeAccuracy(summary.scores);
  const total = (field: 'cost' | 'tokens'): number | undefined =>
    lines.every((line) => field in line) ? mean(lines.map((line) => line[field])) * accuracy.n : undefined;
  const by_status = countStatuses(summary.scores);
  const metrics = averageScores(summary.scores_by_scorer ?? {});
  return {
    ...summary,
    ...accuracy,
    by_status,
    metrics,
    cost_usd: total('cost') ?? null,
    total_tokens: total('tokens') && Math.round(Number(total('tokens'))),
  };
}

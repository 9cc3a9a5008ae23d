import { type CaseResult, totalUsage } from '../core/case-result.ts';
import { sumCosts } from '../core/chat.ts';
import { formatList, pluralize } from '../util/text.ts';
import { groupBy } from '../util/values.ts';
import { mean, median } from './statistics.ts';

/** What a comparison needs of a question beside its scores. A field is absent where it is unknown. */
export interface QuestionFacts {
  /** For one answer, without the judge's. */
  cost?: number;
  tokens?: number;
  latency?: number;
  /** A hash of its `meta`, where a scorer of the user's may read that. */
  meta?: string;
  /** For each conversation of an agent, the first one first: hashes of its prompt, tools and settings. */
  requests?: string[];
}

export const MEASURES = ['cost', 'tokens', 'latency'] as const;
export type Measure = (typeof MEASURES)[number];

/** A latency that has moved by less than this many seconds has not moved. */
export const LATENCY_NOISE = 0.1;

/** Cost and tokens add up. Latency has outliers. */
export const AVERAGES = { cost: mean, tokens: mean, latency: median };

export function collectFacts(rows: CaseResult[]): Map<string, QuestionFacts> {
  const facts = [...groupBy(rows, ({ id }) => id)].map(([id, all]): [string, QuestionFacts] => {
    const own = all.filter(({ status }) => status !== 'error');
    const holds = (applies: (row: CaseResult) => unknown): boolean => own.length > 0 && own.every(applies);
    const isCounted = holds((row) => totalUsage([row]).n_llm_calls > 0 && !row.tally?.withoutUsage);
    const cost = isCounted ? sumCosts(own.map((row) => totalUsage([row]).cost_usd)) : null;
    return [
      id,
      {
        cost: cost === null ? undefined : Number((cost / own.length).toPrecision(12)),
        tokens: isCounted ? totalUsage(own).total_tokens / own.length : undefined,
        latency: holds(({ tally }) => tally?.latencyVersion)
          ? median(own.map(({ seconds }) => seconds))
          : undefined,
        meta: all[0]?.tally?.metaHash,
        requests: own[0]?.tally?.requests,
      },
    ];
  });
  return new Map(facts);
}

/**
 * The parts in which an agent's requests differ. Which later conversations it holds is up to the model, so those have
 * changed only if one is gone and another has come.
 */
export function compareRequests([first, ...was]: string[] = [], [now, ...is]: string[] = []): string[] {
  const later = [was.find((item) => !is.includes(item)), is.find((item) => !was.includes(item))];
  const [before, after] = first === now ? later : [first, now];
  if (!before || !after) return [];
  return ['prompt', 'tools', 'settings'].filter(
    (_, index) => before.split('.')[index] !== after.split('.')[index],
  );
}

/** The changes that no set-up records, since they show only in the questions that two runs share. */
export function listFactChanges(
  shared: { id: string; before: QuestionFacts; after: QuestionFacts }[],
): string[] {
  const edited = shared.filter(
    ({ before, after }) => before.meta && after.meta && before.meta !== after.meta,
  );
  const parts = shared.map(({ before, after }) => compareRequests(before.requests, after.requests));
  const changed = parts.filter(({ length }) => length > 0).length;
  return [
    changed > 0 &&
      `the agent's requests (${[...new Set(parts.flat())].join(', ')}) in ${pluralize(changed, 'question')}`,
    edited.length > 0 &&
      `meta of ${formatList(
        edited.map(({ id }) => id),
        5,
      )}`,
  ].filter((change) => change !== false);
}

/** One measure an answer, in two runs. Errors leave the later figure between `least` and `most`, which null leaves open. */
export interface Increase {
  before: number;
  after: number;
  least: number;
  most: number | null;
}

/** `hasError`: in the later run. Undefined unless both runs have the measure for every other question. */
export function compareMeasure(
  measure: Measure,
  shared: { before: QuestionFacts; after: QuestionFacts; hasError: boolean }[],
): Increase | undefined {
  const answered = shared.filter(({ hasError }) => !hasError);
  const lacks = answered.some(
    ({ before, after }) => before[measure] === undefined || after[measure] === undefined,
  );
  if (answered.length === 0 || lacks) return undefined;
  const average = (values: (number | undefined)[]): number =>
    AVERAGES[measure](values.filter((value) => value !== undefined));
  const withErrorsAt = (value?: number): number =>
    average(shared.map(({ after, hasError }) => (hasError ? value : after[measure])));
  const most = withErrorsAt(Infinity);
  return {
    before: average(shared.map(({ before }) => before[measure])),
    after: withErrorsAt(),
    least: withErrorsAt(0),
    most: Number.isFinite(most) ? most : null,
  };
}

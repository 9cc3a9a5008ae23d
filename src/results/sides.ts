import { type CaseResult, totalUsage } from '../core/case-result.ts';
import { type Spending, sumCosts } from '../core/chat.ts';
import type { SetupRecord } from '../core/setup.ts';
import { type RepeatStatuses, type StatusesById, toPoint } from './metrics.ts';
import { collectFacts, type QuestionFacts } from './question-facts.ts';
import { groupScores, isRightOrWrong, type ScoresByScorer } from './scorer-metrics.ts';

/** One side of a comparison. It holds no question text or path. */
export interface ComparisonSide {
  name: string;
  /** Null for a lone predictions file. */
  setup: SetupRecord | null;
  /** `gold` is the right letter in the first repeat, where it is known. */
  questions: (QuestionFacts & { id: string; outcomes: RepeatStatuses; gold?: string; hash?: string })[];
  scores?: ScoresByScorer;
  served?: string[];
  /** Dollars an answer, without the judge's. */
  cost?: number | null;
  tokens?: number | null;
}

/** The cost of a row or a summary without the judge's and the simulated user's, which `cost_usd` includes. */
export function toOwnCost({
  cost_usd,
  judge_usage,
  user_usage,
}: {
  cost_usd?: number | null;
  judge_usage?: Spending;
  user_usage?: Spending;
}): number | null {
  return sumCosts([cost_usd, -(judge_usage?.cost_usd ?? 0), -(user_usage?.cost_usd ?? 0)]);
}

export function toComparisonSide(
  name: string,
  {
    summary,
    scores,
    rows,
  }: {
    summary:
      | {
          setup: SetupRecord | null;
          question_hashes?: Map<string, string>;
          per_question?: Map<string, QuestionFacts>;
          scores_by_scorer?: ScoresByScorer;
          served_models?: string[];
          cost_usd?: number | null;
          judge_usage?: Spending;
          user_usage?: Spending;
          total_tokens?: number;
          n_without_usage?: number;
          n_unmetered?: number;
        }
      | undefined;
    scores: StatusesById;
    rows: CaseResult[];
  },
): ComparisonSide {
  const firsts = new Map(rows.filter(({ repeat }) => repeat === 0).map((row) => [row.id, row]));
  const facts = summary?.per_question ?? collectFacts(rows);
  const questions = [...scores].map(([id, outcomes]) => {
    const row = firsts.get(id);
    const gold = row?.choices.length ? row.expected : undefined;
    const hash = summary?.question_hashes?.get(id) ?? row?.questionHash;
    return { id, outcomes, ...(gold && { gold }), ...(hash && { hash }), ...facts.get(id) };
  });
  const setup = summary?.setup ?? null;
  const stored = summary?.scores_by_scorer ?? groupScores(rows);
  const total = summary ? toOwnCost(summary) : totalUsage(rows).cost_usd;
  const tokens = summary?.total_tokens ?? totalUsage(rows).total_tokens;
  const asked = [...scores.values()].flat().filter(Boolean);
  const answers = asked.filter((status) => status !== 'error').length;
  const side = {
    name,
    setup,
    questions,
    served: summary?.served_models,
    tokens:
      tokens && !summary?.n_without_usage && !summary?.n_unmetered && answers === asked.length
        ? tokens / answers
        : null,
    cost: total === null || answers === 0 ? null : total / answers,
  };
  if (!isRightOrWrong(stored)) return { ...side, scores: stored };
  const [scorer = 'correct'] = Object.keys(setup?.scorers ?? stored);
  const points = [...scores].map(
    ([id, outcomes]) => [id, outcomes.map((status) => toPoint(status) ?? null)] as const,
  );
  return { ...side, scores: { [scorer]: new Map(points) } };
}

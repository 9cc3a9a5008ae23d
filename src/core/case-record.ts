import { BudgetError, EndpointError, RefusalError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { withoutThinking } from '../util/text.ts';
import type { CaseContext } from './case-context.ts';
import { type Extras, hashQuestion, RESULTS_VERSION, type Rollout, type Tally } from './case-result.ts';
import {
  countReplies,
  isTested,
  listConversation,
  listReplies,
  listTurns,
  type ReplyEvent,
  sumByRole,
} from './events.ts';
import type { Reading } from './reading.ts';
import { type Scoring, scoreNothing } from './score.ts';
import type { Question } from './task.ts';
import type { Outcome } from './topology.ts';

// Turns a case that has ended into its row and its trace.

/** What the team said, and the answer that was read from it. */
export interface Answered extends Reading, Pick<Outcome, 'rule'> {
  scored: string[];
  cut: boolean;
  extras: Extras;
  /** What the user's code threw when it could not read the model's reply. */
  unreadable?: string;
}

export const UNANSWERED: Answered = {
  rule: 'first',
  scored: [],
  answers: [],
  winner: null,
  votes: [],
  cut: false,
  extras: {},
};

/** Undefined for a `meta` that JSON cannot hold. */
function hashMeta({ meta = {} }: Question): string | undefined {
  try {
    return hashJson(meta).slice(0, 8);
  } catch {
    return undefined;
  }
}

/** False for a reply to the task's `setup` or `teardown`. */
function isAgents({ speaker }: ReplyEvent): boolean {
  return !(speaker.isAside && ['setup', 'teardown'].includes(speaker.role));
}

export function toRollout(context: CaseContext, answered: Answered | Error, ended: Scoring | Error): Rollout {
  const { variant, events, question, posed, repeat } = context;
  const { task } = variant;
  const { rule, scored, answers, winner, cut, extras, unreadable } =
    answered instanceof Error ? UNANSWERED : answered;
  const failure = ended instanceof Error && !(ended instanceof RefusalError) ? ended : undefined;
  const voided: Scoring = failure
    ? { status: 'error', scores: {}, explanations: {} }
    : scoreNothing(task, 'refused', question.given?.expected);
  const { status, scores, failed, explanations } = ended instanceof Error ? voided : ended;
  const { id, domain, text, user } = question;
  const { choices, gold: expected } = posed;
  const differs = (text: string, index: number): boolean =>
    choices.length > 0 && task.extract(text, 'lenient', choices.length) !== answers[index];

  const readsMeta = Object.values(task.scorers).some(
    ({ settings }) => !settings?.kind || settings.calls || settings.evidence,
  );
  const replies = listReplies(events);
  const own = replies.filter(({ speaker }) => isTested(speaker));
  const tally: Tally = {
    ...countReplies(events),
    lenientDiffers: scored.filter(differs).length,
    unmetered: Number(Boolean(variant.agent) && !own.some(isAgents) && !(answered instanceof Error)),
    latencyVersion: 2,
    metaHash: readsMeta ? hashMeta(question) : undefined,
    requests: context.requestShapes.size > 0 ? [...context.requestShapes] : undefined,
    askedOwnModel: context.askedOwnModel,
    repaid: context.labels?.findRepaid(replies),
    fatal: failure instanceof EndpointError && failure.fatal ? failure.message : undefined,
    overBudget: failure instanceof BudgetError || undefined,
  };
  const turns = listTurns(events);
  const judge_turns = turns.flatMap(({ isJudge, trace }) => (isJudge ? trace : []));
  return {
    result: {
      id,
      repeat,
      domain,
      question: text,
      choices,
      questionHash: hashQuestion(text, choices, expected, user),
      expected,
      answer: answers[winner ?? 0] ?? null,
      reply: withoutThinking(scored[winner ?? 0] ?? ''),
      status,
      scores,
      ...(failed && { failed }),
      usage: sumByRole(own),
      judgeUsage: sumByRole(replies.filter(({ speaker }) => speaker.scorer !== undefined)).judge,
      userUsage: sumByRole(replies.filter(({ speaker }) => speaker.isUser)).simulated_user,
      endedBy: context.endedBy,
      toolCalls: events.filter(({ type }) => type === 'tool').length,
      seconds: Number(context.seconds.toFixed(2)),
      error: failure ? `${failure.name}: ${failure.message}` : null,
      extras,
      tally,
    },
    trace: {
      format_version: RESULTS_VERSION,
      id,
      repeat,
      topology: variant.topology.name,
      turns: turns.flatMap(({ isJudge, trace }) => (isJudge ? [] : trace)),
      rule,
      scored,
      cut,
      replies: {
        paid: replies.length - tally.resumed - tally.cached,
        journal: tally.resumed,
        cache: tally.cached,
      },
      ...(variant.agent && { agent: true }),
      ...(unreadable && { unreadable }),
      ...(user && {
        conversation: { entries: listConversation(events), user_goal: user.goal, ended_by: context.endedBy },
      }),
      ...(judge_turns.length > 0 && { judge_turns }),
      ...(Object.keys(explanations).length > 0 && { explanations }),
    },
  };
}

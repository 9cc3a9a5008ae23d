import { hashJson } from '../util/hash.ts';
import { type ChatMessage, type Message, type Reply, type Spending, sumUsage } from './chat.ts';

/** The version of predictions, traces and summaries. Raise it only together with a migration. */
export const RESULTS_VERSION = 1;

export const STATUSES = ['correct', 'wrong', 'unextracted', 'truncated', 'refused', 'error'] as const;
export type Status = (typeof STATUSES)[number];

/** How a conversation can end, each with the sentence that tells it. */
export const ENDINGS = {
  script: "The user's scripted messages ran out.",
  user: 'The simulated user ended the conversation.',
  cap: 'The conversation reached maxTurns before the simulated user ended it.',
};
export type Ending = keyof typeof ENDINGS;

/** A message, or one of the agent's tool calls. Its `arguments` are JSON, or empty when they were not usable. */
export type ConversationEntry =
  ChatMessage | { role: 'tool'; name: string; arguments: string; result?: string };

/** What some topologies add to a prediction, under the Python reference's names. */
export interface Extras {
  votes?: Record<string, number>;
  buckets?: [answer: string, count: number][];
  per_agent?: { agent_id: number; seed: number; answer: string | null; raw: string }[];
  winner?: number | null;
  /** Where the answer is no letter it is `answer`. MATH keeps the start of a reply, as `raw`. */
  per_peer?: {
    peer: number;
    letter?: string | null;
    answer?: string | null;
    raw_tail?: string;
    raw?: string;
  }[];
  by_stage?: Record<string, string>;
  n_messages?: number;
  communication_format?: string;
  communication_parse_rate?: number;
  communication_all_parse_ok?: boolean;
}

/** Stands in `groups` for a key that the question's `meta` lacks. */
export const NO_GROUP = '(none)';

/** The whole team on one question, once. `results/codec.ts` turns it into a line of `predictions.jsonl`. */
export interface CaseResult {
  id: string;
  repeat: number;
  domain: string;
  question: string;
  /** In the order that they were asked. Without any, `expected` and `answer` are free text. */
  choices: string[];
  /** It outlasts `redact`, so that a rewritten question can still be told. */
  questionHash?: string;
  expected: string;
  answer: string | null;
  /** The reply that was scored, without thinking. */
  reply: string;
  status: Status;
  /** From 0 to 1, by scorer. Null where it skipped the case. An error has none. */
  scores: Record<string, number | null>;
  /** With `passWhen: 'all'`, the scorers that a miss fell short on. */
  failed?: string[];
  /** By role. */
  usage: Record<string, Spending>;
  /** What its scorers asked of a judge, which `usage` leaves out. */
  judgeUsage?: Spending;
  /** What its simulated user took, which `usage` leaves out too. */
  userUsage?: Spending;
  /** Only for a conversation that ran to its end. */
  endedBy?: Ending;
  /** Its value for each key of the `by` option. */
  groups?: Record<string, string>;
  /** The short values of its question's `meta`. */
  meta?: Record<string, string | number | boolean>;
  toolCalls: number;
  /** The time that answering took, with each reply at its recorded time, and without queues or scorers. */
  seconds: number;
  error: string | null;
  extras: Extras;
  tally?: Tally;
  /** The text fields were emptied. */
  redacted?: true;
  /** The run ended before every question was asked. */
  partial?: true;
  /** Read from the `out` file of a run that did not pass its gate. */
  rejected?: true;
}

function listSpendings({ usage, judgeUsage, userUsage }: CaseResult): Partial<Spending>[] {
  return [...Object.values(usage), judgeUsage ?? {}, userUsage ?? {}];
}

export function totalUsage(results: Pick<CaseResult, 'usage'>[]): Spending {
  return sumUsage(results.flatMap(({ usage }) => Object.values(usage)));
}

/** The team's requests, the judge's and the simulated user's. */
export function countRequests(result: CaseResult): number {
  return sumUsage(listSpendings(result)).n_llm_calls;
}

/** The whole bill. An answer that took no request of ours was paid for somewhere else, as was an uncounted request. */
export function totalCost(results: CaseResult[]): number | null {
  const isUnknown = (result: CaseResult): unknown =>
    result.tally?.uncounted ||
    result.tally?.unmetered ||
    (result.status !== 'error' && totalUsage([result]).n_llm_calls === 0);
  if (results.some(isUnknown)) return null;
  return sumUsage(results.flatMap(listSpendings)).cost_usd;
}

/** Covers the text, the options in any order, which is right, and the user's side of a conversation. */
export function hashQuestion(question: string, choices: string[], expected: string, user?: object): string {
  const right = choices.length === 0 ? expected : choices[expected.charCodeAt(0) - 'A'.charCodeAt(0)];
  return hashJson([question, choices.toSorted(), right, ...(user ? [user] : [])]).slice(0, 12);
}

/** One agent's turn: what it was told that it had not seen before, then its replies and tool results. */
export interface TurnTrace {
  role: string;
  seat: number;
  /** Counts this agent's turns from 0. */
  round: number;
  seed: number;
  messages: Message[];
  /** `turns`: it ran out of requests. `error`: the endpoint failed. */
  finish: Reply['finish'] | 'turns' | 'error';
}

/** `vote`: the commonest answer, ties to the earliest. `first`: the first text that holds an answer. */
export type Rule = 'vote' | 'first';

/** One line of `traces.jsonl`. */
export interface Trace {
  format_version: number;
  id: string;
  repeat: number;
  topology: string;
  turns: TurnTrace[];
  /** With `scored`, all that is needed to read the answer again under another extraction mode. */
  rule: Rule;
  scored: string[];
  /** A token cap, a turn cap or the context window stood in the way of an answer. */
  cut: boolean;
  /** How many of its replies were paid for as it ran, and how many were read back. A stored trace may lack it. */
  replies?: { paid: number; journal: number; cache: number };
  /** A user's agent answered, so `scored` holds what it returned. */
  agent?: true;
  /** What the agent threw when it could not parse the model's reply. */
  unreadable?: string;
  /** Only for a question with `followUps` or a `userGoal`. `entries` are in time order. */
  conversation?: { entries: ConversationEntry[]; user_goal?: string; ended_by?: Ending };
  /** The judge's side of the case. Each turn's role is its scorer's name. */
  judge_turns?: TurnTrace[];
  /** By scorer, for those that gave one. */
  explanations?: Record<string, string>;
  redacted?: true;
}

/** The model that was asked for, the one that its server named, and whether that reply came from the cache. */
export type Served = [asked: string, served: string, cached: boolean];

/** Facts about one case that only the summary reports. */
export interface Tally {
  /** Replies read back from this run's journal, and from the cache. */
  resumed: number;
  cached: number;
  withoutUsage: number;
  /** Replies that the token cap cut, whether or not they held an answer. */
  cutReplies: number;
  /** Scored replies that `lenient` extraction reads differently. */
  lenientDiffers: number;
  /** 1 when an agent answered without a model request that we saw. */
  unmetered?: number;
  /** Where an agent asked for the model that it was given: at the server that it was given, or only elsewhere. */
  askedOwnModel?: 'there' | 'elsewhere';
  /** Replies that the last attempt had paid for too, and where the first of their requests differs. */
  repaid?: { count: number; difference: string };
  /** An agent's requests that name a model, to an API whose tokens we cannot count. */
  uncounted?: number;
  /** Dollars for the replies that were not read back. Null when unknown. */
  paid?: number | null;
  served?: Served[];
  /** 2 where `seconds` has today's meaning. A row without it counts model time alone. */
  latencyVersion?: number;
  /** See `QuestionFacts`. */
  metaHash?: string;
  requests?: string[];
  /** Tool calls that the server could not parse. */
  malformedCalls?: number;
  adaptations: string[];
  /** `maxCost` ended it. */
  overBudget?: true;
  /** Set when the row's error ends the whole run. */
  fatal?: string;
}

/** A case's result, with the conversation that led to it. */
export interface Rollout {
  result: CaseResult;
  trace: Trace;
}

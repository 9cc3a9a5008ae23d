import { hashJson } from '../util/hash.ts';
import type { Message, Reply, Usage } from './chat.ts';
import type { Extraction, Shuffle } from './task.ts';

/** The version of predictions, traces and summaries. Raise it only together with a migration. */
export const RESULTS_VERSION = 1;

export const STATUSES = ['correct', 'wrong', 'unextracted', 'truncated', 'refused', 'error'] as const;
export type Status = (typeof STATUSES)[number];

/** What some topologies add to a prediction, under the Python reference's names. */
export interface Extras {
  votes?: Record<string, number>;
  per_agent?: { agent_id: number; seed: number; answer: string | null; raw: string }[];
  winner?: number | null;
  per_peer?: { peer: number; letter: string | null; raw_tail: string }[];
  by_stage?: Record<string, string>;
  n_messages?: number;
  communication_format?: string;
  communication_parse_rate?: number;
  communication_all_parse_ok?: boolean;
}

/** One line of `predictions.jsonl`. */
export interface Prediction extends Extras, Usage {
  id: string;
  question: string;
  choices: string[];
  correct_letter: string;
  predicted_letter: string | null;
  correct: boolean;
  raw: string;
  latency_s: number;
  n_llm_calls: number;
  n_tool_calls: number;
  error: string | null;
  repeat: number;
  domain: string;
  status: Status;
  format_version: number;
  /** The text fields were emptied. */
  redacted?: true;
  /** The run ended before every question was asked. */
  partial?: true;
}

/** Covers the text, the options in any order, and which is right. Undefined for a redacted row. */
export function hashQuestion({ question, choices, correct_letter }: Prediction): string | undefined {
  const right = choices[correct_letter.charCodeAt(0) - 'A'.charCodeAt(0)];
  return question ? hashJson([question, choices.toSorted(), right]).slice(0, 12) : undefined;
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
  redacted?: true;
}

/** Facts about one rollout that only the summary reports. */
export interface Tally {
  /** Replies read back from this run's journal, and from the cache. */
  resumed: number;
  cached: number;
  withoutUsage: number;
  /** Replies that the token cap cut, whether or not they held an answer. */
  cutReplies: number;
  /** Scored replies that `lenient` extraction reads differently. */
  lenientDiffers: number;
  adaptations: string[];
  /** Taken before `redact` removes the text. */
  questionHash?: string;
  /** Set when the row's error ends the whole run. */
  fatal?: string;
}

/** The whole team on one question, once. */
export interface Rollout {
  prediction: Prediction;
  trace: Trace;
  tally: Tally;
}

/** What shaped a run's requests and scores. It holds no key, URL, path or question text. */
export interface SetupRecord {
  task: string;
  data: string;
  model: string;
  api: string;
  temperature: number;
  top_p: number;
  max_tokens: number;
  seed: number;
  extra_body: Record<string, unknown> | null;
  tools: string;
  topology: string;
  team_size: number;
  rounds: number;
  communication: string;
  shuffle: Shuffle;
  shuffle_seed: number;
  repeats: number;
  extraction: Extraction;
  /** Absent means 1. */
  extractor_version?: number;
  /** A hash of each role's prompt, and of the output contract under `contract`. */
  prompts: Record<string, string>;
}

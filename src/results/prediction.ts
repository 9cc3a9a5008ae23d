import type { Extras, Status } from '../core/case-result.ts';
import type { Spending } from '../core/chat.ts';

/**
 * A row: one line of `predictions.jsonl`. A task's `fields` add to it.
 *
 * @example
 * const rows: Prediction[] = readFileSync(path, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
 */
export interface Prediction extends Spending, Extras {
  id: string;
  repeat: number;
  domain: string;
  question: string;
  /** With options: those in the order that they were asked, the right letter and the given one. */
  choices?: string[];
  correct_letter?: string;
  predicted_letter?: string | null;
  /** Without options: the expected answer and the given one, as text. */
  gold_answer?: string;
  predicted_answer?: string | null;
  correct: boolean;
  status: Status;
  /** From 0 to 1, by scorer. Null where it skipped the case. An error has none. */
  scores: Record<string, number | null>;
  /** With `passWhen: 'all'`, the scorers that a miss fell short on. */
  failed_scorers?: string[];
  /** The scored reply, without thinking. */
  raw: string;
  error: string | null;
  latency_s: number;
  n_tool_calls: number;
  judge_usage?: Spending;
  /** In a conversation: what the simulated user used, and what ended it. */
  user_usage?: Spending;
  ended_by?: 'script' | 'user' | 'cap';
  usage_by_role?: Record<string, Spending>;
  /** Its value for each key of the `by` option. */
  by?: Record<string, string>;
  question_hash?: string;
  /** The short values of its question's `meta`. Absent under `redact`. */
  question_meta?: Record<string, string | number | boolean>;
  /** What else a summary needs. */
  notes?: object;
  format_version: number;
  redacted?: true;
  partial?: true;
  rejected?: true;
}

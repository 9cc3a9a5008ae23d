import type { Status, TurnTrace } from '../core/case-result.ts';
import type { Random } from '../util/random.ts';

/** Each role's editable text. The output contract is added inside `rollout`. */
export type Prompts = Readonly<Record<string, string>>;

/** A family is a built-in topology with its variants, such as `sequential` with `sequential_crewai`. */
export const FAMILIES = ['single', 'independent', 'sequential', 'centralized', 'decentralized'] as const;
export type Family = (typeof FAMILIES)[number];
export const TEAM_FAMILIES = FAMILIES.filter((family) => family !== 'single');

/** A method stops with `no_proposals` after this many steps in a row whose replies held no prompt. */
export const MAX_EMPTY_PROPOSALS = 5;

export interface TeamShape {
  /** `custom` is a user's topology, and `agent` a user's agent, whose prompts stand for roles. */
  family: Family | 'custom' | 'agent';
  /** For each role, the roles that read its output. */
  feeds?: Record<string, string[]>;
  /** Nothing but the prompts tells the model in what form to reply. */
  withoutContract?: boolean;
  /** In the order that they run; a manager comes first. */
  roles: readonly string[];
  size: number;
  /** The task's name. Requests about GPQA keep the wording under which their replies are stored. */
  task: string;
}

/** A train or validation question, as the team is asked it. */
export interface Example {
  id: string;
  question: string;
  gold: string;
}

/** One rollout that the model answered. An outage never becomes one. */
export interface ScoredRollout {
  row: Example;
  status: Status;
  score: number;
  answer: string | null;
  /** With `passWhen: 'all'`, the scorers that it fell short on. */
  failed?: string[];
  /** What its scorers said, by name. */
  explanations?: Record<string, string>;
  /** The reply that was scored. */
  output: string;
  turns: TurnTrace[];
}

interface Asking {
  /** Names the request's seed: the same text under another step gets another reply. */
  step: string;
  temperature?: number;
}

/**
 * All that a method can do. It holds no test question, no contract and no model.
 *
 * A search resumes by running again over stored replies, so it must be repeatable: draw only from `random`,
 * and call `run`, `log` and `adopt` in an order that does not depend on which reply came first.
 */
export interface Search {
  team: TeamShape;
  seedPrompts: Prompts;
  train: readonly Example[];
  validation: readonly Example[];
  budget: number;
  remaining(): number;
  /** A stream of its own for each name. */
  random(name: string): Random;
  /**
   * Runs the team on all rows at once. Rivals run under one `step` share their seeds, and the same prompts on the
   * same row and step are charged once. A batch that does not fit the budget ends the search.
   */
  run(prompts: Prompts, rows: readonly Example[], step: string): Promise<ScoredRollout[]>;
  /** Asks the reflection model. The middle of a request that is too long is cut, so put evidence there. */
  reflect(request: string, asking: Asking): Promise<string>;
  /** Asks the reflection model for up to `count` prompts. It may give fewer, or none. */
  propose(request: string, asking: Asking & { count?: number }): Promise<string[]>;
  /** One tool-free request to the task model, outside the budget. */
  askTaskModel(request: string, asking: Asking & { system?: string; maxTokens: number }): Promise<string>;
  /** As `reflect`, for a judge's verdict. One that `read` cannot make out is undefined, and is counted. */
  askVerdict<T>(
    request: string,
    asking: Asking,
    read: (reply: string) => T | undefined,
  ): Promise<T | undefined>;
  /** The same, from the task model. */
  askRating<T>(
    request: string,
    asking: Asking & { maxTokens: number },
    read: (reply: string) => T | undefined,
  ): Promise<T | undefined>;
  /** Adds a candidate to the learning curve. */
  log(prompts: Prompts, score: number): void;
  /** As `log`, and makes it the incumbent: the last one adopted goes on to validation. */
  adopt(prompts: Prompts, score: number): void;
}

export interface Method {
  /** The topologies on which the reference's grid has this method. */
  grid: readonly Family[];
  /** What it needs and this team cannot give, if anything. It completes "It needs ...". */
  findLack?(team: TeamShape): string | undefined;
  /** False for a method that never asks the reflection model. */
  reflects: boolean;
  /** Resolves with the reason that it stopped. */
  optimize(search: Search): Promise<string>;
}

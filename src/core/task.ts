import { SetupError } from '../util/errors.ts';
import type { Loose } from '../util/loose.ts';
import type { Notify, Tool } from './chat.ts';
import type { Roster } from './roster.ts';
import type { Scorers } from './score.ts';
import type { Turn } from './topology.ts';

export const SPLITS = ['train', 'validation', 'test'] as const;
export const SHUFFLES = ['seedrandom', 'python', 'none'] as const;
export const EXTRACTIONS = ['standard', 'lenient', 'reference'] as const;

export type Split = (typeof SPLITS)[number];
export type Shuffle = (typeof SHUFFLES)[number];
export type Extraction = (typeof EXTRACTIONS)[number];

/** Raise a mode's version whenever it comes to read some reply differently. */
export const EXTRACTOR_VERSIONS: Record<Extraction, number> = { standard: 3, lenient: 3, reference: 1 };

export interface Question {
  id: string;
  domain: string;
  text: string;
  /** In the source's order; empty for a free-text task. */
  choices: string[];
  /** The letter of the right option in `choices`. Without choices, the expected answer as text, or empty. */
  answer: string;
  /** Without choices: the values as they were given, which `text` and `answer` hold as text or JSON. */
  given?: { input: unknown; expected: unknown };
  /** The user's side of a conversation: the `followUps` and `userGoal`. Absent for a question of one turn. */
  user?: { followUps: string[]; goal?: string };
  meta?: Record<string, unknown>;
  /** What tools may see of `meta`, where that is a file's columns, some of which may give the answer away. */
  openMeta?: Record<string, unknown>;
}

export interface Dataset {
  /** `gpqa_diamond`, `sample`, or a file's base name: never a path. */
  name: string;
  /** In the source's order. */
  questions: Question[];
  /** Rows left out because an option was missing, or duplicates disagreed on the answer. */
  skipped: number;
  /** The ids of each split, in split order. */
  splits: Record<Split, string[]>;
  /** Our id for each id that the Python reference gives differently. */
  aliases?: Map<string, string>;
  /** Whether the questions' authors ask that they stay off the web. */
  confidential: boolean;
}

export interface DataSource {
  /** The `data` option: a built-in set's name, a file or an `hf://` address. Undefined for the task's own data. */
  data: string | undefined;
  /** Relative paths start here. */
  root: string;
  shuffle: Shuffle;
  /** Whether a user's agent answers, which may be meant to find a question's passage for itself. */
  forAgent?: boolean;
  /** `token` is the variable's value; `tokenFile` is where a login would have left one. */
  hub: { endpoint: string; token: string | undefined; tokenFile: string; offline: boolean };
  cacheHome: string;
  notify: Notify;
}

/** All that makes a question the same question. Stored runs and jobs hold hashes of it. */
export function identifyQuestion({ id, domain, text, choices, answer, user }: Question): object {
  return { id, domain, text, choices, answer, ...(user && { user }) };
}

/** A question as one repeat asks it. */
export interface PosedQuestion {
  prompt: string;
  choices: string[];
  gold: string;
  /** In place of the task's own. */
  contract?: BuiltTask['contract'];
}

/** How a team came to its answer. */
export interface TeamWork {
  topology: string;
  /** Every agent's turns, in the order that they began. */
  turns: Turn[];
  /** In a vote, each different answer with its count, in order of first appearance. */
  votes: [answer: string, count: number][];
}

/** The run's options that a task may depend on. */
export interface TaskOptions {
  extraction: Extraction;
  wikipedia?: string;
}

declare const types: unique symbol;

/** Questions and their scorers. `defineTask` and `multipleChoice` make one, and only its name can be read. */
export declare class Task<Input = Loose, State = Loose, ScorerName extends string = string> {
  readonly name: string;
  /** For the compiler alone, which checks an eval's agent and options against these. */
  readonly [types]?: { input: Input; state: State; scorer: ScorerName };
  private readonly opaque: never;
  private constructor();
}

/** A task as the engine sees it. */
export interface BuiltTask extends Scorers {
  /** Also the folder in `prompts/<topology>/<name>/`. */
  name: string;
  version?: string;
  /** Facts for the set-up record and the summary. */
  about?: Record<string, string>;
  /** The data that it asks when the `data` option is not set, and whether it has a `sample`. */
  dataName: string;
  hasSample: boolean;
  /** Every question has options, and the only scorer compares two letters. */
  multipleChoice: boolean;
  /** The set-up record leaves out its tools and scorers, since its stored runs and jobs are found by a hash without them. */
  unrecorded?: true;
  /** Wrapped around a role's prompt, beyond the reach of any prompt file or optimizer. */
  contract: { opening: string; reminder: string };
  tools: Tool[];
  /** In place of `tools`. */
  toolsFor?(question: Question): Tool[];
  /** Set where each case has a state of its own. */
  state?: {
    setup(question: Question, context: { repeat: number; signal: AbortSignal }): unknown;
    teardown(state: unknown): unknown;
  };
  /** Its own roles, and the folder of their prompts, in place of the default ones. */
  team?(size: number): Roster;
  prompts?: string;
  load(source: DataSource): Promise<Dataset>;
  pose(question: Question, order: { shuffle: Shuffle; shuffleSeed: number; repeat: number }): PosedQuestion;
  /** Takes a reply as the model wrote it, thinking included. */
  extract(reply: string, mode: Extraction, optionCount?: number): string | null;
  /** To a question without options, the answer is the whole reply. */
  readsWholeReply: boolean;
  /** Whether two answers that differ as text are one in a vote. */
  same?(a: string, b: string): boolean | Promise<boolean>;
  /** Further fields for a case's row. */
  fields?(question: Question, work: TeamWork): Record<string, unknown>;
  /** The task as it is under a run's options. */
  configure?(options: TaskOptions): BuiltTask;
}

export function sealTask<Sealed extends Task = Task>(task: BuiltTask): Sealed {
  return task as unknown as Sealed;
}

export function openTask(task: Task): BuiltTask {
  const built = task as unknown as BuiltTask | undefined;
  if (typeof built?.load === 'function') return built;
  throw new SetupError('The first argument must be a task, such as gpqa() or what defineTask returns.');
}

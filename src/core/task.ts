import type { Notify, Tool } from './chat.ts';

export const SPLITS = ['train', 'validation', 'test'] as const;
export const SHUFFLES = ['seedrandom', 'python', 'none'] as const;
export const EXTRACTIONS = ['standard', 'lenient', 'reference'] as const;

export type Split = (typeof SPLITS)[number];
export type Shuffle = (typeof SHUFFLES)[number];
export type Extraction = (typeof EXTRACTIONS)[number];

/** Raise a mode's version whenever it comes to read some reply differently. */
export const EXTRACTOR_VERSIONS: Record<Extraction, number> = { standard: 2, lenient: 2, reference: 1 };

export interface Question {
  id: string;
  domain: string;
  text: string;
  /** In the source's order; empty for a free-text task. */
  choices: string[];
  /** For multiple choice, the letter of the right option in `choices`. */
  answer: string;
}

export interface Dataset {
  /** `gpqa_diamond`, `sample`, or a file's base name: never a path. */
  name: string;
  /** In the source's order. */
  questions: Question[];
  /** Rows left out because an option was missing. */
  skipped: number;
  /** The ids of each split, in split order. */
  splits: Record<Split, string[]>;
  /** Our id for each id that the Python reference gives differently. */
  aliases?: Map<string, string>;
  /** Whether the questions' authors ask that they stay off the web. */
  confidential: boolean;
}

export interface DataSource {
  /** A built-in set's name or a file's absolute path. */
  data: string;
  shuffle: Shuffle;
  /** `token` is the variable's value; `tokenFile` is where a login would have left one. */
  hub: { endpoint: string; token: string | undefined; tokenFile: string };
  cacheHome: string;
  notify: Notify;
}

/** A question as one repeat asks it. */
export interface PosedQuestion {
  prompt: string;
  choices: string[];
  gold: string;
}

/** Scores an extracted answer from 0 to 1. */
export type Scorer = (given: { output: string; expected: string }) => boolean | number;

/** Owns everything about questions and answers, so that no topology has to. */
export interface Task {
  /** Also the folder in `prompts/<topology>/<name>/`. */
  name: string;
  /** Wrapped around a role's prompt, beyond the reach of any prompt file or optimizer. */
  contract: { opening: string; reminder: string };
  tools: Tool[];
  load(source: DataSource): Promise<Dataset>;
  pose(question: Question, order: { shuffle: Shuffle; shuffleSeed: number; repeat: number }): PosedQuestion;
  /** Takes a reply as the model wrote it, thinking included. */
  extract(reply: string, mode: Extraction): string | null;
  /** The first decides whether a case is correct. Without any, the answer must equal the expected one. */
  scorers?: Record<string, Scorer>;
  /** The line that states an answer in the contract's form. */
  state(answer: string): string;
}

import type { Extraction, Shuffle } from './task.ts';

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
  /** The roles that another model plays. A hash follows the id of one that has its own sampling. */
  role_models?: Record<string, string>;
  /** Only where a question has a `userGoal`: the model that plays the user, and the `maxTurns` option. */
  simulated_user?: string;
  max_turns?: number;
  /** Set for a user's agent, whose name is in `topology`. */
  agent?: true;
  agent_version?: string;
  /** `gpqa()` has none of the rest. */
  task_version?: string;
  task_about?: Record<string, string>;
  /** A hash of each tool's description and schema. */
  task_tools?: Record<string, Record<string, string>>;
  /** In order, each with a hash of each of its settings. */
  scorers?: Record<string, Record<string, string>>;
  pass_score?: number;
  /** Absent where the first scorer decides alone. */
  pass_when?: 'all';
}

import type { Sampling } from './chat.ts';
import type { Communication } from './communication.ts';
import type { BuiltInTopology } from './reading.ts';
import type { BuiltTask, Extraction, Shuffle } from './task.ts';
import type { ToolMode } from './tool-protocols.ts';

/** The run's server, as the user's code sees it. */
export interface RunServer {
  baseURL: string;
  model: string;
  /** Whether it has a URL or a key, and which variables are missing, as a sentence. */
  reachable: boolean;
  unset?: string;
}

/** The task, prompts and settings under which a case runs. */
export interface CaseSettings {
  task: BuiltTask;
  /** An agent is described as one too: its name, and its prompts as roles. */
  topology: Omit<BuiltInTopology, 'run'>;
  /** Set for a user's agent. */
  agent?: { version: string | undefined };
  /** Whether it can answer several messages in turn, and how many the user may send. */
  converses: boolean;
  maxTurns: number;
  /** How many of its cases may be open at once, where that is limited. */
  maxCases?: number;
  /** Each role's editable prompt. The contract is added below, out of their reach. */
  prompts: Record<string, string>;
  /** Its seed is the run's: each request's own is derived from it. */
  sampling: Sampling;
  tools: ToolMode;
  /** How the roles that another model plays differ in those two. */
  byRole: Map<string, { sampling: Partial<Sampling>; tools: ToolMode }>;
  teamSize: number;
  rounds: number;
  communication: Communication;
  shuffle: Shuffle;
  shuffleSeed: number;
  extraction: Extraction;
  /** Seconds allowed to a tool, a scorer, or an agent between requests. */
  timeout: number;
  /** The keys in the environment, which are masked wherever we write. */
  secrets: string[];
  server: RunServer;
  /** The origins of all the servers that the options name, and the keys and logins for them. */
  origins: string[];
  modelKeys: string[];
  /** The name under which `maxCost` was set, if it limits this run. */
  costLimit?: string;
  /** The project's root. */
  root: string;
  /** Hosts whose failures are the agent's own business, or `*`. */
  mayFail: string[];
}

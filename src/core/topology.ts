import type { Rule } from './case-result.ts';
import type { Tool } from './chat.ts';

/** What an agent made of one `ask`. */
export interface Turn {
  role: string;
  seat: number;
  /** Its reply without thinking: the text to show to other agents. */
  text: string;
  /** Its reply as written: the text that is scored. */
  content: string;
  /** The answer read from the reply, if it holds one. */
  answer: string | null;
  /** A token cap, the request cap or the context window ended the turn. */
  cut: boolean;
  seed: number;
  requests: number;
  /** The tool calls that ran, with `args` null when they were not usable. */
  calls: { name: string; args: Record<string, string> | null; result: string }[];
}

export interface Agent {
  /** Adds to this agent's conversation, then lets it reply and use tools until it is done. */
  ask(message: string | { name: string; content: string }[]): Promise<Turn>;
}

export interface AgentOptions {
  /** Requests allowed in one turn. */
  maxRequests?: number;
  /** Said once when the requests run out, to get an answer from one more. */
  lastCall?: string;
  /** One request a turn: tools run, but the agent sees their results only when next asked. */
  stepwise?: boolean;
  /** Leaves a reply's tool calls unexecuted when it accepts the reply's text. */
  stopWhen?: (text: string) => boolean;
  /** Facts about the wiring, added to the system prompt. Prompt files and optimizers cannot change them. */
  note?: string;
  /** Offered beside the task's tools, and even when those are off. */
  tools?: Tool[];
  /** Withholds the task's tools. */
  withoutTaskTools?: boolean;
  /** Uses the text protocol for tools, even on a server that has tool calling. */
  textTools?: boolean;
  /** No system prompt and no tools: a plain question to the model, under a role that needs no prompt. */
  bare?: boolean;
}

/** Which turns decide the answer, and how. */
export interface Outcome {
  rule: Rule;
  turns: Turn[];
  /** The topology's own turn cap ended the discussion. */
  capped?: boolean;
}

export interface Team {
  /** The `teamSize` and `rounds` options. */
  size: number;
  rounds: number;
  /** Starts a fresh conversation. Agents in one role differ by seat, and each seat has its own seeds. */
  agent(role: string, seat?: number, options?: AgentOptions): Agent;
  /** A turn or an instruction, whole, in the run's communication format. */
  handOff(message: Turn | string): string;
  /** The commonest answer wins. Ties go to the earliest turn, and a turn with no answer abstains. */
  vote(turns: Turn[]): Outcome;
  /** The first of these turns that holds an answer decides. */
  decide(...turns: Turn[]): Outcome;
}

/** Owns the flow of messages. It never sees the gold answer. */
export interface Topology {
  name: string;
  /** Role names, whose prompts are files, or each role with its default prompt. */
  roles: string[] | Record<string, string>;
  /** The roles that get the output contract; all of them by default. */
  answering?: string[];
  /** For each role, the roles that read its output. MAPRO and MASPO need it where there are several roles. */
  feeds?: Record<string, string[]>;
  run(question: string, team: Team): Promise<Outcome>;
}

export function roleNames({ roles }: Pick<Topology, 'roles'>): string[] {
  return Array.isArray(roles) ? roles : Object.keys(roles);
}

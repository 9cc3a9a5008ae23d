import type { ChatMessage } from '../core/chat.ts';
import type { Loose } from '../util/loose.ts';

/** A loopback address of the run's server, for one case. */
export interface Address {
  /** Holds the case's token, so a client needs no key. `apiKey` is for one that insists. */
  baseURL: string;
  apiKey: string;
  /** `MODEL_ID`, and the base URL and key under the names that OpenAI's and Anthropic's clients read. */
  env: Record<string, string>;
}

/** What an agent is given for one case. */
export interface AgentContext<State = Loose, PromptName extends string = string> {
  /** Journals, caches, limits, retries, meters and traces each model request for this case, whichever server it asks. */
  fetch: typeof fetch;
  /**
   * Opens an address for another process. Its requests go through `fetch` to the run's server, until the case ends.
   *
   * @example
   * const { baseURL } = await context.serve();
   * const response = await fetch(SERVICE, { method: 'POST', body: JSON.stringify({ question, baseURL }) });
   */
  serve(): Promise<Address>;
  /** The run's server and model. `model` is empty when none is set. */
  baseURL: string;
  model: string;
  /** A stand-in. `fetch` puts the real key in its place, for `baseURL` only. */
  apiKey: string;
  /** The agent's prompts as this run has them. */
  prompts: Record<PromptName, string>;
  /** The task's output contract, for the agent to pass on to its model. Empty when the task has none. */
  instructions: string;
  /** The conversation so far. It ends with the user's message that is to be answered. */
  messages: ChatMessage[];
  /** What the task's `setup` gave for this case. */
  state: State;
  /** The question's id, and which of its repeats this is, from 0. */
  id: string;
  repeat: number;
  /** Aborts when the case is over, or can no longer be scored. */
  signal: AbortSignal;
}

/** Resolves to the reply: text, or plain JSON. With `choices`, `input` is the question with its lettered options. */
export type AgentFunction<Input = Loose, State = Loose, PromptName extends string = string> = (
  input: Input,
  context: AgentContext<State, PromptName>,
) => unknown;

/**
 * The code that answers each question, in place of a topology. Give it as an object to have its prompts optimized.
 *
 * @example
 * const agent: EvalAgent = {
 *   name: 'support',
 *   prompts: { system: 'You answer questions about our shop.' },
 *   run: (input, { fetch, prompts }) => answerCustomer(input, { fetch, system: prompts.system }),
 * };
 */
export type EvalAgent<Input = Loose, State = Loose, PromptName extends string = string> =
  | AgentFunction<Input, State>
  | {
      /** Names its results and its prompt folder. */
      name: string;
      /** Raise it when its code changes. A comparison then names the change. */
      version?: string | number;
      /** Each prompt's default text. The `prompts` option and the optimizers replace them. */
      prompts?: Record<PromptName, string>;
      run: AgentFunction<Input, State, NoInfer<PromptName>>;
    };

import { EndpointError } from '../util/errors.ts';
import type { Loose } from '../util/loose.ts';

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, so not always valid JSON. */
  arguments: string;
}

export interface AssistantMessage {
  role: 'assistant';
  content: string;
  tool_calls?: ToolCall[];
  /** The server's separate reasoning text: shown in traces, never scored. */
  reasoning?: string;
  /** Vendor fields that must return to the server as they came. Only the model that set them reads them. */
  echo?: Record<string, unknown>;
}

export type Message =
  | { role: 'system'; content: string }
  | { role: 'user'; content: string; name?: string }
  | { role: 'tool'; content: string; tool_call_id: string }
  | AssistantMessage;

/** What the user or the agent said in a conversation. */
export interface ChatMessage {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

/**
 * What a tool is given beside its arguments. Name the state's type here, and a task with another state refuses the tool.
 *
 * @example
 * const run = ({ order }: { order: string }, { state }: ToolContext<Shop>) => state.refund(order);
 */
export interface ToolContext<State = Loose> {
  /** What the task's `setup` gave for this case. */
  state: State;
  /** Aborts when the case is over, or can no longer be scored. */
  signal: AbortSignal;
}

/** What a model is told about a tool. `parameters` is a JSON Schema. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: {
    type: 'object';
    properties: Record<string, { type?: unknown; description?: string }>;
    required: string[];
  };
}

/** A tool that agents can call. `defineTool` makes one. */
export interface Tool<State = Loose> extends ToolSpec {
  /** Tells it from an object written by hand, whose `run` would get arguments that nothing has checked. */
  checksArguments: true;
  /**
   * Checks the arguments as the model wrote them, and runs on those that fit. A `fault` goes back to the model, and a
   * throw makes the case an `error` row.
   */
  run: (args: unknown, context: ToolContext<State>) => Promise<string | { fault: string }>;
}

export interface Sampling {
  temperature: number;
  topP: number;
  maxTokens: number;
  /** From 0 to 2^31 - 1, which every server accepts. */
  seed: number;
  extraBody?: Record<string, unknown>;
}

export interface ChatRequest extends Sampling {
  messages: Message[];
  tools?: ToolSpec[];
  stop?: string[];
  /** Never sent. It keeps the stored replies of two seats or repeats apart when all else is equal. */
  origin: { topology: string; question: string; repeat: number; role: string; seat: number };
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
}

/**
 * Dollars a million tokens. Cached input costs as much as any other, unless it has a price. Without `cacheWrite`, the
 * cost of a reply that wrote to the provider's cache is unknown.
 */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

/** What some requests cost. */
export interface Spending extends Usage {
  n_llm_calls: number;
  /** Parts of `completion_tokens` and of `prompt_tokens`. */
  reasoning_tokens: number;
  cached_tokens: number;
  /** Null when any request's is unknown, and when there was none. */
  cost_usd: number | null;
}

/** Null when any is unknown. Rounding keeps the order of a sum from showing in its last digits. */
export function sumCosts(costs: (number | null | undefined)[]): number | null {
  let total = 0;
  for (const cost of costs) {
    if (typeof cost !== 'number') return null;
    total += cost;
  }
  return Number(total.toFixed(12));
}

export function sumUsage(items: Partial<Spending>[]): Spending {
  const total = {
    prompt_tokens: 0,
    completion_tokens: 0,
    total_tokens: 0,
    n_llm_calls: 0,
    reasoning_tokens: 0,
    cached_tokens: 0,
    cost_usd: null as number | null,
  };
  const costs: (number | null | undefined)[] = [];
  for (const item of items) {
    total.prompt_tokens += item.prompt_tokens ?? 0;
    total.completion_tokens += item.completion_tokens ?? 0;
    total.total_tokens += item.total_tokens ?? 0;
    total.n_llm_calls += item.n_llm_calls ?? 0;
    total.reasoning_tokens += item.reasoning_tokens ?? 0;
    total.cached_tokens += item.cached_tokens ?? 0;
    if (item.n_llm_calls) costs.push(item.cost_usd);
  }
  if (costs.length > 0) total.cost_usd = sumCosts(costs);
  return total;
}

export function toSpending({ usage, bill = {}, metered }: Reply): Spending {
  return sumUsage([{ ...bill, ...usage, cost_usd: metered?.cost ?? null, n_llm_calls: 1 }]);
}

/** Far above any context window. A larger count would overflow the run's totals. */
const MAX_TOKEN_COUNT = 1e9;

/** Null unless every count is believable. */
export function toUsage(prompt: unknown, completion: unknown, total: unknown): Usage | null {
  const isCount = (value: unknown): value is number =>
    typeof value === 'number' && value >= 0 && value <= MAX_TOKEN_COUNT;
  if (!isCount(prompt) || !isCount(completion)) return null;
  const total_tokens = isCount(total) ? total : prompt + completion;
  // Gemini and xAI bill for reasoning that only their total shows.
  const completion_tokens = Math.max(completion, total_tokens - prompt);
  return { prompt_tokens: prompt, completion_tokens, total_tokens };
}

/** What it takes to price one reply. Each field is absent unless the server gave it. */
export interface Bill {
  /** The model that the server says it ran. */
  model?: string;
  /** A part of `completion_tokens`. */
  reasoning_tokens?: number;
  /** Parts of `prompt_tokens`, read from the provider's prompt cache and written to it. */
  cached_tokens?: number;
  cache_write_tokens?: number;
  service_tier?: string;
  /** What else it is billed for, such as `web_searches`, by the price table's units. */
  fees?: Record<string, number>;
  /** The provider's own figure. */
  cost_usd?: number;
}

/** Plain JSON, since journals and caches store it. */
export interface Reply {
  message: AssistantMessage;
  /**
   * `length`: the token cap cut it. `context`: the conversation no longer fits. `refused`: the provider's content
   * filter stopped it. After the last two the message is empty.
   */
  finish: 'stop' | 'length' | 'context' | 'refused';
  /** The model itself marked its text as a refusal. */
  declined?: true;
  /** The model wrote a tool call that the server could not parse, and so did not pass on. */
  malformedCall?: true;
  /** Why it can be neither scored nor stored, although it was billed. */
  fault?: string;
  /** The token cap that was sent, where it is not the request's. Null: none was, so the server's default applied. */
  capSent?: number | null;
  usage: Usage | null;
  /** How long the successful attempt took, without time spent queued or waiting to retry. */
  seconds: number;
  /** What the server said beyond the three counts. A stored reply may lack it. */
  bill?: Bill;
  /** One short sentence for each default of ours that the server had refused, and each hint about this reply. */
  adaptations?: string[];
  /** For an agent's request: the server's answer, which the agent reads for itself. */
  response?: { status: number; type: string; body: string };
  /** Set when the reply was read back rather than paid for. */
  source?: 'journal' | 'cache';
  /** The model that was asked, and what the reply costs at today's prices. Never stored. */
  metered?: { model: string; cost: number | null };
}

/** A reply that was paid for and cannot be used. */
export class UnusableReplyError extends EndpointError {
  readonly reply: Reply;

  constructor(reply: Reply) {
    super(reply.fault ?? '');
    this.reply = reply;
  }
}

/** What an agent is given as its key. The real one takes its place, on the way to the run's own server only. */
export const STAND_IN_KEY = 'vitest-proctor-stand-in-key';

export type ApiName =
  'chat' | 'responses' | 'messages' | 'gemini' | 'gateway' | 'ollama' | 'converse' | 'embeddings';

/** A successful response that came by another way than the endpoint. */
export interface Received {
  type: string;
  text: string;
  seconds: number;
}

/** A request that an agent wrote for a model. */
export interface RelayRequest {
  api: ApiName;
  /** Undefined where only the reply names it, as with a stored prompt. */
  model: string | undefined;
  /** The origin of the agent's own provider. Undefined for the run's server. */
  server: string | undefined;
  /** What follows that origin or the run's base URL, with the query. */
  path: string;
  headers: Record<string, string>;
  body: string;
  json: Record<string, unknown>;
  /** The conversation in `json`. */
  messages: Message[];
  /** Its reply is stored under this. */
  key: string;
  /** Its server may be the thing under test, so it is asked every time. */
  unstored?: boolean;
  /** The key of each such request of the case in a journal's `value` entries, and which of them this one is. */
  former?: { keyOf(occurrence: number): string; occurrence: number };
  /** The server's answer, where the request had to be sent to learn that it is for a model. */
  received?: Received;
}

/** What the journal keeps of a request: the case that made it, and checksums of its new text. */
export interface Label {
  case: string;
  pieces: string;
}

export interface StoreHints {
  label?: Label;
  /** Ask the model although a reply is stored, and store the new one in its place. */
  renew?: boolean;
}

export interface Model {
  /** Rejects with an `EndpointError`, or with the signal's reason. */
  chat(request: ChatRequest, signal: AbortSignal, hints?: StoreHints): Promise<Reply>;
  /** The same for an agent's request. The reply has a `response`. */
  relay(request: RelayRequest, signal: AbortSignal, hints?: StoreHints): Promise<Reply>;
  /** Where an agent's other request to the run's server goes, and its headers with the real key. */
  authorize?(path: string, headers: Record<string, string>): { url: URL; headers: Record<string, string> };
  /** Whether `relay` would answer without sending anything. */
  isStored?(request: RelayRequest): Promise<boolean>;
  /** Tells it that a request which it cannot count has gone to a model at this host. */
  noteUncounted?(host: string): void;
  /** Those of the replies that the last attempt at a case left in its journal. */
  listLabels?(name: string): Label[];
}

/** A model that has a limited number of request slots, and something to release. */
export interface Endpoint extends Model {
  /** Resolves when every request queued so far has started and a slot is free. */
  vacancy(): Promise<void>;
  close(): Promise<void>;
}

/** Tells the user something on one line, while a run goes on. */
export type Notify = (message: string) => void;

/** How a run talks to the user while it works. */
export interface StatusLine {
  notify: Notify;
  /** Replaces the one line of progress. An empty text clears it. */
  progress(text: string): void;
}

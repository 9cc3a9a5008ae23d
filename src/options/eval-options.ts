import type { EvalAgent } from '../agents/types.ts';
import type { Price } from '../core/chat.ts';
import type { Topology } from '../core/topology.ts';
import type { Loose } from '../util/loose.ts';

/** From 0 to 1, or a percentage such as `'55%'`. */
type Rate = number | `${number}%`;

/**
 * One entry of `models`. What it sets wins over the run's options and variables.
 *
 * @example
 * { model: 'llama-3.3-70b', baseUrl: 'https://llm.example/v1', apiKeyEnv: 'LLM_KEY', price: { input: 0.6, output: 0.8 } }
 */
export interface NamedModel
  extends Pick<
    EvalOptions,
    | 'baseUrl'
    | 'temperature'
    | 'topP'
    | 'maxTokens'
    | 'seed'
    | 'extraBody'
    | 'api'
    | 'stream'
    | 'tools'
    | 'concurrency'
  > {
  /** The id that its server knows. Default: the entry's name. */
  model?: string;
  /** The variable that holds its key. A model with its own `baseUrl` is sent no other key. */
  apiKeyEnv?: string;
  /** Dollars a million tokens. */
  price?: Price;
}

/** Options as a user writes them. Each is also a variable: `minAccuracy` is `EVAL_MIN_ACCURACY`, which wins. */
export interface EvalOptions<
  Input = Loose,
  State = Loose,
  ScorerName extends string = string,
  PromptName extends string = string,
> {
  /** A model id, a name from `models`, or a list of them; `local` is the embedded model. */
  model?: string | string[];
  /** Named models, each with its own server, key, price and sampling. */
  models?: Record<string, NamedModel>;
  /** A model for a role, as in `{ judge: 'big' }`. */
  roleModels?: Record<string, string>;
  /** One URL, or several replicas separated by commas; OpenAI's if unset. */
  baseUrl?: string | string[];
  /** Sampling temperature. Default: `0.2`. */
  temperature?: number;
  /** Nucleus sampling. Default: `0.9`. */
  topP?: number;
  /** Token cap for one reply. Default: `32768`. */
  maxTokens?: number;
  /** The run's seed, from which each request's own is derived. Default: `0`. */
  seed?: number;
  /** Vendor fields to add to each request. */
  extraBody?: Record<string, unknown>;
  /** Which HTTP API to call. Default: `chat`. */
  api?: 'chat' | 'responses';
  /** `auto` (stream replies, unless the server refuses), `on` or `off`. Default: `auto`. */
  stream?: 'auto' | 'on' | 'off';
  /** `native`, `text` (for servers without tool calling) or `off`. Default: `native`. */
  tools?: 'native' | 'text' | 'off';
  /** Model requests in flight at each server, over the whole run. Default: `16`. */
  concurrency?: number;
  /** Seconds allowed for one request, tool call or scorer, and for an agent between requests; time spent queued never counts. Default: `1800`. */
  timeout?: number;
  /** Hosts whose outages are the agent's own business, and so make no error; `*` is any but a model's. */
  mayFail?: string | string[];
  /** Start no request once this command has spent that much, in dollars. */
  maxCost?: number;
  /** Check the set-up, print the cases and what they should cost, and ask nothing. */
  dryRun?: boolean;
  /** In place of the task's own questions: a file, an `hf://` address or `sample`; for GPQA also `gpqa_main` or `gpqa_extended`. */
  data?: string;
  /** Which split of the data to ask. Default: `all`. */
  split?: 'all' | 'train' | 'validation' | 'test';
  /** Ask only these questions; cancels `limit` and `sampleSize`. */
  only?: string | string[];
  /** Ask a sample of this many questions, drawn across domains from `seed`. */
  sampleSize?: number;
  /** Skip this many questions, after `only` and `sampleSize`. Default: `0`. */
  offset?: number;
  /** Ask at most this many questions, after `offset`. */
  limit?: number;
  /** Seed of the option order. Default: `0`. */
  shuffleSeed?: number;
  /** `seedrandom`, `python` (the Python reference's order) or `none` (the file's own). Default: `seedrandom`. */
  shuffle?: 'seedrandom' | 'python' | 'none';
  /** Times to ask each question, each with its own option order and seeds. Default: `1`. */
  repeats?: number;
  /** A key such as `decentralized`, a list of them, `all`, or a topology of your own. Default: `single`. */
  topology?: string | Topology | (string | Topology)[];
  /** Your own agent, in place of a topology: a function of the question, or `{ name, prompts, run }`. */
  agent?: EvalAgent<Input, State, PromptName>;
  /** Agents in a team: 2, 4, 8 or 10. Default: `4`. */
  teamSize?: 2 | 4 | 8 | 10;
  /** Any number of replicas, in place of `teamSize`. */
  independentAgents?: number;
  /** Any number of debaters, in place of `teamSize`. */
  decentralizedAgents?: number;
  /** The most messages that the user sends in a conversation. Default: `10`. */
  maxTurns?: number;
  /** Debate rounds, the first included. Default: `2`. */
  rounds?: number;
  /** The format in which agents report to each other. Default: `freeform`. */
  communication?: 'freeform' | 'semi_structured' | 'structured_soft';
  /** A folder of `<topology>/<task>/<role>.txt`; a role that it lacks keeps its default. */
  prompts?: string;
  /** How a built-in task's answer is read from a reply. Default: `standard`. */
  extraction?: 'standard' | 'lenient' | 'reference';
  /** What HotpotQA's tools read: `dataset` (its own paragraphs), `live`, or the URL of a MediaWiki API. */
  wikipedia?: string;
  /** The run's folder, in place of a new one under `results/`. */
  outDir?: string;
  /** The predictions file. */
  out?: string;
  /** Keys of the questions' `meta` to break accuracy down by. */
  by?: string | string[];
  /** Start over, rather than resume an unfinished run. */
  fresh?: boolean;
  /** Reopen the last such run although it has a verdict, and ask only what it lacks. */
  resume?: boolean;
  /** Leave question, option, answer and reply text out of results, blobs and reports. */
  redact?: boolean;
  /** Show no progress. */
  quiet?: boolean;
  /** A folder of model replies, shared between runs. */
  cache?: string;
  /** `record`, or `replay`, which never calls the model. Default: `record`. */
  cacheMode?: 'record' | 'replay';
  /** Fail below this accuracy: 0 to 1, or `55%`. */
  minAccuracy?: Rate;
  /** Fail when a smaller share of questions is right in every repeat. */
  minPassAll?: Rate;
  /** Fail when a smaller share of replies holds an answer. */
  minExtractionRate?: Rate;
  /** Fail when the mean of a scorer is lower, as in `{ f1: 0.6 }`. */
  minScore?: string extends ScorerName ? Record<string, Rate> : { [Name in ScorerName]?: Rate };
  /** Fail when fewer questions are selected. */
  minQuestions?: number;
  /** Fail when a case with one of these ids or domains is not right. */
  mustPass?: string | string[];
  /** Fail on a significant regression from this baseline, summary, predictions file or run folder; `{eval}` stands for the name of the eval. */
  baseline?: string;
  /** Also fail when accuracy drops by more than this from the baseline. */
  maxDrop?: Rate;
  /** The further scorers that the baseline gates, in place of all; `[]` is none. */
  gateScorers?: string | string[];
  /** Fail when an answer costs more than the baseline's by this share, such as `25%`. */
  maxCostIncrease?: number | `${number}%`;
  /** The same for the median `latency_s`. */
  maxLatencyIncrease?: number | `${number}%`;
  /** A git ref, such as the base of a pull request: show how the baseline has changed since. */
  baseRef?: string;
  /** Stop once the verdict is settled. */
  earlyStop?: boolean;
}

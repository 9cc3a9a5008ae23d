import { z } from 'zod';
import { COMMUNICATIONS } from '../core/communication.ts';
import { EXTRACTIONS, SHUFFLES, SPLITS } from '../core/task.ts';
import { TOOL_MODES } from '../core/tool-protocols.ts';
import { TOPOLOGY_KEYS } from '../topologies/index.ts';
import { TEAM_SIZES } from '../topologies/roles.ts';
import type { EvalOptions } from './eval-options.ts';
import {
  agent,
  anySeed,
  dollars,
  hosts,
  ids,
  jsonObject,
  keys,
  modelList,
  names,
  number,
  oneOf,
  rate,
  rates,
  roleModels,
  share,
  text,
  toggle,
  topologies,
  urls,
  whole,
  wikipedia,
} from './value-types.ts';

interface About {
  help: string;
  /** Its value's name in `--help`. A toggle has none. */
  value?: string;
  /** Other variables that set it, the strongest first. */
  also?: string[];
}

const registry = z.registry<About>();

function option<T extends z.ZodType>(
  schema: T,
  value: string | undefined,
  help: string,
  ...also: string[]
): T {
  registry.add(schema, { help, value, also });
  return schema;
}

const PRICE = 'dollars a million tokens, as { input, output, cachedInput?, cacheWrite? }';

const price = z.strictObject(
  { input: dollars, output: dollars, cachedInput: dollars.optional(), cacheWrite: dollars.optional() },
  { error: PRICE },
);

/** The options that a named model may set for itself. */
const MODEL_OPTIONS = {
  baseUrl: urls,
  temperature: number(0, 2),
  topP: number(0, 1),
  maxTokens: whole(1, 10_000_000),
  seed: anySeed,
  extraBody: jsonObject,
  api: oneOf(['chat', 'responses']),
  stream: oneOf(['auto', 'on', 'off']),
  tools: oneOf(TOOL_MODES),
  concurrency: whole(1, 512),
};

// The message never quotes a value, since people paste the key itself here.
const apiKeyEnv = z.string({ error: 'the name of a variable, in capitals' }).regex(/^[A-Z_][A-Z\d_]*$/);
const namedFields = { model: text, apiKeyEnv, price, ...MODEL_OPTIONS };

const models = z.record(
  z.string(),
  z
    .strictObject(namedFields, { error: `an object with any of ${Object.keys(namedFields).join(', ')}` })
    .partial(),
  { error: 'a JSON object of named models, such as {"big": {"model": "gpt-5"}}' },
);

// biome-ignore format: one option a line reads as the table that it is
/** Declares each option once. Its variable, its flag, `--help` and docs/reference/options.md all follow from here. */
const optionsSchema = z.object({
  model: option(modelList.optional(), 'ids', 'A model id, a name from `models`, or a comma list of them; `local` is the embedded model', 'MODEL_ID'),
  models: option(models.optional(), 'json', 'Named models, each with its own server, key, price and sampling'),
  roleModels: option(roleModels.optional(), 'json', 'A model for a role, as in `{"judge": "big"}`'),
  baseUrl: option(MODEL_OPTIONS.baseUrl.optional(), 'urls', "One URL, or several replicas separated by commas; OpenAI's if unset", 'VLLM_BASE_URL', 'OPENAI_BASE_URL'),
  temperature: option(MODEL_OPTIONS.temperature.default(0.2), 'n', 'Sampling temperature', 'TASK_MODEL_TEMPERATURE'),
  topP: option(MODEL_OPTIONS.topP.default(0.9), 'n', 'Nucleus sampling', 'TASK_MODEL_TOP_P'),
  maxTokens: option(MODEL_OPTIONS.maxTokens.default(32768), 'n', 'Token cap for one reply', 'TASK_MODEL_MAX_TOKENS'),
  seed: option(anySeed.default(0), 'n', "The run's seed, from which each request's own is derived", 'REQUEST_SEED'),
  extraBody: option(jsonObject.optional(), 'json', 'Vendor fields to add to each request'),
  api: option(MODEL_OPTIONS.api.default('chat'), 'name', '`chat` or `responses`'),
  stream: option(MODEL_OPTIONS.stream.default('auto'), 'mode', '`auto` (stream replies, unless the server refuses), `on` or `off`'),
  tools: option(MODEL_OPTIONS.tools.default('native'), 'mode', '`native`, `text` (for servers without tool calling) or `off`'),
  concurrency: option(MODEL_OPTIONS.concurrency.default(16), 'n', 'Model requests in flight at each server, over the whole run'),
  timeout: option(number(0.01, 86_400).default(1800), 'seconds', 'Time allowed for one request, tool call or scorer, and for an agent between requests; time spent queued never counts'),
  mayFail: option(hosts.optional(), 'hosts...', "Hosts whose outages are the agent's own business, and so make no error; `*` is any but a model's"),
  maxCost: option(dollars.optional(), 'dollars', 'Start no request once this command has spent that much'),
  dryRun: option(toggle.default(false), undefined, 'Check the set-up, print the cases and what they should cost, and ask nothing'),

  data: option(text.optional(), 'source', "In place of the task's own questions: a file, an `hf://` address or `sample`; for GPQA also `gpqa_main` or `gpqa_extended`"),
  split: option(oneOf(['all', ...SPLITS]).default('all'), 'name', '`all`, `train`, `validation` or `test`'),
  only: option(ids.optional(), 'ids...', 'Ask only these questions; cancels `limit` and `sampleSize`'),
  sampleSize: option(whole(1).optional(), 'n', 'Ask a sample of this many questions, drawn across domains from `seed`'),
  offset: option(whole(0).default(0), 'n', 'Skip this many questions, after `only` and `sampleSize`'),
  limit: option(whole(0).optional(), 'n', 'Ask at most this many questions, after `offset`'),
  shuffleSeed: option(anySeed.default(0), 'n', 'Seed of the option order'),
  shuffle: option(oneOf(SHUFFLES).default('seedrandom'), 'kind', "`seedrandom`, `python` (the Python reference's order) or `none` (the file's own)"),
  repeats: option(whole(1, 100).default(1), 'n', 'Times to ask each question, each with its own option order and seeds'),

  topology: option(topologies(TOPOLOGY_KEYS).default(['single']), 'keys', `${TOPOLOGY_KEYS.map((key) => `\`${key}\``).join(', ')}; a comma list; or \`all\``),
  agent: option(agent.optional(), 'code', 'Your own agent, in place of a topology; in code only'),
  teamSize: option(oneOf(TEAM_SIZES).default(4), 'n', 'Agents in a team: 2, 4, 8 or 10'),
  independentAgents: option(whole(1, 100).optional(), 'n', 'Any number of replicas, in place of `teamSize`', 'INDEPENDENT_N_AGENTS'),
  decentralizedAgents: option(whole(2, 100).optional(), 'n', 'Any number of debaters, in place of `teamSize`', 'DECENTRALIZED_N_AGENTS'),
  maxTurns: option(whole(1, 1000).default(10), 'n', 'The most messages that the user sends in a conversation'),
  rounds: option(whole(1, 100).default(2), 'n', 'Debate rounds, the first included', 'DECENTRALIZED_N_ROUNDS'),
  communication: option(oneOf(COMMUNICATIONS).default('freeform'), 'format', '`freeform`, `semi_structured` or `structured_soft`'),
  prompts: option(text.optional(), 'folder', 'A folder of `<topology>/<task>/<role>.txt`; a role that it lacks keeps its default'),
  extraction: option(oneOf(EXTRACTIONS).default('standard'), 'mode', '`standard`, `lenient` or `reference`'),
  wikipedia: option(wikipedia.optional(), 'source', "What HotpotQA's tools read: `dataset`, `live`, or the URL of a MediaWiki API"),

  outDir: option(text.optional(), 'folder', "The run's folder, in place of a new one under `results/`"),
  out: option(text.optional(), 'file', 'The predictions file'),
  by: option(keys.optional(), 'keys...', "Keys of the questions' `meta` to break accuracy down by"),
  fresh: option(toggle.default(false), undefined, 'Start over, rather than resume an unfinished run'),
  resume: option(toggle.default(false), undefined, 'Reopen the last such run although it has a verdict, and ask only what it lacks'),
  redact: option(toggle.default(false), undefined, 'Leave question, option, answer and reply text out of results, blobs and reports'),
  quiet: option(toggle.default(false), undefined, 'Show no progress; `LOG_LEVEL=WARNING` or `ERROR` does the same'),
  cache: option(text.optional(), 'folder', 'A folder of model replies, shared between runs'),
  cacheMode: option(oneOf(['record', 'replay']).default('record'), 'mode', '`record`, or `replay`, which never calls the model'),

  minAccuracy: option(rate.optional(), 'rate', 'Fail below this accuracy: 0 to 1, or `55%`'),
  minPassAll: option(rate.optional(), 'rate', 'Fail when a smaller share of questions is right in every repeat'),
  minExtractionRate: option(rate.optional(), 'rate', 'Fail when a smaller share of replies holds an answer'),
  minScore: option(rates.optional(), 'json', 'Fail when the mean of a scorer is lower, as in `{"f1": 0.6}`'),
  minQuestions: option(whole(0).optional(), 'n', 'Fail when fewer questions are selected'),
  mustPass: option(ids.optional(), 'names...', 'Fail when a case with one of these ids or domains is not right'),
  baseline: option(text.optional(), 'path', 'Fail on a significant regression from this baseline, summary, predictions file or run folder; `{eval}` stands for the name of the eval'),
  maxDrop: option(rate.optional(), 'rate', 'Also fail when accuracy drops by more than this from the baseline'),
  gateScorers: option(names.optional(), 'names', 'The further scorers that the baseline gates, in place of all; `[]` is none'),
  maxCostIncrease: option(share.optional(), 'share', "Fail when an answer costs more than the baseline's by this share, such as `25%`"),
  maxLatencyIncrease: option(share.optional(), 'share', 'The same for the median `latency_s`'),
  baseRef: option(text.optional(), 'ref', 'A git ref, such as the base of a pull request: show how the baseline has changed since'),
  earlyStop: option(toggle.default(false), undefined, 'Stop once the verdict is settled'),
} satisfies { [Name in keyof Required<EvalOptions>]: z.ZodType<unknown, EvalOptions[Name]> });

/** Options after checking, with their defaults. */
export type Options = z.output<typeof optionsSchema>;
export type OptionName = keyof Options;

export interface OptionEntry extends About {
  name: OptionName;
  /** An option whose value is code has no flag and no variable. */
  flag: string;
  /** The strongest first. */
  variables: string[];
  schema: z.ZodType;
}

export const DEFAULTS: Options = optionsSchema.parse({});

export const OPTIONS: OptionEntry[] = Object.entries(optionsSchema.shape).map(([name, schema]) => {
  const about = registry.get(schema) as About;
  const isCode = about.value === 'code';
  const words = name.split(/(?=[A-Z])/);
  return {
    ...about,
    name: name as OptionName,
    flag: isCode ? '' : `--${words.join('-').toLowerCase()}`,
    variables: isCode ? [] : [`EVAL_${words.join('_').toUpperCase()}`, ...(about.also ?? [])],
    schema,
  };
});

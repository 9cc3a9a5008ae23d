import { existsSync } from 'node:fs';
import type { CaseSettings, RunServer } from '../core/case-settings.ts';
import type { Notify } from '../core/chat.ts';
import { LOCAL_MODEL } from '../models/local/model.ts';
import type { Ledger } from '../models/metering.ts';
import type { Settings } from '../options/resolve.ts';
import type { Options } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';
import { formatList } from '../util/text.ts';
import { applyNamedModel, type NamedSettings } from './named-models.ts';

export const LOCAL = 'local';
/** No such host exists. An agent's requests to it are answered in this process. */
const LOCAL_URL = 'http://embedded.invalid/v1';
export const OPENAI_URL = 'https://api.openai.com/v1';
const AGENTS_OWN = "(the agent's own)";

/** The names under which the Python reference is given its vLLM servers. The last two are `proctor optimize`'s. */
const VLLM_SOURCES = ['VLLM_BASE_URL', 'TASK_ENDPOINTS', '--task-endpoints'];

/** What the Python reference assumes of a vLLM server. */
const VLLM_MODEL = 'Qwen/Qwen3.5-9B';
const VLLM_DEFAULTS: Partial<Options> = {
  extraBody: { repetition_penalty: 1.05, chat_template_kwargs: { enable_thinking: false } },
};

/** The embedded model is too small to use tools, and mostly opens with `B) ...` whatever the contract says. */
const LOCAL_DEFAULTS: Partial<Options> = {
  tools: 'off',
  extraction: 'lenient',
  maxTokens: LOCAL_MODEL.maxTokens,
};

/** Settings whose model is decided, with the defaults that go with it. */
export interface ModelSettings extends NamedSettings {
  /** What the user called it: its name in `models`, or else its id. */
  name: string;
  /** The settings that it was chosen from. */
  base: Settings;
  /** The roles that another model plays. */
  roles: Map<string, ModelSettings>;
  /** The id that results record. For `local`, the embedded model's own name. */
  modelName: string;
  /** Nothing was configured, so the embedded model stands in. */
  fallback: boolean;
}

function withDefaults({ options, setBy }: Settings, defaults: Partial<Options>): Options {
  return { ...options, ...Object.fromEntries(Object.entries(defaults).filter(([name]) => !(name in setBy))) };
}

function decideModel(
  settings: NamedSettings,
  notify: Notify,
): Omit<ModelSettings, 'name' | 'base' | 'roles'> {
  const { setBy, variables } = settings;
  const onVllm = VLLM_SOURCES.includes(setBy.baseUrl ?? '') && settings.modelId !== LOCAL;
  if (onVllm && variables.OPENAI_BASE_URL)
    notify(`Both ${setBy.baseUrl} and OPENAI_BASE_URL are set: using ${setBy.baseUrl}.`);
  const options = onVllm ? withDefaults(settings, VLLM_DEFAULTS) : settings.options;
  const model = settings.modelId ?? (onVllm ? VLLM_MODEL : undefined);
  const { baseUrl, cache, cacheMode } = options;
  const reachable = Boolean(baseUrl ?? variables.OPENAI_API_KEY);

  if (cacheMode === 'replay' && !(cache && existsSync(cache))) {
    throw new SetupError(
      `cacheMode is replay, but ${cache ? `there is no cache at ${cache}` : 'no cache folder is set (EVAL_CACHE)'}.`,
    );
  }
  // An agent may bring its own provider and key.
  if (options.agent && model !== LOCAL)
    return { ...settings, options, modelId: model, modelName: model ?? AGENTS_OWN, fallback: false };
  const named = Object.keys(options.models ?? {});
  if (!model && (named.length > 0 || options.roleModels)) {
    const example = named.length > 0 ? `, such as ${formatList(named, 3)}` : '';
    throw new SetupError(
      `${setBy.models ?? setBy.roleModels} is set, but no model is chosen. Set model to one or several${example}.`,
    );
  }
  if (!model && reachable) {
    const found = setBy.baseUrl ?? 'OPENAI_API_KEY';
    throw new SetupError(
      `${found} is set, but no model is. Set MODEL_ID to a model's id, or to local for the embedded one.`,
    );
  }
  if (model && model !== LOCAL) {
    if (reachable || cacheMode === 'replay')
      return { ...settings, options, modelId: model, modelName: model, fallback: false };
    throw new SetupError(
      `${setBy.model} is set, but no endpoint is. Set OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL for another server.`,
    );
  }
  if (setBy.tools && options.tools === 'native') {
    throw new SetupError(`The embedded model has no tool calling. Set ${setBy.tools} to text or off.`);
  }
  const local = withDefaults(settings, LOCAL_DEFAULTS);
  return { ...settings, options: local, modelId: LOCAL, modelName: LOCAL_MODEL.name, fallback: !model };
}

/** One for each model that the `model` option lists. */
export function chooseModels(base: Settings, notify: Notify): [ModelSettings, ...ModelSettings[]] {
  const { options, setBy, overrides = [] } = base;
  for (const override of overrides) notify(override);

  function choose(name: string | undefined, from: Settings, roles: ModelSettings['roles']): ModelSettings {
    const decided = decideModel(applyNamedModel(from, name), notify);
    return { ...decided, name: name ?? decided.modelName, base, roles };
  }

  const forRoles = {
    ...base,
    options: { ...options, agent: undefined },
    setBy: { ...setBy, model: setBy.roleModels },
  };
  const roles = Object.entries(options.roleModels ?? {}).map(
    ([role, name]) => [role, choose(name, forRoles, new Map())] as const,
  );
  const names = [...new Set(options.model ?? [undefined])];
  // Models that are compared have their answers read alike, although the embedded one has a default of its own.
  const from = names.length > 1 ? { ...base, setBy: { extraction: 'extraction', ...setBy } } : base;
  return names.map((name) => choose(name, from, new Map(roles))) as [ModelSettings];
}

/** For a command that takes one model. */
export function chooseModel(settings: Settings, notify: Notify): ModelSettings {
  const [model, ...more] = chooseModels(settings, notify);
  if (more.length === 0) return model;
  throw new SetupError(
    `${settings.setBy.model} names several models, and this command takes one.`,
    'INVALID_OPTION',
  );
}

/** These models and those of their roles, each once. */
export function listModels(models: ModelSettings[]): ModelSettings[] {
  const all = [...models, ...models.flatMap(({ roles }) => [...roles.values()])];
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index);
}

/** The first replica, without the credentials that its URL may hold. */
export function toBaseUrl([first = OPENAI_URL]: string[] = []): string {
  const { origin, pathname } = new URL(first);
  return origin + pathname.replace(/\/+$/, '');
}

/** What an agent is told of the run's model. */
export function toRunServer({
  modelId: model,
  options: { baseUrl, cacheMode },
  variables,
}: NamedSettings): RunServer {
  if (model === LOCAL) return { baseURL: LOCAL_URL, model: LOCAL_MODEL.name, reachable: true };
  const reachable = baseUrl || variables.OPENAI_API_KEY || cacheMode === 'replay';
  const unset = [!model && 'MODEL_ID', !reachable && 'OPENAI_API_KEY or OPENAI_BASE_URL'].filter(Boolean);
  return {
    baseURL: toBaseUrl(baseUrl),
    model: model ?? '',
    unset: unset.length > 0 ? `Set ${unset.join(', and ')}.` : undefined,
    reachable: Boolean(reachable),
  };
}

/** `maxCost` and the name that it was set under, unless the run is a replay, which pays nothing. */
export function findCostLimit({ base: { options, setBy } }: ModelSettings): Ledger['limit'] {
  if (options.maxCost === undefined || options.cacheMode === 'replay') return undefined;
  return { dollars: options.maxCost, label: setBy.maxCost ?? 'maxCost' };
}

/** The servers that the options name, whether or not this run asks them, and what opens them. */
export function listServers({ base }: ModelSettings): Pick<CaseSettings, 'origins' | 'modelKeys'> {
  const { options, variables } = base;
  const named = Object.values(options.models ?? {});
  const urls = [options, ...named].flatMap(({ baseUrl = [] }) => baseUrl).map((url) => new URL(url));
  const names = [
    'OPENAI_API_KEY',
    'REFLECTION_MODEL_API_KEY',
    ...named.flatMap(({ apiKeyEnv = [] }) => apiKeyEnv),
  ];
  const keys = [
    ...names.map((name) => variables[name]),
    ...urls.flatMap(({ username, password, search }) => [password || username, search]),
  ];
  return { origins: urls.map(({ origin }) => origin), modelKeys: keys.flatMap((key) => key || []) };
}

/** Said first and last, so that nobody takes the fallback's score for a real one. */
export function formatDemoNotice(questions: string, task: string): string {
  return [
    `Demo: no model is configured, so this is the embedded ${LOCAL_MODEL.name} on ${questions}.`,
    task === 'gpqa'
      ? 'That is no GPQA score. For the real thing, set MODEL_ID, OPENAI_API_KEY or OPENAI_BASE_URL, and HF_TOKEN.'
      : `That is no score to go by. For a real one on ${task}, set MODEL_ID, and OPENAI_API_KEY or OPENAI_BASE_URL.`,
  ].join('\n');
}

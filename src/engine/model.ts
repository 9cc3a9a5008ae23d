import { existsSync } from 'node:fs';
import type { RunServer } from '../agents/case-fetch.ts';
import type { Endpoint, Notify, StatusLine } from '../core/chat.ts';
import { LOCAL_MODEL } from '../models/local/model.ts';
import { noEndpoint, openCache } from '../models/stored/cache.ts';
import { openJournal } from '../models/stored/journal.ts';
import { withReplyStore } from '../models/stored/reply-store.ts';
import { findUnusedProxy, resolveDownloadPaths } from '../options/environment.ts';
import type { Settings } from '../options/resolve.ts';
import type { Options } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';

export const LOCAL = 'local';
/** No such host exists. An agent's requests to it are answered in this process. */
const LOCAL_URL = 'http://embedded.invalid/v1';
const OPENAI_URL = 'https://api.openai.com/v1';
const AGENTS_OWN = "(the agent's own)";
const SAMPLING = ['temperature', 'topP', 'maxTokens', 'seed', 'extraBody'] as const;

/** The names under which the Python reference is given its vLLM servers. The last two are `proctor optimize`'s. */
const VLLM_SOURCES = ['VLLM_BASE_URL', 'TASK_ENDPOINTS', '--task-endpoints'];

/** What the Python reference assumes of a vLLM server. */
const VLLM_DEFAULTS: Partial<Options> = {
  model: 'Qwen/Qwen3.5-9B',
  extraBody: { repetition_penalty: 1.05, chat_template_kwargs: { enable_thinking: false } },
};

/** The embedded model is too small to use tools, and mostly opens with `B) ...` whatever the contract says. */
const LOCAL_DEFAULTS: Partial<Options> = {
  tools: 'off',
  extraction: 'lenient',
  maxTokens: LOCAL_MODEL.maxTokens,
};

/** Settings whose model is decided, with the defaults that go with it. */
export interface ModelSettings extends Settings {
  /** The id that results record. For `local`, the embedded model's own name. */
  modelName: string;
  /** Nothing was configured, so the embedded model stands in. */
  fallback: boolean;
}

function withDefaults({ options, setBy }: Settings, defaults: Partial<Options>): Options {
  return { ...options, ...Object.fromEntries(Object.entries(defaults).filter(([name]) => !(name in setBy))) };
}

export function chooseModel(settings: Settings, notify: Notify): ModelSettings {
  const { setBy, variables } = settings;
  const onVllm = VLLM_SOURCES.includes(setBy.baseUrl ?? '') && settings.options.model !== LOCAL;
  if (onVllm && variables.OPENAI_BASE_URL)
    notify(`Both ${setBy.baseUrl} and OPENAI_BASE_URL are set: using ${setBy.baseUrl}.`);
  const options = onVllm ? withDefaults(settings, VLLM_DEFAULTS) : settings.options;
  const { model, baseUrl, cache, cacheMode } = options;
  const reachable = Boolean(baseUrl ?? variables.OPENAI_API_KEY);

  if (cacheMode === 'replay' && !(cache && existsSync(cache))) {
    throw new SetupError(
      `cacheMode is replay, but ${cache ? `there is no cache at ${cache}` : 'no cache folder is set (EVAL_CACHE)'}.`,
    );
  }
  // An agent may bring its own provider and key.
  if (options.agent && model !== LOCAL)
    return { ...settings, options, modelName: model ?? AGENTS_OWN, fallback: false };
  if (!model && reachable) {
    const found = setBy.baseUrl ?? 'OPENAI_API_KEY';
    throw new SetupError(
      `${found} is set, but no model is. Set MODEL_ID to a model's id, or to local for the embedded one.`,
    );
  }
  if (model && model !== LOCAL) {
    if (reachable || cacheMode === 'replay')
      return { ...settings, options, modelName: model, fallback: false };
    throw new SetupError(
      `${setBy.model} is set, but no endpoint is. Set OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL for another server.`,
    );
  }
  if (setBy.tools && options.tools === 'native') {
    throw new SetupError(`The embedded model has no tool calling. Set ${setBy.tools} to text or off.`);
  }
  const local = { ...withDefaults(settings, LOCAL_DEFAULTS), model: LOCAL };
  return { ...settings, options: local, modelName: LOCAL_MODEL.name, fallback: !model };
}

/** What an agent is told of the run's model. */
export function describeServer({ options: { model, baseUrl, cacheMode }, variables }: Settings): RunServer {
  if (model === LOCAL) return { baseURL: LOCAL_URL, model: LOCAL_MODEL.name, reachable: true };
  const reachable = baseUrl || variables.OPENAI_API_KEY || cacheMode === 'replay';
  const unset = [!model && 'MODEL_ID', !reachable && 'OPENAI_API_KEY or OPENAI_BASE_URL'].filter(Boolean);
  const { origin, pathname } = new URL(baseUrl?.[0] ?? OPENAI_URL);
  return {
    baseURL: origin + pathname.replace(/\/+$/, ''),
    model: model ?? '',
    unset: unset.length > 0 ? `Set ${unset.join(', and ')}.` : undefined,
    reachable: Boolean(reachable),
  };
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

async function openServers(
  { options, setBy, variables, modelName }: ModelSettings,
  status: StatusLine,
): Promise<Endpoint> {
  const { api, concurrency, timeout } = options;
  const useProxy = variables.NODE_USE_ENV_PROXY === '1';
  const unused = useProxy && findUnusedProxy(variables);
  if (unused) status.notify(`${unused} is not used: a proxy must be HTTP or HTTPS, and be set outside .env.`);
  const { openaiEndpoint } = await import('../models/openai/index.ts');
  return openaiEndpoint({
    model: modelName,
    baseUrls: options.baseUrl ?? [OPENAI_URL],
    apiKey: variables.OPENAI_API_KEY,
    useProxy,
    api,
    concurrency,
    timeout,
    userSet: new Set(SAMPLING.filter((name) => name in setBy)),
    notify: status.notify,
  });
}

async function openEndpoint(settings: ModelSettings, status: StatusLine): Promise<Endpoint> {
  const { options, variables } = settings;
  if (options.cacheMode === 'replay') return noEndpoint;
  if (options.model !== LOCAL) return openServers(settings, status);
  const { localEndpoint } = await import('../models/local/index.ts');
  const { hub, cacheHome } = resolveDownloadPaths(variables);
  const local = localEndpoint({ hubEndpoint: hub.endpoint, cacheHome, ...status });
  if (!options.agent) return local;
  const servers = await openServers(settings, status);
  return {
    ...local,
    relay: (request, signal) => (request.server ? servers : local).relay(request, signal),
    close: async () => void (await Promise.all([local.close(), servers.close()])),
  };
}

/** The model behind its cache, if any, and behind the journal at `journalPath`, if given. */
export async function connect(
  settings: ModelSettings,
  status: StatusLine,
  journalPath?: string,
): Promise<Endpoint> {
  const { api, cache, cacheMode } = settings.options;
  const stores = [cache && openCache(cache, cacheMode), journalPath && (await openJournal(journalPath))];
  let endpoint = await openEndpoint(settings, status);
  for (const store of stores) {
    if (store) endpoint = withReplyStore(store, { model: settings.modelName, api }, endpoint);
  }
  return endpoint;
}

import pLimit from 'p-limit';
import { interceptGlobalFetch } from '../agents/global-fetch.ts';
import type { Endpoint, RelayRequest, Reply, StatusLine } from '../core/chat.ts';
import {
  checkLimit,
  type FindPriced,
  formatMissingPrice,
  type Ledger,
  withCosts,
  withLimit,
  wrapRequests,
} from '../models/metering.ts';
import type { EndpointOptions } from '../models/openai/options.ts';
import { hasPrice, type Priced } from '../models/prices.ts';
import { noEndpoint, openCache } from '../models/stored/cache.ts';
import { createEntryCodec } from '../models/stored/entries.ts';
import { type JournalFiles, openJournal } from '../models/stored/journal.ts';
import { withReplyStore } from '../models/stored/reply-store.ts';
import { findUnusedProxy, resolveDownloadPaths } from '../options/environment.ts';
import { listSecrets } from '../options/resolve.ts';
import { BudgetError, EndpointError, SetupError } from '../util/errors.ts';
import {
  findCostLimit,
  LOCAL,
  listModels,
  type ModelSettings,
  OPENAI_URL,
  toBaseUrl,
  toRunServer,
} from './model.ts';
import { hasOwnServer } from './named-models.ts';

type Admit = EndpointOptions['admit'];

const SAMPLING = ['temperature', 'topP', 'maxTokens', 'seed', 'extraBody'] as const;
const FREE = { input: 0, output: 0 };

async function openServers(settings: ModelSettings, status: StatusLine, admit: Admit): Promise<Endpoint> {
  const { options, setBy, variables, modelName } = settings;
  const { api, concurrency, timeout } = options;
  // Only on request, since a proxy that is there for downloads often cannot reach a local server.
  const useProxy = variables.NODE_USE_ENV_PROXY === '1';
  const unused = useProxy && findUnusedProxy(variables);
  if (unused) status.notify(`${unused} is not used: a proxy must be HTTP or HTTPS, and be set outside .env.`);
  const { openaiEndpoint } = await import('../models/openai/index.ts');
  return openaiEndpoint({
    model: modelName,
    baseUrls: options.baseUrl ?? [OPENAI_URL],
    apiKey: variables.OPENAI_API_KEY,
    ownHeadersOnly: hasOwnServer(settings),
    admit,
    useProxy,
    api,
    stream: options.stream,
    concurrency,
    timeout,
    userSet: new Set(SAMPLING.filter((name) => name in setBy)),
    notify: status.notify,
  });
}

/** Sends the requests that `isForServers` picks to the servers, which are opened for the first of them. */
function withServers(
  own: Endpoint,
  open: () => Promise<Endpoint>,
  isForServers: (request: RelayRequest) => unknown,
): Endpoint {
  let servers: Promise<Endpoint> | undefined;
  return {
    ...own,
    async relay(request, signal) {
      if (!isForServers(request)) return own.relay(request, signal);
      servers ??= open();
      return (await servers).relay(request, signal);
    },
    close: async () => void (await Promise.all([own.close(), servers?.then(({ close }) => close())])),
  };
}

async function openEndpoint(settings: ModelSettings, status: StatusLine, admit: Admit): Promise<Endpoint> {
  const { options, variables } = settings;
  const open = (): Promise<Endpoint> => openServers(settings, status, admit);
  if (options.cacheMode === 'replay') return withServers(noEndpoint, open, ({ unstored }) => unstored);
  if (settings.modelId !== LOCAL) return open();
  const { localEndpoint } = await import('../models/local/index.ts');
  const { hub, cacheHome } = resolveDownloadPaths(variables);
  const local = localEndpoint({ hubEndpoint: hub.endpoint, cacheHome, ...status });
  return withServers(local, open, ({ server }) => server);
}

function findServer(settings: ModelSettings): string {
  return new URL(toRunServer(settings).baseURL).origin;
}

/** A model that was asked for by its id takes the price of an entry in `models` for that id and server. */
export function findPriced(settings: ModelSettings, relayed?: RelayRequest, reply?: Reply): Priced {
  const { modelId, modelName, own, base } = settings;
  const { api, server, path = '' } = relayed ?? {};
  const model = relayed ? (relayed.model ?? reply?.bill?.model ?? '') : modelName;
  const url = server ? server + path.replace(/\?.*/, '') : toRunServer(settings).baseURL;
  if (!server && modelId === LOCAL) return { model, url, price: FREE };
  if (!server && model === modelName && own?.price) return { model, url, price: own.price };
  // A provider's own API lies beside its OpenAI-compatible one, which is what an entry names.
  const isBeside = api && !['chat', 'responses', 'messages'].includes(api);
  const isAt = (baseUrl: string): boolean =>
    `${url}/`.startsWith(`${isBeside ? new URL(baseUrl).origin : baseUrl}/`);
  const entry = Object.entries(base.options.models ?? {}).find(
    ([name, { model: id = name, baseUrl = base.options.baseUrl, price }]) =>
      price && id === model && isAt(toBaseUrl(baseUrl)),
  );
  return { model, url, api, price: entry?.[1].price };
}

/** Refuses a limit that could not be kept. The models that an agent asks are known only once it asks them. */
export async function openLedger(models: ModelSettings[]): Promise<Ledger> {
  const limit = findCostLimit(models[0] as ModelSettings);
  if (!limit) return { spent: 0 };
  for (const model of listModels(models)) {
    if (model.modelId && !(await hasPrice(findPriced(model))))
      throw new SetupError(formatMissingPrice(limit.label, model.modelName), 'INVALID_OPTION');
  }
  return { spent: 0, limit };
}

/** The endpoint's messages name the variables of the run's own server. A named model has other cures. */
function withOwnCures(inner: Endpoint, { name, own }: ModelSettings): Endpoint {
  if (!own) return inner;
  const cures: Record<string, string | undefined> = {
    MODEL_ID: `models.${name}.model`,
    OPENAI_BASE_URL: own.baseUrl && `models.${name}.baseUrl`,
    OPENAI_API_KEY: own.apiKeyEnv ?? (own.baseUrl && `models.${name}.apiKeyEnv`),
  };
  return wrapRequests(inner, (send) =>
    send().catch((error) => {
      if (!(error instanceof EndpointError) || error instanceof BudgetError) throw error;
      const message = error.message.replace(
        /\b(?<![.])[A-Z_]{8,}\b/g,
        (variable) => cures[variable] ?? variable,
      );
      throw new EndpointError(message, { fatal: error.fatal, cause: error });
    }),
  );
}

/** By model. Those on one server share its slots, which a request holds only while it is being answered. */
function shareSlots(models: ModelSettings[], ledger: Ledger): Map<ModelSettings, Admit> {
  const admits = new Map<ModelSettings, Admit>();
  for (const server of new Set(models.map(findServer))) {
    const sharing = models.filter((model) => findServer(model) === server);
    if (sharing.length === 1) continue;
    const slots = pLimit(Math.max(...sharing.map(({ options }) => options.concurrency)));
    const admit: Admit = (attempt) =>
      slots(() => {
        checkLimit(ledger);
        return attempt();
      });
    for (const model of sharing) admits.set(model, admit);
  }
  return admits;
}

/** Sends each role's requests to its own model. */
function routeRoles(main: Endpoint, roles: Map<string, Endpoint>): Endpoint {
  if (roles.size === 0) return main;
  const all = [...new Set([main, ...roles.values()])];
  return {
    ...main,
    chat: (...asked) => (roles.get(asked[0].origin.role) ?? main).chat(...asked),
    async vacancy() {
      for (const endpoint of all) await endpoint.vacancy();
    },
  };
}

/**
 * An endpoint for each of `models`, behind the cache, if any, and the journal, if given. Closing any of them closes all.
 */
export async function connectAll(
  models: ModelSettings[],
  { status, ledger, journal }: { status: StatusLine; ledger: Ledger; journal?: JournalFiles },
): Promise<Endpoint[]> {
  interceptGlobalFetch();
  const { base } = models[0] as ModelSettings;
  const { cache, cacheMode } = base.options;
  const codec = createEntryCodec(listSecrets(base));
  const stores = {
    cache: cache ? openCache(cache, cacheMode, codec) : undefined,
    journal: journal && (await openJournal(journal, codec)),
  };
  const used = listModels(models);
  const admits = shareSlots(used, ledger);
  const endpoints = new Map<string, Endpoint>();

  for (const model of used) {
    const { name, modelName, options } = model;
    const ownPrice = findPriced(model);
    const price: FindPriced = (relayed, reply) => (relayed ? findPriced(model, relayed, reply) : ownPrice);
    const server = withOwnCures(await openEndpoint(model, status, admits.get(model)), model);
    const limited = withLimit(server, price, ledger, options.concurrency);
    // One id may be served by several providers.
    const identity = { model: modelName, api: options.api, ...(hasOwnServer(model) && { name }) };
    endpoints.set(name, withCosts(withReplyStore(stores, identity, limited), price, ledger));
  }

  const find = ({ name }: ModelSettings): Endpoint => endpoints.get(name) as Endpoint;
  const close = async (): Promise<void> =>
    void (await Promise.all([...endpoints.values()].map((endpoint) => endpoint.close())));
  return models.map((model) => {
    const roles = new Map([...model.roles].map(([role, other]) => [role, find(other)]));
    return { ...routeRoles(find(model), roles), close };
  });
}

export async function connect(model: ModelSettings, to: Parameters<typeof connectAll>[1]): Promise<Endpoint> {
  return (await connectAll([model], to))[0] as Endpoint;
}

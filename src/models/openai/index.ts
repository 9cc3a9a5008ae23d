import type { ChatRequest, Endpoint, Reply } from '../../core/chat.ts';
import { EndpointError } from '../../util/errors.ts';
import { createAdapter } from './adapter.ts';
import { chatApi } from './chat-api.ts';
import { readCredentials } from './credentials.ts';
import { type Attempt, createDispatcher, type Dispatcher, type Job } from './dispatcher.ts';
import { readAnswer } from './exchange.ts';
import type { Fault } from './faults.ts';
import type { EndpointOptions } from './options.ts';
import { createRelayJob } from './relay.ts';
import { responsesApi } from './responses-api.ts';
import { emptyReply, type Json } from './wire.ts';

export type { EndpointOptions };

const PROBE = {
  messages: [{ role: 'user', content: 'Say OK.' }],
  maxTokens: 16,
} satisfies Partial<ChatRequest>;

/** An OpenAI-compatible server, or several replicas of one. It also relays an agent's requests, to any server. */
export function openaiEndpoint(options: EndpointOptions): Endpoint {
  const { model, api, apiKey } = options;
  const wire = api === 'responses' ? responsesApi : chatApi;
  const adapter = createAdapter(options, wire);
  const dispatcher = createDispatcher(options);
  /** The agent's own providers, by origin. Each has its own slots and outages. */
  const others = new Map<string, Dispatcher>();

  async function post(
    { replica, seconds, signal }: Attempt,
    { messages }: ChatRequest,
    body: Json,
  ): Promise<Reply | Fault> {
    const { name, mask, post } = replica.connection;
    const about = {
      server: name,
      model,
      api,
      hasKey: Boolean(apiKey),
      hasTools: 'tools' in body,
      proven: replica.proven,
    };
    return readAnswer(await post(wire.path, body, seconds, signal), { wire, messages, mask, about });
  }

  function createJob(request: ChatRequest): Job {
    let sent = { body: {} as Json, version: 0 };
    let uncapped = false;
    return {
      send(attempt) {
        sent = { body: adapter.write(request, uncapped), version: adapter.version() };
        return post(attempt, request, sent.body);
      },
      probe: (attempt) => post(attempt, { ...request, ...PROBE }, adapter.write({ ...request, ...PROBE })),
      remedy(serverError) {
        const remedy =
          sent.version === adapter.version() ? adapter.remedy(serverError, request, sent.body) : 'resend';
        if (typeof remedy === 'object') throw new EndpointError(remedy.fatal, { fatal: true });
        if (remedy === 'context' || (remedy === 'uncapped' && uncapped)) return emptyReply('context');
        uncapped ||= remedy === 'uncapped';
        return remedy && 'resend';
      },
    };
  }

  function findDispatcher(origin: string | undefined): Dispatcher {
    if (!origin) return dispatcher;
    const own =
      others.get(origin) ??
      createDispatcher({ ...options, baseUrls: [origin], apiKey: undefined, urlSource: "the agent's URL" });
    others.set(origin, own);
    return own;
  }

  return {
    async chat(request, signal) {
      const reply = await dispatcher.run(createJob(request), signal);
      return adapter.notes.length > 0 ? { ...reply, adaptations: [...adapter.notes] } : reply;
    },
    relay: (request, signal) => findDispatcher(request.server).run(createRelayJob(request), signal),
    authorize: readCredentials(options.baseUrls[0] ?? '', apiKey?.trim()).authorize,
    vacancy: dispatcher.vacancy,
    async close() {
      await Promise.all([dispatcher, ...others.values()].map(({ close }) => close()));
    },
  };
}

import type { ChatRequest, Endpoint, Reply } from '../../core/chat.ts';
import { EndpointError } from '../../util/errors.ts';
import { CAPS, createAdapter, type Refits } from './adapter.ts';
import { chatApi } from './chat-api.ts';
import { readCredentials } from './credentials.ts';
import { type Attempt, createDispatcher, type Dispatcher, type RequestJob } from './dispatcher.ts';
import { readHttpResult } from './exchange.ts';
import type { Fault } from './faults.ts';
import { createHints } from './hints.ts';
import type { EndpointOptions } from './options.ts';
import { createRelayJob } from './relay.ts';
import { responsesApi } from './responses-api.ts';
import { createStreaming } from './streaming.ts';
import { asObject, emptyReply, type Json } from './wire.ts';

const PROBE = {
  messages: [{ role: 'user', content: 'Say OK.' }],
  maxTokens: 16,
} satisfies Partial<ChatRequest>;

function withNotes(reply: Reply, adaptations: string[]): Reply {
  return adaptations.length > 0 ? { ...reply, adaptations } : reply;
}

/** llama.cpp's Responses API calls every reply `completed`, so only the count shows that the cap cut one. */
function withUnreportedCut(reply: Reply, cap: unknown): Reply {
  const cut = reply.finish === 'stop' && reply.usage?.completion_tokens === cap;
  return cut ? { ...reply, finish: 'length' } : reply;
}

/** An OpenAI-compatible server, or several replicas of one. It also relays an agent's requests, to any server. */
export function openaiEndpoint(options: EndpointOptions): Endpoint {
  const { model, api, apiKey } = options;
  const wire = api === 'responses' ? responsesApi : chatApi;
  const adapter = createAdapter(options, wire);
  const streaming = createStreaming(options, wire);
  const findHints = createHints(options.notify);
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
      adaptable: true,
      proven: replica.proven,
    };
    return readHttpResult(await post(wire.path, body, seconds, signal), { wire, messages, mask, about });
  }

  function write(request: ChatRequest, refits?: Refits, plain?: boolean): Json {
    return { ...adapter.write(request, refits), ...streaming.write(request, plain) };
  }

  function createJob(request: ChatRequest): RequestJob {
    const refits: Refits = [];
    let sent = { body: {} as Json, version: 0 };
    let unexplained = 0;
    let plain = false;
    return {
      async send(attempt) {
        sent = { body: write(request, refits, plain), version: adapter.version() };
        const result = await post(attempt, request, sent.body);
        // Ollama and LM Studio say only in an unstreamed answer that the model or the prompt was at fault.
        plain = 'kind' in result && Boolean(result.unexplained) && ++unexplained === 1;
        if ('kind' in result) return result;
        if (sent.body.stream) streaming.checkUsage(result);
        const cap = CAPS.map((name) => sent.body[name]).find((value) => typeof value === 'number') ?? null;
        const reply = api === 'responses' ? withUnreportedCut(result, cap) : result;
        return cap === request.maxTokens ? reply : { ...reply, capSent: cap };
      },
      probe: (attempt) => post(attempt, { ...request, ...PROBE }, write({ ...request, ...PROBE })),
      remedy(serverError) {
        const remedy =
          streaming.remedy(serverError, request, sent.body) ??
          (sent.version === adapter.version()
            ? adapter.remedy(serverError, request, sent.body, refits)
            : 'resend');
        if (typeof remedy !== 'object') return remedy === 'context' ? emptyReply(remedy) : remedy;
        if ('fatal' in remedy) throw new EndpointError(remedy.fatal, { fatal: true });
        refits.push(remedy.refit);
        return 'resend';
      },
    };
  }

  function findDispatcher(origin: string | undefined): Dispatcher {
    if (!origin) return dispatcher;
    const own =
      others.get(origin) ??
      createDispatcher({
        ...options,
        baseUrls: [origin],
        apiKey: undefined,
        admit: undefined,
        urlSource: "the agent's URL",
      });
    others.set(origin, own);
    return own;
  }

  return {
    async chat(request, signal) {
      const reply = await dispatcher.run(createJob(request), signal);
      const hints = findHints({
        reply,
        messages: request.messages,
        hasTools: Boolean(request.tools?.length),
      });
      return withNotes(reply, [...adapter.notes(), ...hints]);
    },
    async relay(request, signal) {
      const reply = await findDispatcher(request.server).run(createRelayJob(request), signal);
      const { messages, json } = request;
      return withNotes(
        reply,
        findHints({ reply, messages, hasTools: 'tools' in json, prompt: asObject(json.prompt) }),
      );
    },
    authorize: readCredentials(options.baseUrls[0] ?? '', apiKey?.trim()).authorize,
    vacancy: dispatcher.vacancy,
    async close() {
      await Promise.all([dispatcher, ...others.values()].map(({ close }) => close()));
    },
  };
}

import type { ApiName, Message } from '../../core/chat.ts';
import { chatApi } from './chat-api.ts';
import { converseApi, readConverseMessages } from './converse-api.ts';
import { embeddingsApi, hasVectors } from './embeddings-api.ts';
import { gatewayApi, readGatewayMessages } from './gateway-api.ts';
import { geminiApi, readGeminiMessages } from './gemini-api.ts';
import { messagesApi } from './messages-api.ts';
import { isOllamaReply, ollamaApi, readOllamaMessages } from './ollama-api.ts';
import { readMessages } from './request-messages.ts';
import { responsesApi } from './responses-api.ts';
import { asObject, asObjects, type Json, type ReplyFormat } from './wire.ts';

export interface Api {
  /** How the path of its requests ends. The first group, if any, is the model. */
  path: RegExp;
  /** Whether a body is one of its requests. `model` is from the path, a header or the body. */
  fits(json: Json, model: string | undefined): boolean;
  /**
   * Where teams' own apps take the same requests: the `user-agent` of its clients, and how to know its reply. The
   * request of any other client is a model's only if its reply is.
   */
  lookalikes?: { client: RegExp; isReply(body: Json): boolean };
  /** Headers and query fields that choose the model or the form of the reply, and so belong in the key. */
  keyed?: string[];
  modelHeader?: string;
  /** The ids of tool calls in a body, which clients make up at random where the server gave none. Keys leave them out. */
  callIds?: RegExp;
  readMessages(json: Json): Message[];
  /** Reads a reply's usage, end and message. */
  format: ReplyFormat;
  /** The price package's reader of its usage, by provider and flavor. */
  extractor?: [provider: string, flavor: string];
  /** A trivial request in place of this one. */
  writeProbe(json: Json): Json;
}

const [text, CAP] = ['Say OK.', 16];
const messages = [{ role: 'user', content: text }];

/** The model APIs whose requests are stored, retried, metered and traced. */
export const APIS: Record<ApiName, Api> = {
  chat: {
    path: /\/chat\/completions$/,
    fits: (json) => Array.isArray(json.messages),
    readMessages,
    format: chatApi,
    extractor: ['openai', 'chat'],
    writeProbe: ({ model }) => ({ model, messages, max_tokens: CAP }),
  },
  responses: {
    path: /\/responses$/,
    fits: ({ prompt }, model) => model !== undefined || typeof asObject(prompt).id === 'string',
    readMessages,
    format: responsesApi,
    extractor: ['openai', 'responses'],
    writeProbe: ({ model, prompt }) => ({ model, prompt, input: messages, max_output_tokens: CAP }),
  },
  messages: {
    path: /\/messages$/,
    fits: (json, model) => model !== undefined && Array.isArray(json.messages),
    readMessages,
    format: messagesApi,
    extractor: ['anthropic', 'default'],
    writeProbe: ({ model }) => ({ model, messages, max_tokens: CAP }),
  },
  gemini: {
    path: /\/([^/]+):(?:generateContent|streamGenerateContent)$/,
    fits: (json) => 'contents' in json,
    keyed: ['alt'],
    callIds: /(?<="function(?:Call|Response)":\{)"id":"[^"]*",/g,
    readMessages: readGeminiMessages,
    format: geminiApi,
    extractor: ['google', 'default'],
    writeProbe: () => ({
      contents: [{ role: 'user', parts: [{ text }] }],
      generationConfig: { maxOutputTokens: CAP },
    }),
  },
  gateway: {
    path: /\/language-model$/,
    fits: ({ prompt }, model) => model !== undefined && Array.isArray(prompt),
    keyed: ['ai-language-model-id', 'ai-language-model-streaming', 'ai-language-model-specification-version'],
    modelHeader: 'ai-language-model-id',
    readMessages: readGatewayMessages,
    format: gatewayApi,
    writeProbe: () => ({
      prompt: [{ role: 'user', content: [{ type: 'text', text }] }],
      maxOutputTokens: CAP,
    }),
  },
  ollama: {
    path: /\/api\/chat$/,
    // Without messages, it only loads the model.
    fits: (json, model) => model !== undefined && asObjects(json.messages).length > 0,
    lookalikes: { client: /ollama|ai-sdk\/provider-utils/i, isReply: isOllamaReply },
    callIds: /"tool_call_id":"[^"]*"|"id":"[^"]*"(?=,"type":"function")/g,
    readMessages: readOllamaMessages,
    format: ollamaApi,
    writeProbe: ({ model }) => ({ model, messages, options: { num_predict: CAP } }),
  },
  converse: {
    path: /\/model\/(.+)\/converse(?:-stream)?$/,
    fits: (json) => Array.isArray(json.messages) || 'promptVariables' in json,
    readMessages: readConverseMessages,
    format: converseApi,
    extractor: ['aws', 'default'],
    writeProbe: () => ({
      messages: [{ role: 'user', content: [{ text }] }],
      inferenceConfig: { maxTokens: CAP },
    }),
  },
  embeddings: {
    path: /(?:\/embeddings|\/api\/embed|\/embedding-model|\/([^/]+):(?:embedContent|batchEmbedContents))$/,
    fits: (json, model) =>
      model !== undefined &&
      ['input', 'prompt', 'values', 'content', 'requests'].some((name) => name in json),
    lookalikes: { client: /openai|ai-sdk|ollama|google-genai/i, isReply: hasVectors },
    keyed: ['ai-model-id'],
    modelHeader: 'ai-model-id',
    readMessages: () => [],
    format: embeddingsApi,
    writeProbe: (json) =>
      Object.fromEntries(
        Object.entries(json).map(([name, value]) => [name, Array.isArray(value) ? value.slice(0, 1) : value]),
      ),
  },
};

import { onTestFinished } from 'vitest';
import { openaiEndpoint } from '../../src/models/openai/index.ts';
import { scriptedServer } from './server.ts';

export const KEY = 'secret-key-0123456789';

export const CALCULATOR = {
  name: 'calculator',
  description: 'Computes.',
  parameters: {
    type: 'object',
    properties: { expression: { type: 'string', description: 'What to compute' } },
    required: ['expression'],
  },
};

function frozen(value) {
  if (typeof value === 'object' && value) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** A scripted server that closes with the test. */
export async function serving(script, options = {}) {
  const server = await scriptedServer(script, options);
  onTestFinished(() => server.close());
  return server;
}

/** The real endpoint, with short waits. Requests are frozen, so changing one fails the test. */
export function endpointAt(baseUrls, { userSet = [], ...options } = {}) {
  const notices = [];
  const endpoint = openaiEndpoint({
    model: 'm',
    baseUrls,
    apiKey: KEY,
    api: 'chat',
    concurrency: 4,
    timeout: 30,
    patience: 0.005,
    userSet: new Set(userSet),
    notify: (notice) => notices.push(notice),
    ...options,
  });
  onTestFinished(() => endpoint.close());
  const shared = new AbortController().signal;

  function ask(content = 'q', fields = {}, signal = shared) {
    const request = {
      messages: [{ role: 'user', content }],
      temperature: 0.2,
      topP: 0.9,
      maxTokens: 32768,
      seed: 7,
      origin: { topology: 'single', question: content, repeat: 0, role: 'solver', seat: 0 },
      ...fields,
    };
    return endpoint.chat(frozen(request), signal);
  }

  /** Asks `q0`, `q1` and so on at once, and gives each one's reply or error. */
  function askMany(count, fields = {}) {
    return Promise.all(Array.from({ length: count }, (_, n) => ask(`q${n}`, fields).catch((error) => error)));
  }

  return { endpoint, notices, ask, askMany };
}

/** A scripted server and an endpoint on it. */
export async function provider(script, { latency = 0, streams = true, ...options } = {}) {
  const server = await serving(script, { latency, streams });
  return { server, ...endpointAt([server.url], options) };
}

import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { asStream } from './wire.ts';

/** A chat completion around one assistant message. */
export function completion(message, { finish = 'stop', ...rest } = {}) {
  return {
    id: 'chatcmpl-scripted',
    object: 'chat.completion',
    choices: [{ index: 0, message: { role: 'assistant', content: null, ...message }, finish_reason: finish }],
    usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
    ...rest,
  };
}

/** A reply that calls tools, each given as `[name, arguments]`. */
export function calling(calls, content: string | null = null) {
  const tool_calls = calls.map(([name, args], index) => ({
    id: `call_${index}`,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  return { body: completion({ content, tool_calls }, { finish: 'tool_calls' }) };
}

/** An error in OpenAI's shape. */
export function refusal(status, message, details = {}, headers = {}) {
  return { status, headers, body: { error: { message, ...details } } };
}

function send(response: ServerResponse, answer, asked) {
  const whole = typeof answer === 'string' ? { body: completion({ content: answer }) } : answer;
  const { status = 200, headers = {}, body } = asked?.stream ? asStream(whole, asked) : whole;
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
}

/**
 * An OpenAI-compatible server on loopback. `script(request, response)` returns the reply's text, or
 * `{ status, headers, body }`, or nothing when it has dealt with the response itself. A reply is streamed if the
 * request asks for that, unless `streams` is off.
 */
export async function scriptedServer(script, { latency = 0, port = 0, streams = true } = {}) {
  const requests = [];
  const load = { now: 0, peak: 0 };
  const server = createServer(async (incoming, response) => {
    const body = await json(incoming).catch(() => undefined);
    if (!body) return void response.destroy();
    const messages = body.messages ?? [];
    const request = {
      index: requests.length,
      path: incoming.url,
      headers: incoming.headers,
      body,
      system: messages.find(({ role }) => role === 'system')?.content ?? '',
      /** Everything but the system prompt. */
      text: messages.flatMap(({ role, content }) => (role === 'system' ? [] : [content ?? ''])).join('\n'),
      arrived: performance.now(),
      answered: undefined,
    };
    requests.push(request);
    load.peak = Math.max(load.peak, ++load.now);
    if (latency) await sleep(latency);
    const answer = await script(request, response);
    load.now--;
    request.answered = performance.now();
    if (answer !== undefined) send(response, answer, streams ? body : undefined);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://127.0.0.1:${bound}/v1`,
    port: bound,
    requests,
    load,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

import type { RelayRequest } from '../../core/chat.ts';
import { parseJson } from '../../util/files.ts';
import { asObject, asObjects } from './wire.ts';

// A chat stream has token counts only on request. We ask for them, and the agent gets the stream that it asked for.

type Request = Pick<RelayRequest, 'api' | 'body' | 'json'>;

function lacksUsage({ api, json }: Request): boolean {
  return api === 'chat' && json.stream === true && !asObject(json.stream_options).include_usage;
}

/** The body to send. The agent's own bytes stay as they are where they can. */
export function askForUsage(request: Request): string {
  const { body, json } = request;
  if (!lacksUsage(request)) return body;
  if ('stream_options' in json)
    return JSON.stringify({
      ...json,
      stream_options: { ...asObject(json.stream_options), include_usage: true },
    });
  return `${body.trimEnd().slice(0, -1)},"stream_options":{"include_usage":true}}`;
}

/** Drops the event that holds only the counts, on which the usual `chunk.choices[0].delta` would throw. */
export function withoutAddedUsage(request: Request, stream: string): string {
  if (!lacksUsage(request)) return stream;
  return stream.replace(/^data:(?=.*"usage"\s*:\s*\{)(.*)(?:\r?\n){0,2}/gm, (event, data) =>
    asObjects(asObject(parseJson(data)).choices).length > 0 ? event : '',
  );
}

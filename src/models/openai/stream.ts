import { createParser } from 'eventsource-parser';
import { parseJson } from '../../util/files.ts';
import { isObject } from '../../util/values.ts';
import type { Json, ReplyFormat } from './wire.ts';

export const UNFINISHED = 'the stream ended without a finish reason';

/** By the body, since some servers stream under the wrong content type. */
export function isEventStream(text: string): boolean {
  return /^\s*(?:(?:data|event|id|retry)?:|error: \{)/.test(text.slice(0, 200));
}

/** Whether a body of this content type is AWS's binary stream. We hold that as text, with a character for each byte. */
export function isBinary(type: string | undefined): boolean {
  return Boolean(type?.startsWith('application/vnd.amazon.eventstream'));
}

/** Whichever way a server marks an error, it is given as `{ error }`. */
export function toEvent(data: string, name?: string): Json {
  const event = parseJson(data);
  if (isObject(event) && event.error) return event;
  if (name === 'error') return { error: event ?? data };
  // A piece of the reply may be lost with it.
  if (!isObject(event)) return { error: { message: 'an event of the stream is not JSON' } };
  return event.object === 'error' || event.type === 'error' ? { error: event } : event;
}

/** The events of a stream. Undefined for any other text. */
export function readStream(text: string): Json[] | undefined {
  if (!isEventStream(text)) return undefined;
  const events: Json[] = [];
  const parser = createParser({
    onEvent({ data, event: name }) {
      // The Responses API repeats all of its deltas in its last event.
      if (name?.startsWith('response.') && name.endsWith('.delta')) return;
      const trimmed = data.trim();
      if (trimmed && trimmed !== '[DONE]') events.push(toEvent(trimmed, name));
    },
    onError({ field, value = '' }) {
      // Older llama.cpp writes `error:` in place of `data:`.
      if (field === 'error') events.push(toEvent(value, field));
    },
  });
  parser.feed(text);
  // The last event may lack its blank line.
  parser.feed('\n\n');
  return events;
}

/** The body that a stream makes, or why it makes none. Undefined for a reply that came whole. */
export function assembleStream(
  { split = readStream, assemble }: ReplyFormat,
  text: string,
): Json | string | undefined {
  const events = split(text);
  return events && assemble(events);
}

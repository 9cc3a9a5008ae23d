import { createParser } from 'eventsource-parser';
import { parseJson } from '../../util/files.ts';
import { isObject, type Json } from './wire.ts';

export const UNFINISHED = 'the stream ended without a finish reason';

/** By the body, since some servers stream under the wrong content type. */
export function isEventStream(text: string): boolean {
  return /^\s*(?:data|event|id|retry)?:/.test(text.slice(0, 200));
}

/** An event that is not JSON is given as an error, since a piece of the reply may be lost with it. */
export function readEvents(text: string): Json[] {
  const events: Json[] = [];
  const parser = createParser({
    onEvent({ data }) {
      if (!data.trim() || data.trim() === '[DONE]') return;
      const event = parseJson(data);
      events.push(isObject(event) ? event : { error: { message: 'an event of the stream is not JSON' } });
    },
  });
  // The last event may lack its blank line.
  parser.feed(`${text}\n\n`);
  return events;
}

import type { Notify } from '../../core/chat.ts';

export interface EndpointOptions {
  model: string;
  baseUrls: string[];
  /** Where the user gave the URL, for messages. */
  urlSource?: string;
  apiKey: string | undefined;
  /** Leave out the headers that the openai client takes from variables, which are meant for another server. */
  ownHeadersOnly?: boolean;
  /** Runs each attempt, for models that share their server's slots. */
  admit?<T>(attempt: () => Promise<T>): Promise<T>;
  /** Go through the proxy that the environment names. */
  useProxy?: boolean;
  api: 'chat' | 'responses';
  /** `auto` by default. */
  stream?: 'auto' | 'on' | 'off';
  concurrency: number;
  /** Seconds for one request. Time spent queued never counts. */
  timeout: number;
  /** Which request fields the user set. Those are never altered; the rest are our defaults. */
  userSet: ReadonlySet<'temperature' | 'topP' | 'maxTokens' | 'seed' | 'extraBody'>;
  /** Multiplies every back-off wait and the patience with an outage, but not `Retry-After`. 1 by default. */
  patience?: number;
  /** Multiplies the times after which a stream counts as idle, and a cut request as timed out. 1 by default. */
  timeScale?: number;
  notify: Notify;
}

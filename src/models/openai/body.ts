import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { isBinary, isEventStream } from './stream.ts';
import { asObject } from './wire.ts';

/**
 * A reply of 128,000 tokens is under 1 MB. As a stream it is some 50 MB, since each token has an envelope. The largest
 * batch of embeddings is over 100 MB.
 */
const MAX_MEGABYTES = { whole: 32, bulky: 256 };
/** After `[DONE]`, a server has this long to end its response, so that the connection can be used again. */
const CLOSING_SECONDS = 1;

const DECODERS = new Map<string | undefined, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** A piece of what the model wrote, in any API. */
const OUTPUT = /"(?:content|reasoning|reasoning_content|arguments|delta|text|thinking|partial_json)": ?"[^"]/;
const DONE = /\ndata: ?\[DONE\]\s*$/;

export interface Body {
  text: string;
  /** Why it did not come to its end. The text is then the whole events of a stream, which may still be a reply. */
  cut?: { failure: 'broken' | 'timeout' | 'rejected'; reason: string };
}

function decode(incoming: IncomingMessage): Readable {
  const decoder = DECODERS.get(incoming.headers['content-encoding']?.toLowerCase());
  // A failure of either stream reaches the reader through the last.
  return decoder ? pipeline(incoming, decoder(), () => {}) : incoming;
}

export function formatDrop(error: unknown): string {
  return `the connection was dropped (${asObject(error).code ?? asObject(error).name})`;
}

/**
 * The idle limit starts with the model's first output, since a queue or hidden reasoning may rightly take long.
 * Keep-alive comments do not renew it: they show a live socket, not progress.
 */
export async function readBody(
  incoming: IncomingMessage,
  idleSeconds: number,
  isBulky = false,
): Promise<Body> {
  const chunks: Buffer[] = [];
  let [head, recent, bytes] = ['', '', 0];
  let [streamed, writing] = [false, false];
  let timer: NodeJS.Timeout | undefined;
  let cut: Body['cut'];

  function stop(failure: 'timeout' | 'rejected', reason: string): void {
    cut ??= { failure, reason };
    incoming.destroy();
  }

  function wait(seconds: number, reason: string): void {
    clearTimeout(timer);
    timer = setTimeout(stop, seconds * 1000, 'timeout', reason);
  }

  const silence = `the stream was silent for ${Math.round(idleSeconds)} s`;
  try {
    for await (const chunk of decode(incoming) as AsyncIterable<Buffer>) {
      if (head.length < 200) {
        head += chunk.toString('utf8', 0, 200);
        streamed = isEventStream(head);
      }
      bytes += chunk.length;
      const limit = MAX_MEGABYTES[streamed || isBulky ? 'bulky' : 'whole'];
      if (bytes > limit * 1e6) {
        stop('rejected', `the reply is over the limit of ${limit} MB`);
        return { text: '', cut };
      }
      chunks.push(chunk);
      if (!streamed) continue;
      recent = recent.slice(-32) + chunk.toString('latin1', writing ? Math.max(0, chunk.length - 32) : 0);
      writing ||= OUTPUT.test(recent);
      if (DONE.test(recent.slice(-32))) wait(CLOSING_SECONDS, 'the stream was left open');
      else if (writing && (!timer || chunk.includes('data:'))) wait(idleSeconds, silence);
    }
  } catch (error) {
    cut ??= { failure: 'broken', reason: formatDrop(error) };
  } finally {
    clearTimeout(timer);
  }
  const whole = Buffer.concat(chunks);
  const text = isBinary(incoming.headers['content-type'])
    ? whole.toString('latin1')
    : new TextDecoder().decode(whole);
  if (!cut) return { text };
  return { text: streamed ? text.slice(0, text.lastIndexOf('\n') + 1) : '', cut };
}

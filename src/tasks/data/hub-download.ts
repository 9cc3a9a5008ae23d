import { existsSync, readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DataSource } from '../../core/task.ts';
import { errorMessage } from '../../util/errors.ts';
import { download, HttpStatusError, TooLargeError } from '../../util/http.ts';
import { MAX_MEGABYTES } from './file.ts';
import type { HubFile } from './hub-address.ts';

export const TOKENS_PAGE = 'https://huggingface.co/settings/tokens';

const MAX_RETRIES = 4;
/** The hub counts requests over five minutes. */
const MAX_WAIT_SECONDS = 300;

/** A download that failed. The message is a clause, and never holds the token. */
export class HubFault extends Error {
  /** The hub's HTTP status, if it answered. */
  status?: number;
}

/** `token` is absent when there is none to send. `fault` then says why, unless none was set. */
export function findToken({ token, tokenFile }: DataSource['hub']): {
  token?: string;
  from: string;
  fault?: string;
} {
  let found = token?.trim();
  const from = found ? 'the environment' : tokenFile;
  try {
    if (!found && existsSync(tokenFile)) found = readFileSync(tokenFile, 'utf8').trim();
  } catch (error) {
    return { from, fault: `Cannot read the Hugging Face token in ${from}: ${errorMessage(error)}.` };
  }
  if (!found) return { from };
  if (/^[!-~]+$/.test(found)) return { token: found, from };
  return { from, fault: `The Hugging Face token in ${from} has a character that no token has.` };
}

function toFault(error: unknown, host: string, path: string): HubFault {
  if (error instanceof HttpStatusError) {
    const { status } = error;
    return Object.assign(new HubFault(`${host} answered ${status} for ${path}`), { status });
  }
  if (error instanceof TooLargeError) {
    return Object.assign(new HubFault(`it is over the limit of ${MAX_MEGABYTES} MB`), { status: 413 });
  }
  const reason = (error as NodeJS.ErrnoException).code ?? errorMessage(error);
  return new HubFault(`${host} is unreachable (${reason})`, { cause: error });
}

/** Waits and asks again when the hub limits its rate. The token goes to the hub's own host alone. */
export async function downloadFromHub(
  { repository, revision, path }: HubFile,
  token: string | undefined,
  { hub, notify }: DataSource,
): Promise<Uint8Array> {
  if (!/^https?:\/\//i.test(hub.endpoint) || !URL.canParse(hub.endpoint)) {
    throw new HubFault('HF_ENDPOINT is not an http or https URL');
  }
  const { host } = new URL(hub.endpoint);
  const file = [revision, ...path.split('/')].map(encodeURIComponent).join('/');
  const url = `${hub.endpoint}/datasets/${repository}/resolve/${file}`;
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  for (let retries = 0, waited = 0; ; retries++) {
    try {
      return await buffer(download(url, { headers, maxBytes: MAX_MEGABYTES * 1e6 }));
    } catch (error) {
      const limited = error instanceof HttpStatusError && error.status === 429 && retries < MAX_RETRIES;
      const seconds = limited ? (error.retryAfterSeconds ?? 2 ** retries) : Number.POSITIVE_INFINITY;
      waited += seconds;
      if (waited > MAX_WAIT_SECONDS) throw toFault(error, host, path);
      notify(`${host} limits downloads (429). Trying again in ${seconds} s.`);
      await sleep(seconds * 1000);
    }
  }
}

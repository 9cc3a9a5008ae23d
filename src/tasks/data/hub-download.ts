import { existsSync, readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { DataSource } from '../../core/task.ts';
import { errorMessage } from '../../util/errors.ts';
import { download, HttpStatusError, TooLargeError } from '../../util/http.ts';
import { retry } from '../../util/retry.ts';
import { isHttpUrl } from '../../util/values.ts';
import { MAX_MEGABYTES } from './file.ts';
import type { HubFile } from './hub-address.ts';

export const TOKENS_PAGE = 'https://huggingface.co/settings/tokens';

const ATTEMPTS = 5;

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

/**
 * Waits and asks again when the hub limits its rate. The token goes to the hub's own host alone. `nextQuery` asks for
 * the next page, if there is one.
 */
export async function askHub(
  route: string,
  subject: string,
  token: string | undefined,
  { hub, notify }: DataSource,
): Promise<{ bytes: Buffer; nextQuery?: string }> {
  if (!isHttpUrl(hub.endpoint)) {
    throw new HubFault('HF_ENDPOINT is not an http or https URL');
  }
  const { host } = new URL(hub.endpoint);
  let nextQuery: string | undefined;
  const options: Parameters<typeof download>[1] = {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    maxBytes: MAX_MEGABYTES * 1e6,
    onHeaders({ link }) {
      nextQuery = /(\?[^<>]*)>;\s*rel="next"/.exec(String(link))?.[1];
    },
  };
  const bytes = await retry(() => buffer(download(hub.endpoint + route, options)), {
    attempts: ATTEMPTS,
    backOffMs: 1000,
    mayPass: (error) => error instanceof HttpStatusError && error.status === 429,
    onWait: (seconds) => notify(`${host} limits downloads (429). Trying again in ${seconds} s.`),
  }).catch((error) => {
    throw toFault(error, host, subject);
  });
  return { bytes, nextQuery };
}

/** The revision is one part of a route, although it may hold slashes. */
export const routeTo = (revision: string, folders: string[]): string =>
  [revision, ...folders].map(encodeURIComponent).join('/');

export async function downloadFromHub(
  { repository, revision, path }: HubFile,
  token: string | undefined,
  source: DataSource,
): Promise<Uint8Array> {
  const route = `/datasets/${repository}/resolve/${routeTo(revision, path.split('/'))}`;
  return (await askHub(route, path, token, source)).bytes;
}

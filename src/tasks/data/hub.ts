import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { DataSource } from '../../core/task.ts';
import { errorMessage, SetupError } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';
import type { ReadOptions } from './entry.ts';
import { readRows } from './file.ts';
import { type HubFile, isPinned, parseHubAddress } from './hub-address.ts';
import { notifyOfDamage, saveToCache } from './hub-cache.ts';
import { downloadFromHub, findToken, HubFault, TOKENS_PAGE } from './hub-download.ts';
import { listOnHub, parseListing } from './hub-list.ts';
import { collectFile, type FileRows } from './read.ts';

/** How long the copy of a branch's file is used. A day follows the branch, and lets shards and reruns share one copy. */
const FRESH_MS = 24 * 60 * 60 * 1000;

function cureFor(status: number | undefined, { repository }: HubFile, hub: DataSource['hub']): string {
  const page = `https://huggingface.co/datasets/${repository}`;
  const { token, from, fault } = findToken(hub);
  if (status === 401) {
    // The hub answers a stranger in the same way for a private dataset and for one that does not exist.
    const cause = fault ?? (token ? `The token in ${from} was rejected.` : 'No token was found.');
    return `${cause} Check the dataset's name. If it is private or gated, set HF_TOKEN to a read token from ${TOKENS_PAGE}, or run \`hf auth login\`.`;
  }
  if (status === 403) {
    return `Accept its terms at ${page}, and set HF_TOKEN to a token of that account. A fine-grained one needs read access to it, at ${TOKENS_PAGE}.`;
  }
  if (status === 404) return `Check the name, the revision and the path against ${page}/tree/main.`;
  if (status === 413) return 'Name a smaller file.';
  if (status === 429) return 'Wait a few minutes, or set HF_TOKEN for a higher limit.';
  return 'Check the network, and HF_ENDPOINT if you have set it.';
}

const isDenial = (error: unknown): boolean =>
  error instanceof HubFault && (error.status === 401 || error.status === 403);

/** One thing that the hub has and the cache keeps: a file, or the list of the files that a `*` stands for. */
interface Resource<T> {
  /** Starts every message. */
  address: string;
  /** Its `path` is also its place in the cache. */
  file: HubFile;
  fetch(token: string | undefined): Promise<Uint8Array>;
  parse(bytes: Uint8Array): Promise<T>;
  /** Whether bytes that `parse` refused are still what the hub has, and so worth keeping. */
  isIntact(bytes: Uint8Array): Promise<boolean>;
}

async function fetchWithToken({ fetch }: Resource<unknown>, hub: DataSource['hub']): Promise<Uint8Array> {
  const { token } = findToken(hub);
  return fetch(token).catch(async (error) => {
    if (!token || !isDenial(error)) throw error;
    // Asks again without the token, so that a stale one does not lock a public file.
    return fetch(undefined).catch((again) => {
      throw isDenial(again) ? error : again;
    });
  });
}

/** Tells a file that the task cannot use from an error page or half a file. */
async function holdsRows(bytes: Uint8Array, name: string): Promise<boolean> {
  let rows = 0;
  const open =
    ({ names }: { names: string[] }) =>
    (): void => {
      if (names.length > 1) rows++;
    };
  return readRows(bytes, name, { open }).then(
    () => rows > 1,
    () => false,
  );
}

function readCopy(path: string): { bytes: Buffer; age: number } | undefined {
  try {
    return { bytes: readFileSync(path), age: Date.now() - statSync(path).mtimeMs };
  } catch {
    return undefined;
  }
}

/** Reads from the cache when that is up to date or the hub cannot be asked. */
async function readResource<T>(resource: Resource<T>, source: DataSource): Promise<T> {
  const { hub, notify } = source;
  const { address, file, parse, isIntact } = resource;
  const folder = join(source.cacheHome, 'datasets');
  const path = join(folder, file.repository, encodeURIComponent(file.revision), file.path);
  const cached = { label: address, folder, path };
  const failure = (cause: string, cure: string, error?: unknown): SetupError =>
    new SetupError(oneLine(`Cannot download ${address}: ${cause}. ${cure}`), 'DOWNLOAD_FAILED', error);

  let copy = readCopy(path);
  const parseCopy = async (): Promise<T | undefined> => {
    if (!copy) return undefined;
    const { bytes } = copy;
    return parse(bytes).catch(async (error) => {
      if (await isIntact(bytes)) throw error;
      notifyOfDamage(cached, notify);
      copy = undefined;
      return undefined;
    });
  };
  const current = copy && (hub.offline || isPinned(file) || copy.age < FRESH_MS) && (await parseCopy());
  if (current) return current;
  if (hub.offline) throw failure('HF_HUB_OFFLINE is set, and the cache has no copy', 'Unset it for one run.');

  const fallBack = async (cause: string, cure: string, error: unknown): Promise<T> => {
    const old = await parseCopy();
    if (!old) throw failure(cause, cure, error);
    notify(oneLine(`${address}: using the cached copy, which may be out of date, since ${cause}.`));
    return old;
  };
  let bytes: Uint8Array;
  try {
    bytes = await fetchWithToken(resource, hub);
  } catch (error) {
    if (!(error instanceof HubFault)) throw error;
    return fallBack(error.message, cureFor(error.status, file, hub), error);
  }

  let parsed: T;
  try {
    parsed = await parse(bytes);
  } catch (error) {
    if (!(await isIntact(bytes))) {
      const cause = `the hub sent no usable file (${errorMessage(error).replace(`${address}: `, '')})`;
      return fallBack(cause, 'Check the path, and HF_ENDPOINT if you have set it.', error);
    }
    // The file is sound, so it is kept. Mending a `map` then needs no second download.
    saveToCache(cached, bytes, notify);
    throw error;
  }
  if (copy && !copy.bytes.equals(bytes)) {
    notify(
      oneLine(`${address}: the file has changed on the hub. To pin it, add @<commit> to the dataset's name.`),
    );
  }
  saveToCache(cached, bytes, notify);
  return parsed;
}

/** Reads the file that an `hf://` address names, or each that its `*` stands for. */
export async function* readFromHub(
  address: string,
  reading: ReadOptions,
  source: DataSource,
): AsyncGenerator<FileRows> {
  const named = parseHubAddress(address);
  const listing: Resource<string[]> = {
    address,
    // Windows has no `*` in a file's name.
    file: { ...named, path: `${named.path.replaceAll('*', '%2A')}.list` },
    fetch: (token) => listOnHub(named, token, source),
    parse: async (bytes) => parseListing(bytes),
    isIntact: async () => false,
  };
  for (const path of named.path.includes('*') ? await readResource(listing, source) : [named.path]) {
    const file = { ...named, path };
    const name = address.slice(0, -named.path.length) + path;
    yield readResource(
      {
        address: name,
        file,
        fetch: (token) => downloadFromHub(file, token, source),
        parse: (bytes) => collectFile(bytes, name, reading),
        isIntact: (bytes) => holdsRows(bytes, name),
      },
      source,
    );
  }
}

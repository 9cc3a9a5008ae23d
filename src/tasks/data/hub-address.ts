import { formatOf } from './file.ts';
import { dataError } from './rows.ts';

/** A file of a dataset on the Hugging Face hub. */
export interface HubFile {
  /** `<owner>/<name>`. */
  repository: string;
  revision: string;
  /** With a `*`, it stands for several files. */
  path: string;
}

const ADDRESS = /^hf:\/\/datasets\/(\w[\w.-]*\/\w[\w.-]*)(?:@(refs\/(?:convert|pr)\/\w+|[^/]+))?\/(.+)$/;

export const isHubAddress = (data: string): boolean => data.startsWith('hf:');

export const isPinned = ({ revision }: HubFile): boolean => /^[0-9a-f]{40}$/i.test(revision);

/** Whether it stays inside the cache's folder. */
export const isSafePath = (path: string): boolean =>
  !path.split('/').some((part) => /^\.{0,2}$|[\\\p{Cc}\p{Cs}]/u.test(part));

export function parseHubAddress(address: string): HubFile {
  const refuse = (cure: string): Error => dataError(`data: cannot use ${address}. ${cure}`);
  const [, repository, written = 'main', path] = ADDRESS.exec(address) ?? [];
  if (!repository || !path) throw refuse('Write hf://datasets/<owner>/<name>[@<revision>]/<path>.');
  // The hub's own pages write its Parquet conversions in both of these ways.
  const revision = written === '~parquet' ? 'refs/convert/parquet' : written.replace(/%2f/gi, '/');
  // Both become a path in the cache.
  if (!isSafePath(`${revision}/${path}`)) {
    throw refuse('Its revision and path must have no empty part, no "." or "..", and no backslash.');
  }
  if (!path.endsWith('*') && !formatOf(path)) {
    throw refuse('Name a .csv, .tsv, .jsonl, .json or .parquet file, or several with a *.');
  }
  return { repository, revision, path };
}

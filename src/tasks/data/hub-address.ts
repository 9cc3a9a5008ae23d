import { SetupError } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';
import { formatOf } from './file.ts';

/** A file of a dataset on the Hugging Face hub. */
export interface HubFile {
  /** `<owner>/<name>`. */
  repository: string;
  revision: string;
  path: string;
}

const ADDRESS = /^hf:\/\/datasets\/(\w[\w.-]*\/\w[\w.-]*)(?:@(refs\/(?:convert|pr)\/\w+|[^/]+))?\/(.+)$/;

export const isHubAddress = (data: string): boolean => data.startsWith('hf:');

export const isPinned = ({ revision }: HubFile): boolean => /^[0-9a-f]{40}$/i.test(revision);

export function parseHubAddress(address: string): HubFile {
  const refuse = (cure: string): SetupError =>
    new SetupError(oneLine(`data: cannot use ${address}. ${cure}`), 'INVALID_DATA');
  const [, repository, written = 'main', path] = ADDRESS.exec(address) ?? [];
  if (!repository || !path) throw refuse('Write hf://datasets/<owner>/<name>[@<revision>]/<path>.');
  // The hub's own pages write its Parquet conversions in both of these ways.
  const revision = written === '~parquet' ? 'refs/convert/parquet' : written.replace(/%2f/gi, '/');
  // Both become a path in the cache.
  if (`${revision}/${path}`.split('/').some((part) => /^\.{0,2}$|[\\\p{Cc}\p{Cs}]/u.test(part))) {
    throw refuse('Its revision and path must have no empty part, no "." or "..", and no backslash.');
  }
  if (path.includes('*') || !formatOf(path)) {
    throw refuse('Name one .csv, .tsv, .jsonl, .json or .parquet file.');
  }
  return { repository, revision, path };
}

import { z } from 'zod';
import type { DataSource } from '../../core/task.ts';
import { parseJson } from '../../util/files.ts';
import { formatOf } from './file.ts';
import { type HubFile, isSafePath } from './hub-address.ts';
import { askHub, HubFault, routeTo } from './hub-download.ts';

/** A page has 1,000 entries. */
const MAX_PAGES = 100;

const pageSchema = z.array(z.object({ type: z.string(), path: z.string() }));
const listingSchema = z.array(z.string().refine(isSafePath)).nonempty();

/** A `*` stays within a folder, and a `**` stands for any number of folders. */
function toMatcher(pattern: string): RegExp {
  const escaped = pattern.replace(/[^\w*/]/g, '\\$&');
  return new RegExp(
    `^${escaped.replace(/\*\*\/|\*\*|\*/g, (stars) => ({ '**/': '(?:.*/)?', '**': '.*' })[stars] ?? '[^/]*')}$`,
  );
}

/** The paths of the data files that `path` matches, in order, as the JSON that the cache keeps. */
export async function listOnHub(
  { repository, revision, path }: HubFile,
  token: string | undefined,
  source: DataSource,
): Promise<Uint8Array> {
  const star = path.indexOf('*');
  const folders = path.slice(0, star).split('/').slice(0, -1);
  const route = `/api/datasets/${repository}/tree/${routeTo(revision, folders)}`;
  const matcher = toMatcher(path);
  const paths: string[] = [];
  let query: string | undefined = /\/|\*\*/.test(path.slice(star)) ? '?recursive=true' : '';
  for (let pages = 0; query !== undefined; pages++) {
    const { bytes, nextQuery } = await askHub(route + query, path, token, source);
    const { data: entries } = pageSchema.safeParse(parseJson(String(bytes)));
    if (!entries || pages === MAX_PAGES) throw new HubFault('the hub sent no usable list of files');
    const matches = entries.filter((entry) => entry.type === 'file' && matcher.test(entry.path));
    paths.push(...matches.map((entry) => entry.path).filter(formatOf));
    query = nextQuery;
  }
  if (paths.length === 0) throw Object.assign(new HubFault(`no data file matches ${path}`), { status: 404 });
  return Buffer.from(JSON.stringify(paths.sort()));
}

export function parseListing(bytes: Uint8Array): string[] {
  const { data: paths } = listingSchema.safeParse(parseJson(String(Buffer.from(bytes))));
  if (!paths) throw new Error('its list of files has a path that cannot be cached');
  return paths;
}

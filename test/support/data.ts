import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { loadQuestions } from '../../src/tasks/data/load.ts';
import { scratch } from './fixtures.ts';

/** Loads the questions of a task named `shop`, with the notices that it gave. */
export async function loadData(
  spec,
  { root = scratch(), data = undefined, url = '', token = undefined, offline = false } = {},
) {
  const notices = [];
  const hub = { endpoint: url, token, tokenFile: join(root, 'token'), offline };
  const source = {
    data,
    root,
    shuffle: 'none',
    hub,
    cacheHome: join(root, 'cache'),
    notify: (notice) => notices.push(notice),
  };
  return { ...(await loadQuestions({ name: 'shop', ...spec }, source)), notices };
}

export const loadFile = (name, content, spec = {}) =>
  loadData({ data: name, ...spec }, { root: scratch({ [name]: content }) });

export const jsonlOf = (...rows) => rows.map((row) => JSON.stringify(row)).join('\n');

/** `columns` has a list of values under each name. */
export const parquetOf = (columns, kvMetadata = undefined) =>
  Buffer.from(
    parquetWriteBuffer({
      columnData: Object.entries(columns).map(([name, data]) => ({ name, data })),
      kvMetadata,
    }),
  );

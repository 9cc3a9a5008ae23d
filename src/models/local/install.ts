import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StatusLine } from '../../core/chat.ts';
import { errorMessage, SetupError } from '../../util/errors.ts';
import { toWriteError } from '../../util/files.ts';
import { download } from '../../util/http.ts';
import { convert } from './convert.ts';
import { type Checkpoint, LOCAL_MODEL } from './model.ts';

/** Part of the file's name. Raise it when the converter's output changes. */
const CONVERSION = 1;
const BAR_WIDTH = 20;

export interface InstallOptions extends StatusLine {
  hubEndpoint: string;
  cacheHome: string;
  checkpoint: Checkpoint;
  signal: AbortSignal;
}

function formatBar(verb: string, share: number): string {
  const done = Math.min(share, 1);
  const filled = '#'.repeat(Math.floor(done * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
  return `${verb} ${LOCAL_MODEL.name} [${filled}] ${Math.floor(done * 100)}%`;
}

/** A file of the checkpoint, piece by piece. It throws at the end if the hash is not the pinned one. */
async function* downloadChecked(
  name: string,
  options: InstallOptions,
  onBytes: (count: number) => void,
): AsyncGenerator<Uint8Array> {
  const { repository, revision, files } = options.checkpoint;
  try {
    const hash = createHash('sha256');
    for await (const piece of download(
      `${options.hubEndpoint}/${repository}/resolve/${revision}/${name}`,
      options,
    )) {
      hash.update(piece);
      onBytes(piece.length);
      yield piece;
    }
    if (hash.digest('hex') !== files[name]) throw new Error('its SHA-256 is not that of the published file');
  } catch (error) {
    throw new SetupError(
      `Cannot download ${name} of ${repository}: ${errorMessage(error)}. Check the network and HF_ENDPOINT, or set MODEL_ID and OPENAI_BASE_URL to use a server.`,
      'DOWNLOAD_FAILED',
      error,
    );
  }
}

async function build(folder: string, options: InstallOptions): Promise<string> {
  const { signal } = options;
  let shown = '';
  let received = 0;
  function show(text: string): void {
    if (text !== shown) options.progress(text);
    shown = text;
  }
  for (const name of Object.keys(options.checkpoint.files)) {
    const pieces = downloadChecked(name, options, (count) => {
      received += count;
      show(formatBar('Downloading', received / (LOCAL_MODEL.downloadMegabytes * 1e6)));
    });
    await writeFile(join(folder, name), pieces);
  }
  const draft = join(folder, 'model.gguf');
  await writeFile(
    draft,
    convert(folder, (share) => show(formatBar('Converting', share))),
    { signal, flush: true },
  );
  return draft;
}

/** The path of the converted model, which is downloaded first if need be. It appears whole or not at all. */
export async function install(options: InstallOptions): Promise<string> {
  const { revision } = options.checkpoint;
  const path = join(
    options.cacheHome,
    'models',
    `${LOCAL_MODEL.name}-${revision.slice(0, 8)}-v${CONVERSION}-Q8_0.gguf`,
  );
  if (existsSync(path)) return path;
  options.notify(`Downloading ${LOCAL_MODEL.name} (${LOCAL_MODEL.downloadMegabytes} MB), once, to ${path}`);
  const drafts = `${path}.drafts`;
  let folder: string | undefined;
  try {
    await mkdir(drafts, { recursive: true });
    folder = await mkdtemp(join(drafts, 'run-'));
    await rename(await build(folder, options), path);
  } catch (error) {
    // Another run may have finished first, and swept this one's draft away.
    if (!existsSync(path)) throw toWriteError(path, error);
  } finally {
    options.progress('');
    // Once the model is there, every draft is waste, those of killed runs included.
    const waste = existsSync(path) ? drafts : folder;
    // A run that still holds its draft open removes it itself.
    if (waste) await rm(waste, { recursive: true, force: true }).catch(() => {});
  }
  return path;
}

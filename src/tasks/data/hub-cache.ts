import type { Notify } from '../../core/chat.ts';
import { ignoreInGit, writeAtomically } from '../../util/files.ts';
import { oneLine } from '../../util/text.ts';

/** Where a download is kept. */
interface CachedFile {
  /** Starts every notice. */
  label: string;
  /** The folder to keep out of git. */
  folder: string;
  path: string;
}

export function notifyOfDamage({ label }: CachedFile, notify: Notify): void {
  notify(oneLine(`${label}: the cached copy is damaged, so it has to be downloaded again.`));
}

/** Only warns if the cache cannot be written, since the run has its data. */
export function saveToCache({ label, folder, path }: CachedFile, bytes: Uint8Array, notify: Notify): void {
  try {
    ignoreInGit(folder);
    writeAtomically(path, [Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)]);
  } catch {
    notify(oneLine(`${label}: cannot write to ${folder}, so the next run will download it again.`));
  }
}

import { basename } from 'node:path';

/** As in `test-00000-of-00003.parquet`. Older uploads have a hash after it. */
const PART = /-\d+-of-(\d+)(-[\da-f]+)?(?=\.\w+$)/;

/** A warning if `files` are fewer than their names say that the split has. */
export function warnOfMissingFiles(files: string[]): string[] {
  const [first = ''] = files;
  const [, count, hash] = PART.exec(first) ?? [];
  if (!(files.length < Number(count))) return [];
  const pattern = basename(first).replace(PART, `-*-of-${count}${hash ? '-*' : ''}`);
  return [
    `this is ${files.length} of the ${Number(count)} parts of its split. To read every part that is there, name the file ${pattern}.`,
  ];
}

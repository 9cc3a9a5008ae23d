import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { SetupError } from '../../core/errors.ts';
import { parseJson, writeWhole } from '../../core/files.ts';
import { MANIFEST } from './layout.ts';

const VERSION = 1;

const manifestSchema = z.object({
  id: z.uuid(),
  /** A hash of all that shapes a request, the questions aside. */
  identity: z.string(),
  topologies: z.array(z.string().regex(/^[\w-]+$/)),
  /** Every row has a result, and none is an error. */
  finished: z.boolean(),
  /** A hash for each question that each topology is asked. */
  selection: z.array(z.string()),
});

/** `run.json`. */
export type Manifest = z.infer<typeof manifestSchema>;

export interface Wanted extends Pick<Manifest, 'identity' | 'selection'> {
  fresh: boolean;
  /** Under the UI or watch mode, a run that holds these questions is shown again. */
  watching: boolean;
}

/** `shown`: a finished run, read again. `excerpt`: some of another run's questions, whose files must stay. */
export type RunState = 'new' | 'resumed' | 'shown' | 'excerpt';

export function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) return undefined;
  const content = parseJson(readFileSync(path, 'utf8')) as { format_version?: number } | undefined;
  if (Number(content?.format_version) > VERSION) {
    throw new SetupError(`${path} was written by a newer vitest-proctor. Upgrade, or choose another folder.`);
  }
  return manifestSchema.safeParse(content).data;
}

export function writeManifest(folder: string, manifest: Manifest): void {
  writeWhole(join(folder, MANIFEST), `${JSON.stringify({ format_version: VERSION, ...manifest })}\n`);
}

/** How an earlier run relates to this one. Undefined when it is another run altogether. */
export function stateOf(earlier: Manifest | undefined, wanted: Wanted): RunState | undefined {
  if (wanted.fresh || earlier?.identity !== wanted.identity) return undefined;
  const held = new Set(earlier.selection);
  if (!wanted.selection.every((question) => held.has(question))) return undefined;
  if (wanted.selection.length < held.size) return wanted.watching ? 'excerpt' : undefined;
  if (!earlier.finished) return 'resumed';
  return wanted.watching ? 'shown' : 'new';
}

/** Of the time-stamped folders in `parent` that `accepts` lets in, the newest of this run, if it can be taken up. */
export function findEarlier(
  parent: string,
  wanted: Wanted,
  accepts: (folder: string) => boolean = () => true,
): string | undefined {
  const folders = existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : [];
  for (const folder of folders.filter(accepts).sort().reverse()) {
    const state = stateOf(readManifest(folder), wanted);
    if (state) return state === 'new' ? undefined : folder;
  }
  return undefined;
}

/** An unfinished run is resumed by the same command, and a finished one is run anew. */
export function setFinished({ folder, id }: { folder: string; id: string }, finished: boolean): void {
  const manifest = readManifest(folder);
  if (manifest?.id === id && manifest.finished !== finished) writeManifest(folder, { ...manifest, finished });
}

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { formatList } from '../util/text.ts';
import { type Artifacts, type Job, readArtifact, writeArtifact } from './artifacts.ts';
import type { Phase } from './grid.ts';

type Kind = 'job' | 'optimization' | 'selection' | 'test' | 'result';

export interface JobFolder {
  root: string;
  search: string;
  prompts: string;
  diff: string;
  journals: string;
  taskJournal: string;
  reflectionJournal: string;
  read<K extends Kind>(kind: K): Artifacts[K] | undefined;
  write<K extends Kind>(kind: K, content: Artifacts[K]): Artifacts[K];
}

export function openJobFolder(root: string): JobFolder {
  const journals = join(root, 'journal');
  return {
    root,
    search: join(root, 'optimization'),
    prompts: join(root, 'prompts'),
    diff: join(root, 'prompts.diff'),
    journals,
    taskJournal: join(journals, 'task.jsonl'),
    reflectionJournal: join(journals, 'reflection.jsonl'),
    read: (kind) => readArtifact(join(root, `${kind}.json`), kind),
    write(kind, content) {
      writeArtifact(join(root, `${kind}.json`), kind, content);
      return content;
    },
  };
}

function findDifferences(stored: Job, wanted: Job, phase: Phase): string[] {
  const listFacts = (job: Job): Record<string, unknown> => ({
    ...job.setup,
    ...job.cell,
    extractor_version: null,
    seed: job.optimizer_seed,
    budget: job.budget,
    margin: job.margin,
    // The later phases do not need the reflection model, so they need not name it.
    reflection: phase === 'validate' || phase === 'test' ? null : job.reflection,
  });
  const [before, now] = [listFacts(stored), listFacts(wanted)];
  const changed = Object.keys(now).filter(
    (name) => hashJson(before[name] ?? null) !== hashJson(now[name] ?? null),
  );
  if (changed.length === 0 && stored.condition_id !== wanted.condition_id)
    return ['other questions or sampling'];
  return changed.map((name) =>
    typeof before[name] === 'object' ? `other ${name}` : `${name} ${before[name]}, not ${now[name]}`,
  );
}

/** Refuses a folder that holds anything but this job, and gives the job as it stands there. It writes nothing. */
export function checkFolder(folder: JobFolder, job: Job, phase: Phase): Job {
  const { root } = folder;
  if (existsSync(root) && !statSync(root).isDirectory())
    throw new SetupError(`--out must be a folder, and ${root} is a file.`);
  const stored = folder.read('job');
  const names = existsSync(root) ? readdirSync(root) : [];
  // A `.log` file is allowed, since the shell may have made one for this very command.
  const foreign = names.filter((name) => !/^\.|\.log$/.test(name) && join(root, name) !== folder.journals);
  if (!stored && foreign.length > 0) {
    throw new SetupError(
      `${root} holds files of something else (${formatList(foreign, 3)}). Give --out a new or empty folder.`,
    );
  }

  const searched = folder.read('optimization') !== undefined;
  // A stored job that never got a reply, as after a mistyped model, is replaced by the new one.
  const begun = stored && (searched || existsSync(folder.taskJournal));
  const changed = begun ? findDifferences(stored, job, phase) : [];
  if (changed.length > 0) {
    throw new SetupError(
      `${root} holds another job (${formatList(changed, 3)}). Give --out a new folder, or repeat that job's options.`,
    );
  }
  if (phase === 'validate' && !searched) {
    throw new SetupError(`--phase validate needs optimization.json in ${root}. Run --phase optimize first.`);
  }
  if (phase === 'test' && !(searched && folder.read('selection'))) {
    throw new SetupError(`--phase test needs selection.json in ${root}. Run --phase validate first.`);
  }
  if (!begun) return job;
  // Adds any nonconformity that the stored `job.json` lacks.
  return { ...stored, nonconformities: [...new Set([...stored.nonconformities, ...job.nonconformities])] };
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Endpoint, StatusLine } from '../core/chat.ts';
import type { Variant } from '../core/variant.ts';
import { connect } from '../engine/connect.ts';
import type { ModelSettings } from '../engine/model.ts';
import { readSampling } from '../engine/variants.ts';
import type { Ledger } from '../models/metering.ts';

import { lockFolder, unlockFolder } from '../results/store/lock.ts';
import { EndpointError } from '../util/errors.ts';
import { ignoreInGit, writeAtomically } from '../util/files.ts';
import type { Job, Optimization, Selection, Test } from './artifacts.ts';
import { checkReflector } from './auxiliary-models.ts';
import { evaluatePair } from './evaluation.ts';
import type { Phase } from './grid.ts';
import { evaluationVariant, type Splits } from './job.ts';
import { checkFolder, type JobFolder } from './job-folder.ts';
import type { Method, TeamShape } from './method.ts';
import type { ReflectionSettings } from './reflection-settings.ts';
import { runSearch } from './search.ts';
import { diffPrompts, selectPrompts, summarizeJob, summarizeTest } from './selection.ts';

export interface JobRequest {
  job: Job;
  phase: Phase;
  method: Method;
  variant: Variant;
  team: TeamShape;
  splits: Splits;
  settings: ModelSettings;
  reflection: ReflectionSettings | undefined;
  folder: JobFolder;
  evaluations: string;
  /** The task or agent is the user's code, in which a change cannot be seen. Its scores are never reused. */
  ownCode: boolean;
  status: StatusLine;
  ledger: Ledger;
}

/** As far as the job has got. `outage` says why the test has no figures. */
export interface JobProgress {
  job: Job;
  optimization: Optimization;
  selection?: Selection;
  test?: Test;
  outage?: string;
}

async function optimize(request: JobRequest, job: Job, model: Endpoint): Promise<Optimization> {
  const { method, variant, team, splits, settings, reflection, folder, status } = request;
  const own =
    reflection &&
    !reflection.shared &&
    (await connect(reflection, {
      status,
      ledger: request.ledger,
      journal: { path: folder.reflectionJournal },
    }));
  try {
    const sampling = readSampling((reflection ?? settings).options);
    const reflector = {
      model: own || model,
      sampling,
      contextLimit: reflection?.contextLimit ?? 0,
      shared: !own,
    };
    if (reflection) await checkReflector(reflector);
    folder.write('job', job);
    const { train, validation } = splits;
    const inputs = { method, variant, team, train, validation, budget: job.budget, model, reflector };
    return folder.write('optimization', await runSearch({ ...inputs, status, folder: folder.search }));
  } finally {
    if (own) await own.close();
  }
}

/** Writes the selected prompts as a folder that `EVAL_PROMPTS` can run, and their diff from the seed prompts. */
function deploy({ folder, variant }: JobRequest, { seed_bundle, deployed_bundle }: Selection): void {
  for (const [role, prompt] of Object.entries(deployed_bundle.roles)) {
    writeAtomically(
      join(folder.prompts, variant.topology.name, variant.task.name, `${role}.txt`),
      `${prompt}\n`,
    );
  }
  writeAtomically(folder.diff, diffPrompts(seed_bundle, deployed_bundle));
}

async function runPhases(request: JobRequest, job: Job, model: Endpoint): Promise<JobProgress> {
  const { phase, splits, settings, folder, status, ownCode } = request;
  /** With the user's code, a phase that is asked for runs again. Stored replies make that free if no request has changed. */
  const isRedone = (name: Phase): boolean => ownCode && (phase === name || phase === 'all');
  const optimization =
    (!isRedone('optimize') && folder.read('optimization')) || (await optimize(request, job, model));
  if (phase === 'optimize') return { job, optimization };

  const variant = evaluationVariant(request.variant, settings);
  const inputs = { job, variant, model, status, folder: request.evaluations, ownCode };
  let selection = folder.read('selection');
  if (!selection || isRedone('validate')) {
    const scores = await evaluatePair(inputs, 'validation', splits.validation, optimization.incumbent_bundle);
    // An outage stops the job here, since the selection is final and needs every row's score.
    if (scores.outage) throw new EndpointError(scores.outage);
    selection = selectPrompts(job, optimization.incumbent_bundle, scores);
    deploy(request, selection);
    folder.write('selection', selection);
  }
  if (phase === 'validate') return { job, optimization, selection };

  let test = folder.read('test');
  let outage: string | undefined;
  if (isRedone('test') || !test?.valid_for_aggregation || test.selection_id !== selection.selection_id) {
    const scores = await evaluatePair(inputs, 'test', splits.test, selection.deployed_bundle);
    const ids = splits.test.map(({ id }) => id);
    test = folder.write('test', summarizeTest(selection, ids, scores));
    outage = scores.outage;
  }
  folder.write('result', summarizeJob(job, optimization, selection, test));
  return { job, optimization, selection, test, outage };
}

/** Does whatever the folder lacks of the phases asked for: search, validate and seal, then test. */
export async function runJob(request: JobRequest): Promise<JobProgress> {
  const { folder, phase, settings, status } = request;
  checkFolder(folder, request.job, phase);
  ignoreInGit(folder.root);
  lockFolder(folder.root);
  try {
    // Again, since another job may have started here before the lock was ours.
    const job = checkFolder(folder, request.job, phase);
    if (existsSync(folder.taskJournal) && (request.ownCode || !folder.read('optimization'))) {
      status.notify('Resuming the search: replies in its journal are not paid for again.');
    }
    ignoreInGit(folder.journals);
    const model = await connect(settings, {
      status,
      ledger: request.ledger,
      journal: { path: folder.taskJournal },
    });
    return await runPhases(request, job, model).finally(model.close);
  } finally {
    unlockFolder(folder.root);
  }
}

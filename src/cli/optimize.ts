import { join, resolve, sep } from 'node:path';
import { printEstimate } from '../../reporters/estimate.ts';
import { formatJobReport, warnOfQuotes } from '../../reporters/optimizer.ts';
import { createStatusLine, getTerminalColumns } from '../../reporters/progress.ts';
import { BUILT_IN_TASKS, type BuiltInName } from '../benchmarks/built-in.ts';
import type { Question, Task } from '../core/task.ts';
import { roleNames } from '../core/topology.ts';
import type { Variant } from '../core/variant.ts';
import { openLedger } from '../engine/connect.ts';
import { estimateShares } from '../engine/estimate.ts';
import { chooseModel, formatDemoNotice } from '../engine/model.ts';
import { loadDataset } from '../engine/questions.ts';
import { checkExpected, checkQuestions, configureTask, planVariants } from '../engine/variants.ts';
import { FULL_BUDGET, MAX_BUDGET, type Phase } from '../optimize/grid.ts';
import { createJob, findGridViolations, selectSplits } from '../optimize/job.ts';
import { openJobFolder } from '../optimize/job-folder.ts';
import type { Family, TeamShape } from '../optimize/method.ts';
import { METHODS, type MethodName } from '../optimize/methods/index.ts';
import { type JobRequest, runJob } from '../optimize/protocol.ts';
import { createQuoteFinder } from '../optimize/quotes.ts';
import { resolveReflectionSettings } from '../optimize/reflection-settings.ts';
import { checkValue, type OptionLayer } from '../options/resolve.ts';
import type { OptionName, Options } from '../options/schema.ts';
import { ids, rate, text, whole } from '../options/value-types.ts';
import { topologyFamily } from '../topologies/index.ts';
import { SetupError } from '../util/errors.ts';
import { shippedPath } from '../util/paths.ts';
import { PLAIN_FRAMEWORK, resolveOptimizerSettings } from './optimize-settings.ts';

interface OptimizeFlags {
  file?: string;
  method: MethodName;
  out: string;
  dataset: BuiltInName;
  phase: Phase;
  framework?: string;
  budget?: string;
  margin?: string;
  taskEndpoints?: string;
  evaluationCache?: string;
  exclude?: string;
  logLevel?: string;
}

/** What a job optimizes. */
interface Subject {
  task: Task;
  root: string;
  /** Layers of options, the strongest first. */
  code: OptionLayer[];
  close?(): Promise<void>;
}

async function loadSubject({ file, dataset }: OptimizeFlags): Promise<Subject> {
  if (!file) return { task: BUILT_IN_TASKS[dataset](), root: process.cwd(), code: [] };
  const { loadEvalFile } = await import('../vitest/load-eval.ts');
  const { evals, root, pluginOptions, close } = await loadEvalFile(file, process.cwd());
  const [only, ...more] = evals;
  if (only && more.length === 0) return { task: only.task, root, code: [only.own, pluginOptions], close };
  await close();
  throw new SetupError(
    `${file} declares ${evals.length} evals, and a job optimizes one. Give that one a file of its own.`,
  );
}

function toTeamShape(
  { task, topology, teamSize, agent }: Variant,
  { topology: [choice] }: Options,
): TeamShape {
  const builtIn = typeof choice === 'string' ? (topologyFamily(choice) as Family) : 'custom';
  return {
    family: agent ? 'agent' : builtIn,
    roles: roleNames(topology),
    feeds: topology.feeds,
    size: teamSize,
    task: task.name,
    withoutContract: Boolean(agent) || !(task.contract.opening || task.multipleChoice),
  };
}

/** Checks all that can be checked without a request, and touches no job folder. */
async function prepare(
  subject: Subject,
  own: OptimizeFlags,
  flags: OptionLayer,
  unused: OptionName[],
): Promise<JobRequest & { confidential: boolean }> {
  const budget = checkValue(whole(1, MAX_BUDGET), '--budget', own.budget ?? FULL_BUDGET);
  const margin = checkValue(rate, '--margin', own.margin ?? 0);
  const exclude = own.exclude === undefined ? [] : checkValue(ids, '--exclude', own.exclude);
  const folder = openJobFolder(resolve(checkValue(text, '--out', own.out)));
  if ((folder.root + sep).startsWith(shippedPath('prompts') + sep)) {
    throw new SetupError(
      '--out is among the built-in prompts, which are never written. Choose another folder.',
    );
  }
  const loud = own.logLevel && { quiet: !/DEBUG|INFO/.test(own.logLevel) };
  const given = resolveOptimizerSettings({ ...loud, ...flags }, own, subject);
  const status = createStatusLine({ columns: getTerminalColumns(), quiet: given.options.quiet });
  const settings = chooseModel(given, status.notify);
  const { method } = await METHODS[own.method]();
  const task = configureTask(subject.task, settings.options);
  const [variant] = planVariants(task, settings, status.notify) as [Variant];

  const team = toTeamShape(variant, settings.options);
  if (team.roles.length === 0) {
    throw new SetupError(
      'The agent has no prompts to optimize. Give it as { name, prompts, run }, and read them from its context.',
    );
  }
  const lack = method.findLack?.(team);
  if (lack)
    throw new SetupError(`${own.method} needs ${lack}. Use --method gepa or mipro, which always work.`);
  const { family } = team;
  const { name } = variant.topology;
  const isOwnTeam = family === 'agent' || family === 'custom';
  const cell = {
    method: own.method,
    dataset: task.name,
    topology: isOwnTeam ? name : family,
    framework: isOwnTeam ? family : name.slice(family.length + 1) || PLAIN_FRAMEWORK,
    team_size: variant.teamSize,
    communication: variant.communication,
    model: settings.modelName,
  };
  const outside = findGridViolations(cell, method, settings.options.seed, !own.file);
  if (settings.fallback) status.notify(formatDemoNotice('a few questions', task.name));
  const ignored = unused.flatMap((name) => settings.setBy[name] ?? []);
  if (ignored.length > 0) status.notify(`proctor optimize does not use ${ignored.join(', ')}.`);

  const searching = own.phase === 'all' || own.phase === 'optimize';
  const reflection =
    method.reflects && searching ? resolveReflectionSettings(settings, status.notify) : undefined;
  const dataset = await loadDataset(variant.task, settings, status.notify);
  const splits = selectSplits(dataset, settings.options, exclude);
  checkQuestions(variant, settings, Object.values(splits).flat());
  checkExpected(task, Object.values(splits).flat());
  return {
    job: createJob({
      cell,
      outside,
      budget,
      margin,
      variant,
      settings,
      reflection,
      data: dataset.name,
      splits,
    }),
    phase: own.phase,
    method,
    variant,
    team,
    ownCode: Boolean(own.file),
    splits,
    settings,
    reflection,
    folder,
    evaluations: resolve(own.evaluationCache ?? join(folder.root, 'evaluations')),
    status,
    ledger: await openLedger([settings, ...(reflection ? [reflection] : [])]),
    confidential: dataset.confidential,
  };
}

/** `flags` are the ordinary options, of which the `unused` can still arrive as variables. */
export async function optimize(
  own: OptimizeFlags,
  flags: OptionLayer,
  unused: OptionName[],
): Promise<number> {
  const subject = await loadSubject(own);
  try {
    const request = await prepare(subject, own, flags, unused);
    return await (request.settings.options.dryRun ? estimateJob(request) : runAndReport(request));
  } finally {
    await subject.close?.();
  }
}

async function estimateJob({ job, variant, settings, splits }: JobRequest): Promise<number> {
  const searched = [...splits.train, ...splits.validation];
  const scored = [...splits.validation, ...splits.test];
  const search = Array.from(
    { length: job.budget },
    (_, index) => searched[index % searched.length] as Question,
  );
  const part = { setup: job.setup, selected: 0, seconds: 0 };
  printEstimate(
    await estimateShares(
      [{ variant, model: settings, part, questions: [...search, ...scored, ...scored] }],
      settings,
    ),
  );
  console.error(
    ' Those are the most rollouts that the job can make. Its requests for reflection come on top.',
  );
  return 0;
}

async function runAndReport(request: JobRequest & { confidential: boolean }): Promise<number> {
  const { settings, splits, status } = request;
  const progress = await runJob(request);
  const { job, optimization, selection, test, outage } = progress;

  const quotes = createQuoteFinder([...splits.train, ...splits.validation]);
  const lines = [
    ...(settings.options.quiet ? [] : formatJobReport(request, progress, quotes)),
    ...warnOfQuotes(optimization.incumbent_bundle, quotes, request.confidential),
    ...(settings.fallback ? [formatDemoNotice('a few questions', request.variant.task.name)] : []),
    ...(outage ? [`The test has no result: ${outage}`] : []),
  ];
  for (const line of lines) status.notify(line);
  const reached = test ? 'completed' : selection ? 'validated' : 'optimized';
  const summary = {
    status: outage ? 'incomplete' : reached,
    cell_id: job.cell_id,
    baseline_mean: test?.baseline_mean ?? null,
    deployed_mean: test?.deployed_mean ?? null,
    delta_pp: test?.delta_pp ?? null,
    delta_pp_ci95: test?.delta_pp_ci95 ?? null,
    valid_for_aggregation: test?.valid_for_aggregation ?? false,
    fallback_reason: selection?.fallback_reason ?? null,
  };
  console.log(JSON.stringify(summary));
  return outage ? 2 : 0;
}

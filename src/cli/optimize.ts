import { join, resolve, sep } from 'node:path';
import { formatJobReport, warnOfQuotes } from '../../reporters/optimizer.ts';
import { createStatusLine, getTerminalColumns } from '../../reporters/progress.ts';
import { roleNames } from '../core/topology.ts';
import type { Variant } from '../core/variant.ts';
import { chooseModel, formatDemoNotice } from '../engine/model.ts';
import { loadDataset } from '../engine/questions.ts';
import { checkQuestions, configureTask, planVariants } from '../engine/variants.ts';
import { FULL_BUDGET, type Phase } from '../optimize/grid.ts';
import { describeJob, findGridViolations, selectSplits } from '../optimize/job.ts';
import { openJobFolder } from '../optimize/job-folder.ts';
import type { Family } from '../optimize/method.ts';
import { METHODS, type MethodName } from '../optimize/methods/index.ts';
import { type JobRequest, runJob } from '../optimize/protocol.ts';
import { createQuoteFinder } from '../optimize/quotes.ts';
import { resolveReflectionSettings } from '../optimize/reflection-settings.ts';
import { checkValue, type OptionLayer } from '../options/resolve.ts';
import type { OptionName } from '../options/schema.ts';
import { ids, rate, text, whole } from '../options/value-types.ts';
import { BUILT_IN_TASKS, type BuiltInName } from '../tasks/built-in.ts';
import { topologyFamily } from '../topologies/index.ts';
import { SetupError } from '../util/errors.ts';
import { shippedPath } from '../util/paths.ts';
import { PLAIN_FRAMEWORK, resolveOptimizerSettings } from './optimize-settings.ts';

interface OptimizeFlags {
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
  allowAnyCell?: boolean;
  logLevel?: string;
}

/** Checks all that can be checked without a request, and touches no job folder. */
async function prepare(
  own: OptimizeFlags,
  flags: OptionLayer,
  unused: OptionName[],
): Promise<JobRequest & { confidential: boolean }> {
  const budget = checkValue(whole(1, FULL_BUDGET), '--budget', own.budget ?? FULL_BUDGET);
  const margin = checkValue(rate, '--margin', own.margin ?? 0);
  const exclude = own.exclude === undefined ? [] : checkValue(ids, '--exclude', own.exclude);
  const folder = openJobFolder(resolve(checkValue(text, '--out', own.out)));
  if ((folder.root + sep).startsWith(shippedPath('prompts') + sep)) {
    throw new SetupError(
      '--out is among the built-in prompts, which are never written. Choose another folder.',
    );
  }
  const loud = own.logLevel && { quiet: !/DEBUG|INFO/.test(own.logLevel) };
  const { key, ...given } = resolveOptimizerSettings({ ...loud, ...flags }, own);
  const status = createStatusLine({ columns: getTerminalColumns(), quiet: given.options.quiet });
  const settings = chooseModel(given, status.notify);
  const { method } = await METHODS[own.method]();
  const task = configureTask(BUILT_IN_TASKS[own.dataset](), settings.options);
  const [variant] = planVariants(task, settings, status.notify) as [Variant];

  const family = topologyFamily(key) as Family;
  const cell = {
    method: own.method,
    dataset: own.dataset,
    topology: family,
    framework: key.slice(family.length + 1) || PLAIN_FRAMEWORK,
    team_size: variant.teamSize,
    communication: variant.communication,
    model: settings.modelName,
  };
  const outside = findGridViolations(cell, method, settings.options.seed);
  if (settings.fallback) status.notify(formatDemoNotice('a few questions', task.name));
  if (outside.length > 0 && !own.allowAnyCell) {
    throw new SetupError(
      `This job is outside the reference's grid (${outside.join(', ')}). Add --allow-any-cell to run it.`,
    );
  }
  const ignored = unused.flatMap((name) => settings.setBy[name] ?? []);
  if (ignored.length > 0) status.notify(`proctor optimize does not use ${ignored.join(', ')}.`);

  const searching = own.phase === 'all' || own.phase === 'optimize';
  const reflection =
    method.reflects && searching ? resolveReflectionSettings(settings, status.notify) : undefined;
  const dataset = await loadDataset(variant.task, settings, status.notify);
  const splits = selectSplits(dataset, settings.options, exclude);
  checkQuestions(variant, Object.values(splits).flat());
  return {
    job: describeJob({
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
    team: { family, roles: roleNames(variant.topology), size: variant.teamSize, task: task.name },
    splits,
    settings,
    reflection,
    folder,
    evaluations: resolve(own.evaluationCache ?? join(folder.root, 'evaluations')),
    status,
    confidential: dataset.confidential,
  };
}

/** `flags` are the ordinary options, of which the `unused` can still arrive as variables. */
export async function optimize(
  own: OptimizeFlags,
  flags: OptionLayer,
  unused: OptionName[],
): Promise<number> {
  const request = await prepare(own, flags, unused);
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

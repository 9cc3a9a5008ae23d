import { type CaseResult, countRequests, type Rollout, type Status } from '../core/case-result.ts';
import type { Endpoint, Notify, StatusLine } from '../core/chat.ts';
import { rollout } from '../core/rollout.ts';
import { resolveDownloadPaths } from '../options/environment.ts';
import type { Settings } from '../options/resolve.ts';
import { createEarlyStopTest } from '../results/early-stop.ts';
import { namePart } from '../results/parts.ts';
import { redactResult, redactTrace } from '../results/redact.ts';
import { nestDestination } from '../results/store/layout.ts';
import { openRun, type RunFolder } from '../results/store/run-folder.ts';
import { openResultWriter } from '../results/write.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { watchAgent } from './agent-check.ts';
import { connectAll } from './connect.ts';
import { type FinishedRun, finishRun } from './finish.ts';
import { readGroups } from './groups.ts';
import { formatDemoNotice } from './model.ts';
import type { EvalCase, EvalHeader, EvalPlan, VariantProgress } from './plan.ts';
import { createScheduler, type Scheduler } from './scheduler.ts';

export interface ProgressMeter {
  add(result: CaseResult): void;
  stop(): void;
}

/** A case that is on disk, where it takes this many bytes. */
export interface StoredCase extends Rollout {
  bytes: { row: number; trace: number };
}

/** One eval while its cases run. */
export interface EvalRun {
  /** Undefined when the case was not asked, after an early stop or for `maxCost`. */
  runCase(item: EvalCase, signal?: AbortSignal): Promise<StoredCase | undefined>;
  /** Waits for the cases that have begun, judges the run and writes its files. The folder stays locked. */
  finish(): Promise<FinishedRun>;
}

/** Where a run's files go. Evals that `share` a command's `outDir` or `out` get a subfolder each. */
export function chooseDestination(
  { options, setBy, root, variables }: Settings,
  { name, options: own }: EvalHeader,
  shared: boolean,
): { outDir: string | undefined; out: string | undefined; root: string; cacheHome: string } {
  const isOwn = (['outDir', 'out'] as const).every((key) => !setBy[key] || (setBy[key] === key && own[key]));
  const { cacheHome } = resolveDownloadPaths(variables);
  return { ...nestDestination(options, shared && !isOwn ? name : ''), root, cacheHome };
}

function openFolder(
  { settings, models, header, command, earlyStop, cases }: EvalPlan,
  shared: boolean,
  notify: Notify,
): RunFolder {
  const { baseline, fresh, resume, redact, cacheMode } = settings.options;
  // How replies are read and scored, and what the file is called, change no request.
  const setups = header.parts.map(
    ({
      setup: {
        extraction: _,
        extractor_version: _version,
        data: _data,
        scorers: _scorers,
        pass_score: _pass,
        task_version: _taskVersion,
        role_models: { judge: _judge, ...roles } = {},
        ...setup
      },
    }) => (Object.keys(roles).length > 0 ? { ...setup, roles } : setup),
  );
  const topologies = header.parts.map(namePart);
  const label = [
    header.parts[0]?.setup.data,
    models.length > 1 ? 'models' : topologies.length > 1 ? 'topologies' : topologies[0],
    shared && header.name,
  ];
  const request = {
    ...chooseDestination(settings, header, shared),
    topologies,
    baseline,
    fresh,
    resume,
    redact,
    earlyStop,
    evalName: shared ? header.name : undefined,
    command: command.key,
    watching: command.watching,
    label: label.filter(Boolean).join('-'),
    identity: hashJson([setups, cacheMode === 'replay', ...(models.length > 1 ? [topologies] : [])]),
    family: hashJson([...new Set(cases.map(({ content }) => content))].sort()).slice(0, 16),
    several_models: models.length > 1 || undefined,
    // Correcting a free-text question's expected answer changes no request either.
    selection: cases.map(
      ({ part, question, content, repeat }) =>
        `${(question.given ? hashJson([question.id, question.text]) : content).slice(0, 12)}:${header.parts.indexOf(part)}:${repeat}`,
    ),
  };
  return openRun(request, notify);
}

/** Tests the outcomes in the order that they were asked, since the quickest answers are not a fair sample. */
function watchForEarlyStop(
  part: VariantProgress,
  cases: EvalCase[],
  minAccuracy: number,
): (item: EvalCase, status: Status) => void {
  const test = createEarlyStopTest(cases.length, minAccuracy);
  const arrived = new Map<EvalCase | undefined, Status>();
  let next = 0;
  return (item, status) => {
    arrived.set(item, status);
    for (let due = arrived.get(cases[next]); due && !part.early; due = arrived.get(cases[++next]))
      part.early = test(due);
  };
}

/** A bug in a user's topology may quote a reply, as `JSON.parse` does. Where it happened is still shown. */
function withoutMessage(error: unknown): unknown {
  if (error instanceof SetupError) return error;
  const frames = String(Object(error).stack)
    .split('\n')
    .filter((line) => /^ {4}at .*:\d+:\d+\)?$/.test(line));
  const message = 'The topology threw an error, whose message redact hides.';
  return Object.assign(new Error(message), { stack: [`Error: ${message}`, ...frames].join('\n') });
}

/** Opens the run's folder and model. `plan.cases` are the cases that the caller is going to ask for. */
export async function startRun(
  plan: EvalPlan,
  { status, meter, shared = false }: { status: StatusLine; meter: ProgressMeter; shared?: boolean },
): Promise<EvalRun> {
  const { settings, models, ledger, command, header, cases } = plan;
  const { redact, minAccuracy = 0 } = settings.options;
  const watchers = new Map<VariantProgress, ReturnType<typeof watchForEarlyStop>>();
  for (const part of header.parts) {
    const own = cases.filter((item) => item.part === part);
    part.selected = new Set(own.map(({ position }) => position)).size;
    if (plan.earlyStop && own.length > 0) watchers.set(part, watchForEarlyStop(part, own, minAccuracy));
  }
  const { data, task = '' } = header.parts[0]?.setup ?? {};
  if (header.demo) status.notify(formatDemoNotice(`the ${data} questions`, task));
  const folder = openFolder(plan, shared, status.notify);
  header.run = folder;
  ledger.spent = command.spent ?? 0;
  const endpoints = await connectAll(models, { status, ledger, journalPath: folder.journal });
  const writer = openResultWriter(folder.folder);
  // Each model has its own queue, so that a slow or dead one holds up no other.
  const schedulers = endpoints.map((endpoint, index) =>
    createScheduler(endpoint, {
      isFatal: (error) => error instanceof SetupError,
      most: cases.find(({ model }) => model === models[index])?.variant.agent?.maxCases,
    }),
  );
  const checkAgent = watchAgent(plan);
  const started = new Map<VariantProgress, number>();

  async function runCase(item: EvalCase, signal?: AbortSignal): Promise<StoredCase | undefined> {
    const { variant, part, question, repeat, position } = item;
    if (part.early) return undefined;
    const model = endpoints[models.indexOf(item.model)] as Endpoint;
    const start = started.get(part) ?? performance.now();
    started.set(part, start);
    const whole = await rollout(variant, model, question, { repeat, signal }).catch((error) => {
      throw redact ? withoutMessage(error) : error;
    });
    if (whole.result.tally?.overBudget) {
      part.overBudget = whole.result.tally.fatal;
      if (countRequests(whole.result) === 0) return undefined;
    }
    checkAgent(item, whole.result);
    if (plan.by.length > 0) whole.result.groups = readGroups(question, plan.by);
    part.seconds = (performance.now() - start) / 1000;
    const { result, trace } = redact
      ? { result: redactResult(whole.result), trace: redactTrace(whole.trace) }
      : whole;
    const bytes = writer.add(namePart(part), position, result, trace);
    meter.add(result);
    watchers.get(part)?.(item, result.status);
    return { result, trace, bytes };
  }

  return {
    runCase: (item, signal) =>
      (schedulers[models.indexOf(item.model)] as Scheduler).start(() => runCase(item, signal)),
    async finish() {
      for (const scheduler of schedulers) await scheduler.drain();
      meter.stop();
      await endpoints[0]?.close();
      command.spent = ledger.spent;
      return finishRun(plan, folder, writer);
    },
  };
}

import pLimit from 'p-limit';
import { type CaseResult, countRequests, type Trace } from '../core/case-result.ts';
import type { Endpoint, StatusLine } from '../core/chat.ts';
import { rollout } from '../core/rollout.ts';
import { formatBlindness } from '../models/metering.ts';
import { createEarlyVerdict, hasExactTest } from '../results/early-verdict.ts';
import { isNamed } from '../results/gate-thresholds.ts';
import { namePart } from '../results/parts.ts';
import { redactCase } from '../results/redact.ts';
import { isSameEval, listRuns } from '../results/store/history.ts';
import { openRun } from '../results/store/run-folder.ts';
import { openResultWriter } from '../results/write.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { watchAgent } from './agent-check.ts';
import { countSelected, hashCase } from './cases.ts';
import { connectAll } from './connect.ts';
import { inAskedOrder } from './early-stopping.ts';
import { type FinishedRun, finishRun } from './finish.ts';
import { formatDemoNotice } from './model.ts';
import type { EvalCase, EvalPlan, VariantProgress } from './plan.ts';
import { recordMeta } from './question-meta.ts';
import { createRunRequest } from './run-request.ts';
import { createScheduler, type Scheduler } from './scheduler.ts';
import { chooseTerms, readBaselines, recordTerms, type Terms } from './terms.ts';

export interface ProgressMeter {
  add(result: CaseResult): void;
  stop(): void;
}

/** A case that is on disk, where it takes this many bytes. */
export interface StoredCase {
  result: CaseResult;
  trace: Trace | undefined;
  bytes: { row: number; trace: number };
  /** Set where it was read from a run's files, or ran as a trial. */
  origin?: 'files' | 'trial';
}

/** One eval while its cases run. */
export interface EvalRun {
  /** Undefined after an early stop, once `maxCost` is spent, and when the files that are shown lack the case. */
  runCase(item: EvalCase, signal?: AbortSignal): Promise<StoredCase | undefined>;
  /** Waits for the cases that have begun, judges the run and writes its files. The folder stays locked. */
  finish(): Promise<FinishedRun>;
}

/** Returns what takes a part's results, and sets `part.early` once they settle its verdict. */
function watchForEarlyStop(
  part: VariantProgress,
  cases: EvalCase[],
  { gates, baselines }: Terms,
  planned: Map<string, string>,
): (item: EvalCase, result: CaseResult) => void {
  const first = cases.filter(
    ({ question, repeat }) => repeat === 0 && isNamed(question, gates.mustPass ?? []),
  );
  const course = {
    questions: planned,
    fixed: first.length,
    repeats: part.setup.repeats,
    passWhen: part.setup.pass_when,
  };
  const settle = createEarlyVerdict(
    { ...gates, baseline: baselines.get(namePart(part)) ?? gates.baseline },
    course,
  );
  return inAskedOrder(cases, (result) => {
    part.early ??= settle(result);
  });
}

/** Keeps only an error's stack, for `redact`. Its message may quote a reply, as that of `JSON.parse` does. */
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
  const { settings, models, ledger, command, header, cases, by } = plan;
  const { notify } = status;
  const next = createRunRequest(plan, shared);
  const runs = next.onScreen ? listRuns(next) : [];
  const shown = next.onScreen?.flatMap(
    (id) => runs.find((run) => run.id === id && run.trial === undefined) ?? [],
  )[0];
  const chosen = chooseTerms(plan, shown);
  // The eval's last run may have had another set-up, and so not be on screen.
  const given = {
    ...chosen,
    redact: chosen.redact || Boolean(runs.find((run) => isSameEval(run, next))?.redact),
  };
  // Cases that were picked by hand are no run to judge.
  const terms = next.isTrial
    ? { ...given, gates: {} }
    : await readBaselines(given, plan, { next, shown, notify });
  const { redact } = terms;
  // The order of asking was chosen for the command's own gates.
  const isOrdered = hasExactTest(settings.options) === hasExactTest(terms.gates);
  const planned =
    plan.earlyStop && isOrdered && !next.isTrial
      ? new Map(cases.map((item) => [item.question.id, hashCase(item)]))
      : undefined;
  const watchers = new Map<VariantProgress, ReturnType<typeof watchForEarlyStop>>();
  countSelected(plan);
  for (const part of header.parts) {
    const own = cases.filter((item) => item.part === part);
    if (planned && own.length === planned.size * part.setup.repeats)
      watchers.set(part, watchForEarlyStop(part, own, terms, planned));
  }
  const { data, task = '' } = header.parts[0]?.setup ?? {};
  if (header.demo) status.notify(formatDemoNotice(`the ${data} questions`, task));
  const { run, journal, sources } = openRun(next, recordTerms(terms), notify);
  header.run = run;
  ledger.spent = command.spent ?? 0;
  const taken = new Set<string>();
  // A trial keeps only what it pays for, since a later command may read it and must not get a judged run's replies.
  const files = { path: journal, sources: [...sources.keys()], taken, copies: !run.isTrial };
  const endpoints = await connectAll(models, { status, ledger, journal: files });
  const writer = openResultWriter(run.folder);
  // Each model has its own queue, so that a slow or dead one holds up no other.
  const schedulers = endpoints.map((endpoint, index) =>
    createScheduler(endpoint, {
      isFatal: (error) => error instanceof SetupError,
      most: cases.find(({ model }) => model === models[index])?.variant.maxCases,
    }),
  );
  // The states of all the models' cases count together, since they may share one database.
  const withState = cases[0]?.variant.task.state && pLimit(settings.options.concurrency);
  const checkAgent = watchAgent(plan);
  const started = new Map<VariantProgress, number>();
  // Only an earlier attempt with this very set-up was meant to make the same requests.
  const attempt = hashJson([next.identity, next.caller ?? null, run.isTrial === true]).slice(0, 8);

  async function runCase(item: EvalCase, signal?: AbortSignal): Promise<StoredCase | undefined> {
    const { variant, part, question, repeat, position } = item;
    // Where we cannot count an agent's requests we cannot refuse them either, so no further case may start.
    const blindness = formatBlindness(ledger);
    part.overBudget ??= blindness;
    if (part.early || blindness) return undefined;
    const model = endpoints[models.indexOf(item.model)] as Endpoint;
    const start = started.get(part) ?? performance.now();
    started.set(part, start);
    const name = `${attempt} ${header.parts.indexOf(part)} ${repeat} ${item.content.slice(0, 12)}`;
    const whole = await rollout(variant, model, question, { repeat, signal, name }).catch((error) => {
      throw redact ? withoutMessage(error) : error;
    });
    if (whole.result.tally?.overBudget) {
      part.overBudget = whole.result.tally.fatal;
      if (countRequests(whole.result) === 0) return undefined;
    }
    checkAgent(item, whole.result);
    part.seconds = (performance.now() - start) / 1000;
    Object.assign(whole.result, recordMeta(question, by, variant.secrets));
    const { result, trace } = redact ? redactCase(whole.result, whole.trace) : whole;
    const bytes = writer.add(namePart(part), position, result, trace);
    meter.add(result);
    watchers.get(part)?.(item, result);
    return { result, trace, bytes, origin: run.isTrial ? 'trial' : undefined };
  }

  return {
    runCase: (item, signal) =>
      (schedulers[models.indexOf(item.model)] as Scheduler).start(() =>
        withState ? withState(runCase, item, signal) : runCase(item, signal),
      ),
    async finish() {
      for (const scheduler of schedulers) await scheduler.drain();
      meter.stop();
      await endpoints[0]?.close();
      command.spent = ledger.spent;
      const took = [...sources].flatMap(([path, source]) => (taken.has(path) ? source : []));
      return finishRun(plan, terms, run, writer, { took, planned });
    },
  };
}

import { basename } from 'node:path';
import type { RunnerTestSuite } from 'vitest';
import { createProgressMeter, createStatusLine } from '../../reporters/progress.ts';
import type { StatusLine } from '../core/chat.ts';
import { openTask, type Task } from '../core/task.ts';
import { estimateRun } from '../engine/estimate.ts';
import { lookAtRun } from '../engine/look.ts';
import { chooseModels } from '../engine/model.ts';
import { type EvalCase, type EvalPlan, planEval, resolveEvalSettings } from '../engine/plan.ts';
import { chooseData } from '../engine/questions.ts';
import { type EvalRun, startRun } from '../engine/run.ts';
import type { EvalOptions } from '../options/eval-options.ts';
import { namePart } from '../results/parts.ts';
import { SetupError } from '../util/errors.ts';
import { oneLine, printable } from '../util/text.ts';
import { assertCorrect, createMetaBuilder } from './case.ts';
import { findCollectedEvals } from './collect-evals.ts';
import { type CaseMeta, CONTEXT_KEY, type Context, nameEval, type SuiteMeta } from './worker-protocol.ts';

/** Vitest hands a suite's meta down to all that it holds, unless they override it. */
const NO_HEADER: object = { proctorRun: undefined } satisfies SuiteMeta;

/** A second try at a wrong answer would raise the score, so --retry is overridden. Requests have their own timeout. */
const CASE_OPTIONS = { concurrent: true, retry: 0, repeats: 0, timeout: 0, meta: NO_HEADER };

const TOO_LATE =
  'describeEval was called after Vitest had collected its file. Await it at the top level, in for...of rather than forEach.';

/** This file's calls. Vitest passes over a suite that is declared too late without a word. */
const calls = { made: 0, collected: 0, accepted: true, kinds: [] as string[] };

/** Undefined outside the evals project: see worker-setup.ts. */
const vitest = Reflect.get(globalThis, Symbol.for('vitest-proctor.vitest')) as typeof import('vitest');

/** Runs the cases one at a time if they have hooks. Vitest would start those all at once, under running cases. */
function takeTurnsForHooks(suite: RunnerTestSuite, { notify }: StatusLine): void {
  const hasHooks = (holder: RunnerTestSuite | undefined): boolean => {
    if (!holder) return false;
    const {
      beforeEach = [],
      afterEach = [],
      aroundEach = [],
    } = vitest.TestRunner.getSuiteHooks(holder) ?? {};
    const outer = holder === holder.file ? undefined : (holder.suite ?? holder.file);
    return beforeEach.length + afterEach.length + aroundEach.length > 0 || hasHooks(outer);
  };
  if (!hasHooks(suite)) return;
  notify('This eval has hooks around each case, so its cases run one at a time.');
  for (const task of suite.tasks)
    for (const each of [task, ...(task.type === 'suite' ? task.tasks : [])]) each.concurrent = false;
}

function declareCases(plan: EvalPlan, context: Context, status: StatusLine): void {
  const { afterAll, beforeAll, describe, test } = vitest;
  const { header, settings } = plan;
  const buildMeta = createMetaBuilder(context, header);
  let run: EvalRun | undefined;
  let shown: EvalRun | undefined;

  function declare(item: EvalCase): void {
    const { question, repeat } = item;
    const name = [question.id, question.domain, settings.options.repeats > 1 && `repeat ${repeat}`];
    test(printable(name.filter(Boolean).join(' ')), CASE_OPTIONS, async ({ task, signal, skip }) => {
      if (settings.options.dryRun) return skip('a dry run');
      const stored = await run?.runCase(item, signal);
      if (!stored && shown) return skip("the run's files have no row for it");
      if (!stored) return skip(item.part.early ? 'the verdict was settled early' : 'maxCost is spent');
      Object.assign(task.meta, buildMeta(item, stored));
      assertCorrect(stored.result, stored.trace?.explanations);
    });
  }

  // biome-ignore lint/correctness/noEmptyPattern: Vitest requires that the first parameter be destructured
  beforeAll(async ({}, suite) => {
    calls.accepted = false;
    if (calls.collected < calls.made) throw new SetupError(TOO_LATE);
    // Only now is it known which cases -t, or a click in the UI, has left.
    const tests = (suite as RunnerTestSuite).tasks.flatMap((task) =>
      task.type === 'suite' ? task.tasks : [],
    );
    const select = (runs: boolean): EvalCase[] =>
      plan.cases.filter((_, index) => (tests[index]?.mode === 'run') === runs);
    const selected = { ...plan, cases: select(true), leftOut: select(false) };
    const shared = context.files.length > 1 || calls.made > 1;
    if (settings.options.dryRun)
      return void Object.assign(header, { estimate: await estimateRun(selected, shared, status.notify) });
    takeTurnsForHooks(suite as RunnerTestSuite, status);
    shown = await lookAtRun(selected, shared, status.notify);
    run =
      shown ??
      (await startRun(selected, {
        status,
        shared,
        meter: createProgressMeter(selected.cases.length, status),
      }));
  }, 0);
  afterAll(async () => void Object.assign(header, { finished: await run?.finish() }), 0);

  // Placeholders, which the reporter fills in. They come first, so that every verdict is on screen at once.
  for (const name of context.showsVerdicts ? header.parts.map(namePart) : []) {
    const meta = { ...NO_HEADER, proctorVerdict: name } satisfies CaseMeta as object;
    test.skip(`${printable(name)}: no verdict yet`, { meta, concurrent: true }, () => {});
  }

  for (const part of header.parts) {
    const cases = plan.cases.filter((item) => item.part === part);
    const options = { concurrent: true, shuffle: false, meta: NO_HEADER };
    if (cases.length > 0) describe(namePart(part), options, () => cases.forEach(declare));
  }
}

export function readContext(): Context {
  const context = vitest?.inject(CONTEXT_KEY as never) as Context | undefined;
  if (context) return context;
  throw new SetupError(
    'describeEval needs proctor() among the plugins of the root Vitest config, and a file named *.eval.ts.',
  );
}

/**
 * Declares one concurrent Vitest case for each question. Await it at the top level of a `*.eval.ts` file.
 *
 * @example
 * await describeEval(gpqa(), { topology: 'independent', minAccuracy: 0.55 });
 */
export async function describeEval<
  Input,
  State,
  ScorerName extends string,
  PromptName extends string = string,
>(
  task: Task<Input, State, ScorerName>,
  options: EvalOptions<NoInfer<Input>, NoInfer<State>, NoInfer<ScorerName>, PromptName> = {},
): Promise<void> {
  const collected = findCollectedEvals();
  if (collected) return void collected.push({ task, own: { ...options } });
  const context = readContext();
  try {
    if (!calls.accepted) throw new SetupError(TOO_LATE);
    const own = { ...options };
    const given = resolveEvalSettings(context, own);
    const status = createStatusLine({ columns: context.columns, quiet: given.options.quiet });
    const models = chooseModels(given, () => {});
    const built = openTask(task);
    const { testPath = '' } = vitest.expect.getState();
    const name = nameEval(context.root, testPath, calls.made++);
    const kind = [
      nameEval(context.root, testPath),
      task?.name,
      typeof own.agent === 'object' ? own.agent?.name : '',
    ].join(' ');
    calls.kinds.push(kind);
    const key = `${kind} ${calls.kinds.filter((other) => other === kind).length}`;
    const planning = planEval(task, given, { command: context, name, key, own, status });

    // The suite is declared before any waiting, so an eval whose `await` was forgotten is still judged.
    const proctorRun = {};
    const meta = { proctorRun } satisfies SuiteMeta as object;
    const title = oneLine(
      basename(chooseData(built, models.length > 1 ? given : models[0]) ?? built.dataName),
    );
    vitest.describe(title, { concurrent: false, shuffle: false, meta }, async () => {
      calls.accepted = false;
      const plan = await planning;
      calls.accepted = true;
      calls.collected++;
      declareCases({ ...plan, header: Object.assign(proctorRun, plan.header) }, context, status);
    });
    await planning;
  } catch (error) {
    // The reporter clears an earlier verdict out of that folder.
    throw error instanceof Error ? Object.assign(error, { outDir: options.outDir }) : error;
  }
}

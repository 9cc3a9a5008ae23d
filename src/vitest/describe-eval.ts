import { afterAll, beforeAll, describe, expect, inject, type RunnerTask, test } from 'vitest';
import type { Task } from '../core/task.ts';
import { type Case, configureEval, type Prepared, prepareEval } from '../engine/plan.ts';
import { type Session, startSession } from '../engine/run.ts';
import type { EvalOptions } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';
import { printable } from '../util/text.ts';
import { assertLetter, showConversation } from './case.ts';
import { CONTEXT_KEY, type Context, type Header, type Meta } from './worker-protocol.ts';

/** Vitest hands a suite's meta down to all that it holds, unless they override it. */
const NO_HEADER: object = { proctorRun: undefined } satisfies Meta;

const TOO_LATE =
  'describeEval was called after Vitest had collected its file. Await it at the top level, in for...of rather than forEach.';

/** This file's calls. Vitest passes over a suite that is declared too late without a word. */
const calls = { made: 0, collected: 0, accepted: true };

function casesIn(task: RunnerTask): RunnerTask[] {
  return task.type === 'suite' ? task.tasks.flatMap(casesIn) : [task];
}

function declareCases(prepared: Prepared): void {
  const { context, teams, settings } = prepared;
  let session: Session | undefined;

  function declare(item: Case): void {
    const { question, repeat, position } = item;
    const name = [question.id, question.domain, settings.options.repeats > 1 && `repeat ${repeat}`]
      .filter(Boolean)
      .join(' ');
    // A second try at a wrong answer would raise the score, so --retry is overridden. Requests have their own timeout.
    const options = { concurrent: true, retry: 0, repeats: 0, timeout: 0, meta: NO_HEADER };
    test(printable(name), options, async ({ task: { meta }, signal, skip }) => {
      const result = await session?.run(item, signal);
      if (!result) return skip('the verdict was settled early');
      if (context.readable) showConversation(meta, result);
      Object.assign(meta, { proctor: { ...result, position } } satisfies Meta);
      assertLetter(result.prediction);
    });
  }

  // biome-ignore lint/correctness/noEmptyPattern: Vitest requires that the first parameter be destructured
  beforeAll(async ({}, suite) => {
    calls.accepted = false;
    if (calls.collected < calls.made) throw new SetupError(TOO_LATE);
    // Only now is it known which cases -t, or a click in the UI, has left.
    const modes = casesIn(suite as RunnerTask).map(({ mode }) => mode);
    const cases = teams.flatMap((team) => team.cases).filter((_, index) => modes[index] === 'run');
    session = await startSession(prepared, cases, context.files.length > 1 || calls.made > 1);
  }, 0);
  afterAll(() => session?.close(), 0);

  for (const { plan, cases } of teams.filter((team) => team.cases.length > 0)) {
    describe(plan.topology.name, { concurrent: true, shuffle: false, meta: NO_HEADER }, () =>
      cases.forEach(declare),
    );
  }
}

/** Declares one concurrent Vitest case for each question. Await it at the top level of a `*.eval.ts` file. */
export async function describeEval(task: Task, options: EvalOptions = {}): Promise<void> {
  const context = inject(CONTEXT_KEY as never) as Context | undefined;
  if (!context) {
    throw new SetupError(
      'describeEval needs proctor() among the plugins of the root Vitest config, and a file named *.eval.ts.',
    );
  }
  try {
    if (!calls.accepted) throw new SetupError(TOO_LATE);
    const file = expect.getState().testPath ?? '';
    const configured = configureEval(options, context);
    const preparing = prepareEval(task, configured, { file, ordinal: calls.made++ });
    // The suite is declared before any waiting, so an eval whose `await` was forgotten is still judged.
    const header: Partial<Header> = {};
    describe(configured.title, {
      concurrent: false,
      shuffle: false,
      meta: { proctorRun: header } as object,
    }, async () => {
      calls.accepted = false;
      const prepared = await preparing;
      calls.accepted = true;
      calls.collected++;
      declareCases({ ...prepared, header: Object.assign(header, prepared.header) });
    });
    await preparing;
  } catch (error) {
    // The reporter clears an earlier verdict out of that folder.
    throw error instanceof Error ? Object.assign(error, { outDir: options.outDir }) : error;
  }
}

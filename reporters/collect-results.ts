import type { SerializedError } from 'vitest';
import type { TestCase, TestModule, TestSuite } from 'vitest/node';
import { CASE_ERRORS } from '../src/vitest/case.ts';
import type { Header, Meta, Row } from '../src/vitest/worker-protocol.ts';

/** One `describeEval`, as one process ran it. */
export interface Harvest {
  header: Header;
  rows: Row[];
}

export interface Findings {
  evals: Harvest[];
  /** Set-up errors. One from `describeEval` names the `outDir` that it was given. */
  refusals: { message: string; outDir?: unknown }[];
  /** Any failure that is neither an answer's nor the set-up's: a hook, an import, a bug in a topology. */
  faults: { where: string; error: SerializedError }[];
}

export function isRefusal({ name }: SerializedError): boolean {
  return name === 'SetupError' || name === 'EndpointError';
}

function rowsOf(suite: TestSuite): Row[] {
  const ran = [...suite.children.allTests()].filter((test) => test.result().state !== 'skipped');
  return ran.flatMap((test) => (test.meta() as Meta).proctor ?? []);
}

/**
 * A reply stands in a row three times, and a system prompt in every row. Crossing from the worker makes each a copy,
 * which in a large run is a tenth of all memory.
 */
export function shareText(test: TestCase, prompts: Map<string, string>): void {
  const { prediction, trace } = (test.meta() as Meta).proctor ?? {};
  if (!prediction || !trace) return;
  const replies = new Map<string, string>();
  for (const message of trace.turns.flatMap(({ messages }) => messages)) {
    const known = message.role === 'system' ? prompts : replies;
    message.content = known.get(message.content) ?? message.content;
    known.set(message.content, message.content);
  }
  trace.scored = trace.scored.map((text) => replies.get(text) ?? text);
  prediction.raw = replies.get(prediction.raw) ?? prediction.raw;
}

/** Must be called as the module ends: when blobs are merged, a later shard's tasks may take its place. */
export function harvest(module: TestModule): Findings {
  const suites = [...module.children.allSuites()];
  const expected: unknown[] = Object.values(CASE_ERRORS);
  const failures = [
    ...[module, ...suites].flatMap((holder) =>
      holder.errors().map((error) => ({ where: module.relativeModuleId, error })),
    ),
    ...[...module.children.allTests('failed')].flatMap((test) => {
      const scored = Boolean((test.meta() as Meta).proctor);
      const errors = (test.result().errors ?? []).filter(({ name }) => !(scored && expected.includes(name)));
      return errors.map((error) => ({ where: `${module.relativeModuleId} > ${test.fullName}`, error }));
    }),
  ];
  return {
    evals: suites.flatMap((suite) => {
      const header = (suite.meta() as Meta).proctorRun;
      return header?.parts ? [{ header, rows: rowsOf(suite) }] : [];
    }),
    refusals: failures.flatMap(({ error }) => (isRefusal(error) ? [error] : [])),
    faults: failures.filter(({ error }) => !isRefusal(error)),
  };
}

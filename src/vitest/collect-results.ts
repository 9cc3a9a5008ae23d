import type { SerializedError } from 'vitest';
import type { TestModule, TestSuite } from 'vitest/node';
import type { Estimate } from '../engine/estimate.ts';
import type { FinishedRun } from '../engine/finish.ts';
import type { Shard, ShardCase } from '../engine/merge.ts';
import type { EvalHeader } from '../engine/plan.ts';
import { CASE_ERRORS, type CaseMeta, type SuiteMeta } from './worker-protocol.ts';

/** What eval files have left on their Vitest tasks. */
export interface CollectedResults {
  evals: (Shard & { finished?: FinishedRun })[];
  /** Of the evals that were dry runs, which `evals` leaves out. */
  estimates: Estimate[];
  /** The eval files that declared an eval, or failed to. */
  files: string[];
  /** One from `describeEval` names the `outDir` that it was given. */
  setupErrors: { message: string; outDir?: unknown }[];
  /** Any failure that is neither an answer's nor the set-up's: a hook, an import, a bug in a topology. */
  failures: { where: string; error: SerializedError }[];
}

export function isSetupError({ name }: SerializedError): boolean {
  return name === 'SetupError' || name === 'EndpointError';
}

/** An oversized blob carries no trace at all, rather than those of the cases that happened to finish first. */
function collectCases(suite: TestSuite, oversized = false): ShardCase[] {
  const metas = [...suite.children.allTests()].map(
    (test) => test.meta() as CaseMeta & Record<string, unknown>,
  );
  for (const meta of oversized ? metas : []) {
    for (const label of Object.keys(meta)) if (/^\d+ /.test(label)) delete meta[label];
    delete meta.proctor?.trace;
  }
  return metas.flatMap(({ proctor }) => (proctor?.prediction ? (proctor as ShardCase) : []));
}

/** Must be called as the module ends: when blobs are merged, a later shard's tasks may take its place. */
export function collectResults(module: TestModule): Omit<CollectedResults, 'files'> {
  const suites = [...module.children.allSuites()];
  const expected: unknown[] = Object.values(CASE_ERRORS);
  const errors = [
    ...[module, ...suites].flatMap((holder) =>
      holder.errors().map((error) => ({ where: module.relativeModuleId, error })),
    ),
    ...[...module.children.allTests('failed')].flatMap((test) => {
      const scored = Boolean((test.meta() as CaseMeta).proctor);
      const others = (test.result().errors ?? []).filter(({ name }) => !(scored && expected.includes(name)));
      return others.map((error) => ({ where: `${module.relativeModuleId} > ${test.fullName}`, error }));
    }),
  ];
  return {
    evals: suites.flatMap((suite) => {
      const { finished, oversized, estimate, ...header } = (suite.meta() as SuiteMeta).proctorRun ?? {};
      return header.parts && !estimate
        ? { header: header as EvalHeader, finished, cases: collectCases(suite, oversized) }
        : [];
    }),
    estimates: suites.flatMap((suite) => (suite.meta() as SuiteMeta).proctorRun?.estimate ?? []),
    setupErrors: errors.map(({ error }) => error).filter(isSetupError),
    failures: errors.filter(({ error }) => !isSetupError(error)),
  };
}

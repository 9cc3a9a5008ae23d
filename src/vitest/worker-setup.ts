import * as vitest from 'vitest';
import type { CONTEXT_KEY, Context } from './worker-protocol.ts';

// The evals project runs this before each eval file. `describeEval` takes Vitest from here, so that a plain script
// which imports the package for `runEval` does not load it.
Object.assign(globalThis, { [Symbol.for('vitest-proctor.vitest')]: vitest });

// Vitest hands the root's `test.env` to every project, and a fake key from there must not reach the user's agent.
// This file imports no code of ours, which Vite would transform again for each eval file.
const key: typeof CONTEXT_KEY = 'vitest-proctor';
const { variables = {} } = vitest.inject(key as never) as Context;
const { env } = process;
for (const [name, value] of Object.entries(variables)) {
  if (value) env[name] = value;
  else delete env[name];
}

import * as vitest from 'vitest';

// The evals project runs this before each eval file. `describeEval` takes Vitest from here, so that a plain script
// which imports the package for `runEval` does not load it.
Object.assign(globalThis, { [Symbol.for('vitest-proctor.vitest')]: vitest });

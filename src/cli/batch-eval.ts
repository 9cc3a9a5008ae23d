import { BUILT_IN_TASKS, type BuiltInName } from '../benchmarks/built-in.ts';
import { describeEval, readContext } from '../vitest/describe-eval.ts';

// The eval file of `proctor run --batch --ui`. Only the build names it `*.eval.js`, so that `vitest run src` stays free.
await describeEval(BUILT_IN_TASKS[readContext().flags.dataset as BuiltInName]());

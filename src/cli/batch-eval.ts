import { gpqa } from '../tasks/gpqa/index.ts';
import { describeEval } from '../vitest/describe-eval.ts';

// The eval file of `proctor run --batch --ui`. Only the build names it `*.eval.js`, so that `vitest run src` stays free.
await describeEval(gpqa());

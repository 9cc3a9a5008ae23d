import { gpqa } from '../tasks/gpqa/index.ts';
import { describeEval } from '../vitest/describe-eval.ts';

// The eval file of `proctor run --batch`, for projects that have none.
await describeEval(gpqa());

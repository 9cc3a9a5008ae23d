import { describeEval, gpqa } from 'vitest-proctor';

await describeEval(gpqa());

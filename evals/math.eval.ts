import { describeEval, math } from 'vitest-proctor';

await describeEval(math());

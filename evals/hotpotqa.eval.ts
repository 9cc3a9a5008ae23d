import { describeEval, hotpotqa } from 'vitest-proctor';

await describeEval(hotpotqa());

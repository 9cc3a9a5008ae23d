import { describeEval, gpqa } from 'vitest-proctor';
import { run } from './agent.js';

await describeEval(gpqa(), { agent: run });

import { describeEval } from 'vitest-proctor';
import { support } from '../shop/task.ts';
import { answer } from './agent.ts';

await describeEval(support, { agent: { name: 'langgraph', run: answer }, minAccuracy: 0.8 });

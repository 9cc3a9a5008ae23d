import { describeEval, evalFetch } from 'vitest-proctor';
import { support } from '../shop/task.ts';
import { buildAgent } from './agent.ts';

// The graph is built once. `evalFetch` finds the case that each request belongs to.
await describeEval(support, { agent: { name: 'langgraph', run: buildAgent(evalFetch) }, minAccuracy: 0.8 });

import { command, describeEval } from 'vitest-proctor';
import { support } from '../shop/task.ts';

await describeEval(support, {
  agent: { name: 'python', run: command('python3', ['python/agent.py']) },
  minAccuracy: 0.8,
});

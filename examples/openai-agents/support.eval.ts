import OpenAI from 'openai';
import { describeEval } from 'vitest-proctor';
import { support } from '../shop/task.ts';
import { answer } from './agent.ts';

await describeEval(support, {
  agent: {
    name: 'openai-agents',
    run: (question, { baseURL, apiKey, model }) => answer(question, new OpenAI({ baseURL, apiKey }), model),
  },
  minAccuracy: 0.8,
});

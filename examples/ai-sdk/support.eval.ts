import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { describeEval } from 'vitest-proctor';
import { SYSTEM_PROMPT } from '../shop/orders.ts';
import { support } from '../shop/task.ts';
import { answer } from './agent.ts';

await describeEval(support, {
  agent: {
    name: 'ai-sdk',
    // `proctor optimize` searches for better ones, and EVAL_PROMPTS runs them.
    prompts: { system: SYSTEM_PROMPT },
    run(question, { baseURL, apiKey, model, prompts }) {
      const provider = createOpenAICompatible({ name: 'shop', baseURL, apiKey });
      return answer(question, provider(model), prompts.system);
    },
  },
  minAccuracy: 0.8,
});

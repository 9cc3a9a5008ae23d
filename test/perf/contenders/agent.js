import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { answer } from './examples/ai-sdk/agent.ts';

export function run(question, { baseURL, apiKey, model }) {
  return answer(question, createOpenAICompatible({ name: 'shop', baseURL, apiKey })(model));
}

import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from '@openai/agents';
import type OpenAI from 'openai';
import { findOrder, SYSTEM_PROMPT } from '../shop/orders.ts';

// Otherwise the SDK uploads each conversation to OpenAI, whichever server answers.
setTracingDisabled(true);

const { name, description, schema, run } = findOrder;
const agent = new Agent({
  name: 'Support',
  instructions: SYSTEM_PROMPT,
  tools: [tool({ name, description, parameters: schema, execute: run })],
});

export async function answer(question: string, openAIClient: OpenAI, model: string): Promise<string> {
  const runner = new Runner({ model, modelProvider: new OpenAIProvider({ openAIClient }) });
  const { finalOutput } = await runner.run(agent, question, { maxTurns: 5 });
  return finalOutput ?? '';
}

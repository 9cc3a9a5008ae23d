import { generateText, type LanguageModel, stepCountIs, tool } from 'ai';
import { findOrder, SYSTEM_PROMPT } from '../shop/orders.ts';

const tools = {
  [findOrder.name]: tool({
    description: findOrder.description,
    inputSchema: findOrder.schema,
    execute: findOrder.run,
  }),
};

export async function answer(
  question: string,
  model: LanguageModel,
  system = SYSTEM_PROMPT,
): Promise<string> {
  const { text } = await generateText({ model, system, prompt: question, tools, stopWhen: stepCountIs(5) });
  return text;
}

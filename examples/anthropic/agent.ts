import type Anthropic from '@anthropic-ai/sdk';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { findOrder, SYSTEM_PROMPT } from '../shop/orders.ts';

const { schema, ...rest } = findOrder;
const tools = [betaZodTool({ ...rest, inputSchema: schema })];

/** Yields the reply as it is written. */
export async function* answer(question: string, client: Anthropic, model: string): AsyncGenerator<string> {
  const turns = client.beta.messages.toolRunner({
    model,
    max_tokens: 1024,
    max_iterations: 5,
    system: SYSTEM_PROMPT,
    messages: [{ role: 'user', content: question }],
    tools,
    stream: true,
  });
  for await (const turn of turns) {
    for await (const event of turn) {
      if (event.type === 'content_block_delta' && event.delta.type === 'text_delta') yield event.delta.text;
    }
  }
}

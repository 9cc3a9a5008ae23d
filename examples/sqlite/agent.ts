import { generateText, type LanguageModel, type ModelMessage, stepCountIs, tool } from 'ai';
import { z } from 'zod';
import type { Shop } from './shop.ts';

const POLICY = `You answer a shop's customers, briefly.
Before a refund, ask for the order's code and check it with verify_code.
Refund only a verified order that is at most 30 days old.`;

export async function answer(messages: ModelMessage[], shop: Shop, model: LanguageModel): Promise<string> {
  const tools = {
    verify_code: tool({
      description: "Checks an order's code, and gives the order if it is right.",
      inputSchema: z.object({ id: z.string(), code: z.string() }),
      execute: ({ id, code }) => shop.verify(id, code) ?? 'Wrong order or code.',
    }),
    refund: tool({
      description: 'Refunds an order.',
      inputSchema: z.object({ id: z.string() }),
      execute: ({ id }) => (shop.refund(id) ? 'Refunded.' : 'No such order.'),
    }),
  };
  const { text } = await generateText({ model, system: POLICY, messages, tools, stopWhen: stepCountIs(5) });
  return text;
}

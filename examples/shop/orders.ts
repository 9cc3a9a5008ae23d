import { z } from 'zod';
// Made-up orders, in place of a database.
import ORDERS from './orders.json' with { type: 'json' };

/** The one tool, which each agent wraps in its framework's way. */
export const findOrder = {
  name: 'find_order',
  description: "Gives an order's item, the city it goes to and the day it arrives.",
  schema: z.object({ id: z.string().describe('Such as A-100') }),
  async run({ id }: { id: string }): Promise<string> {
    return JSON.stringify(ORDERS.find((order) => order.id === id) ?? { error: `There is no order ${id}.` });
  },
};

export const SYSTEM_PROMPT = "You answer a shop's customers. Look up the order, then reply in one sentence.";

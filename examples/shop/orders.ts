import { z } from 'zod';

/** Made-up orders, in place of a database. */
export const ORDERS = [
  { id: 'A-101', item: 'kettle', city: 'Leeds', arrives: 'Monday' },
  { id: 'A-102', item: 'lamp', city: 'Porto', arrives: 'Thursday' },
  { id: 'A-103', item: 'tent', city: 'Graz', arrives: 'Friday' },
  { id: 'A-104', item: 'helmet', city: 'Lyon', arrives: 'Tuesday' },
  { id: 'A-105', item: 'blanket', city: 'Turin', arrives: 'Saturday' },
  { id: 'A-106', item: 'guitar', city: 'Ghent', arrives: 'Wednesday' },
  { id: 'A-107', item: 'toaster', city: 'Bergen', arrives: 'Friday' },
  { id: 'A-108', item: 'mirror', city: 'Cork', arrives: 'Monday' },
  { id: 'A-109', item: 'backpack', city: 'Basel', arrives: 'Thursday' },
  { id: 'A-110', item: 'ladder', city: 'Brno', arrives: 'Tuesday' },
];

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

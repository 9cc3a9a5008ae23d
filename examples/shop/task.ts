import { defineTask, includes } from 'vitest-proctor';
import ORDERS from './orders.json' with { type: 'json' };
import { findOrder } from './orders.ts';

/** Three model-written questions about each order. Only the tool knows their answers. */
export const support = defineTask({
  name: 'support',
  data: ORDERS.flatMap(({ id, item, city, arrives }) => [
    { id: `${id}-item`, input: `What did I buy in order ${id}?`, expected: item },
    { id: `${id}-city`, input: `Which city is order ${id} going to?`, expected: city },
    { id: `${id}-arrives`, input: `On which day does order ${id} arrive?`, expected: arrives },
  ]),
  scorers: {
    correct: includes(),
    lookedUp: ({ input, toolCalls }) =>
      toolCalls.some(({ name, args }) => name === findOrder.name && input.includes(`order ${args?.id}`)),
  },
});

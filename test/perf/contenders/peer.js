import { expect } from 'vitest';
import { createHarness, describeEval } from 'vitest-evals';
import { ask, rows } from './ask.js';

const harness = createHarness({
  name: 'solver',
  async run({ input }) {
    const { prompt, reply, letter } = await ask(input);
    const events = [
      { type: 'message', role: 'user', content: prompt },
      { type: 'message', role: 'assistant', content: reply },
    ];
    return { events, output: letter, usage: {} };
  },
});

describeEval('questions', { harness }, (it) => {
  for (const row of rows) {
    it.concurrent(row.id, async ({ run }) => expect((await run(row)).output).toBe(row.answer));
  }
});

import { createHarness } from 'vitest-evals';
import { ask } from './ask.js';

export const harness = createHarness({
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

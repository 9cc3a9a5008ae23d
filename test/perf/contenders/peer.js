import { createHarness, createJudge, describeEval } from 'vitest-evals';
import { ask, rows } from './ask.js';

// Set up as its README shows: a harness that returns the transcript, and a judge that scores each case.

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

const letter = createJudge('letter', ({ input, output }) => ({ score: Number(output === input.answer) }));

describeEval('questions', { harness, judges: [letter], judgeThreshold: 1 }, (it) => {
  for (const row of rows) it.concurrent(row.id, async ({ run }) => void (await run(row)));
});

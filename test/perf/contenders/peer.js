import { createJudge, describeEval } from 'vitest-evals';
import { rows } from './ask.js';
import { harness } from './peer-harness.js';

// Set up as its README shows: a harness that returns the transcript, and a judge that scores each case.

const letter = createJudge('letter', ({ input, output }) => ({ score: Number(output === input.answer) }));

describeEval('questions', { harness, judges: [letter], judgeThreshold: 1 }, (it) => {
  for (const row of rows) it.concurrent(row.id, async ({ run }) => void (await run(row)));
});

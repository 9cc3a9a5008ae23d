import { expect } from 'vitest';
import { describeEval } from 'vitest-evals';
import { rows } from './ask.js';
import { harness } from './peer-harness.js';

describeEval('questions', { harness }, (it) => {
  for (const row of rows)
    it.concurrent(row.id, async ({ run }) => expect((await run(row)).output).toBe(row.answer));
});

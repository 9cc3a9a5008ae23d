import { expect, test } from 'vitest';
import { fillLabels, readCsv } from '../support/labels.ts';
import { quizProject } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { merge, shard } from '../support/scenarios.ts';

test('merged shards give the sample of an unbroken run, and take its labels', async () => {
  const run = await quizProject(
    12,
    answering((n) => n % 2 === 0),
  );
  const proctor = (line) => run.startProctor(line.split(' ')).done;
  await run.batch({ EVAL_OUT_DIR: 'whole' });
  for (const which of ['1/2', '2/2']) await shard(run, which);
  await merge(run, { EVAL_OUT_DIR: 'merged' });
  for (const name of ['whole', 'merged']) await proctor(`export ${name} --sample 8 --out ${name}.csv`);
  expect(readCsv(run.path('merged.csv'))).toEqual(readCsv(run.path('whole.csv')));

  fillLabels(run.path('whole.csv'), ({ output, expected }) => String(output === expected));
  const { stdout } = await proctor('calibrate merged whole.csv --json');
  expect(JSON.parse(stdout)).toMatchObject({ n: 8, kappa: 1, corrected_accuracy: 0.5, notes: [] });
});

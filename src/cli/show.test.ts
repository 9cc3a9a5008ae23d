import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { madeUp, printed, referenceFile, summaryOf, writeRun } from '../../test/support/results.ts';
import { show } from './show.ts';

const shown = async (...args) => (await printed(() => show(...args))).text;

it('prints one conversation and its outcome, with control characters made harmless', async () => {
  const folder = writeRun(scratch(), [
    'correct',
    madeUp(1, 'wrong', { prediction: { raw: '\x1b[2JAnswer: B' } }),
  ]);
  expect(await shown(folder, 'q1', {})).toBe(
    '=== q1 · Chemistry · single ===\nwrong: expected A, got B\n\n--- user ---\nRiddle number 1?\n\n--- assistant ---\n\\u001b[2JAnswer: B\n',
  );
});

it('prints a long expected answer whole, and a long one that was taken from the reply', async () => {
  const [gold_answer, predicted_answer] = ['right', 'amiss'].map((word) => `${`${word} `.repeat(20)}\nend`);
  const prediction = {
    choices: [],
    correct_letter: '',
    predicted_letter: undefined,
    gold_answer,
    predicted_answer,
  };
  expect(await shown(writeRun(scratch(), [madeUp(0, 'wrong', { prediction })]), 'q0', {})).toContain(
    `--- expected ---\n${gold_answer}\n\n--- extracted ---\n${predicted_answer}\n`,
  );
});

it('prints every topology and repeat, or the repeat named', async () => {
  const folder = scratch();
  for (const topology of ['single', 'sequential'])
    writeRun(join(folder, topology), [['correct', 'wrong']], { setup: { topology } });
  expect((await shown(folder, 'q0', {})).match(/^===/gm)).toHaveLength(4);
  expect((await shown(folder, 'q0', { repeat: 1 })).match(/^===.*/gm)).toEqual([
    '=== q0 · Physics · single · repeat 1 ===',
    '=== q0 · Physics · sequential · repeat 1 ===',
  ]);
  await expect(show(folder, 'q0', { repeat: 2 })).rejects.toThrow('Its repeats: 0, 1.');
  await expect(show(folder, 'q9', {})).rejects.toThrow('has no question q9. Its ids: q0.');
});

it('finds the traces of a run whose predictions have another name', async () => {
  const folder = scratch();
  writeRun(folder, ['correct'], { predictions: join(folder, 'mine.jsonl') });
  for (const name of ['', 'mine.jsonl'])
    expect(await shown(join(folder, name), 'q0', {})).toContain('--- assistant ---');
});

it("prints what the reference's file keeps, and refuses a summary alone", async () => {
  const folder = scratch({
    'python.jsonl': referenceFile([{ per_peer: [{ peer: 0, letter: 'A', raw_tail: 'so Answer: A' }] }]),
    'main.json': JSON.stringify(summaryOf(['correct'])),
  });
  expect(await shown(join(folder, 'python.jsonl'), 'q0', {})).toMatch(
    /no traces.*D\) z.*peer 0.*so Answer: A/s,
  );
  await expect(show(join(folder, 'main.json'), 'q0', {})).rejects.toThrow('holds no text');
});

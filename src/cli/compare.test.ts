import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { printed, referenceFile, statuses, writeRun } from '../../test/support/results.ts';
import { compare } from './compare.ts';

const losing = (wrong) => statuses({ wrong, correct: 50 - wrong });

it("corrects for several comparisons with Holm's method", async () => {
  const folder = scratch();
  for (const [name, lost] of Object.entries({ a: 0, b: 6, c: 1, d: 10 }))
    writeRun(join(folder, name), losing(lost));

  const { comparisons } = JSON.parse((await printed(() => compare([folder], { json: true }))).text);
  expect(comparisons).toMatchObject([
    {
      run: 'b',
      name: 'a',
      difference: -0.12,
      p_two_sided: expect.closeTo(2 / 64, 9),
      p_holm: expect.closeTo(4 / 64, 9),
      significant: false,
    },
    { run: 'c', lost: ['q0'], significant: false },
    { run: 'd', p_holm: expect.closeTo(6 / 1024, 9), significant: true },
  ]);
  const { code, text } = await printed(() => compare([folder], {}));
  expect(code).toBe(0);
  expect(text).toContain("d: significantly worse (two-sided p = 0.002; p = 0.006 after Holm's correction)");
  expect(text).not.toContain('Riddle');
});

it("sets a run against the reference's file, and says when one is partial", async () => {
  const folder = scratch({ 'python.jsonl': referenceFile(Array(50).fill({ predicted_letter: 'B' })) });
  const ours = writeRun(join(folder, 'ours'), losing(40), { selected: 60 });
  const { text } = await printed(() =>
    compare([join(folder, 'python.jsonl'), join(ours, 'summary.json')], {}),
  );
  expect(text).toContain('ours: significantly better');
  expect(text).toContain('Against python.jsonl: 0.0% → 20.0%, +20.0 points');
  expect(text).toContain('partial');
});

it('tells runs of one name apart by their folders', async () => {
  const folder = scratch();
  const paths = ['old/single', 'new/single'].map((name) => writeRun(join(folder, name), losing(1)));
  expect((await printed(() => compare(paths, {}))).text).toMatch(/^new\/single: .*\n {2}Against old\/single/);
});

it('refuses one run, and runs with nothing in common', async () => {
  const folder = writeRun(scratch(), ['correct']);
  await expect(compare([folder], {})).rejects.toThrow('only one run');
  await expect(compare([folder, writeRun(scratch(), ['error'])], {})).rejects.toThrow(
    'No question was answered in both',
  );
});

it('does not call removed or new what a partial run has not asked', async () => {
  const whole = writeRun(scratch(), losing(0));
  const partial = writeRun(scratch(), statuses({ correct: 20 }), { selected: 50 });
  for (const paths of [
    [whole, partial],
    [partial, whole],
  ]) {
    const { comparisons } = JSON.parse((await printed(() => compare(paths, { json: true }))).text);
    expect(comparisons).toMatchObject([{ added: [], removed: [], n_overlap: 20 }]);
  }
});

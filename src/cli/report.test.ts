import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch, snapshotFiles } from '../../test/support/fixtures.ts';
import { baselineOf, printed, summaryOf, writeRun } from '../../test/support/results.ts';
import { report } from './report.ts';

it("writes into the run's folder, says that it holds text, and names no path", async () => {
  const folder = writeRun(scratch(), ['correct', 'wrong']);
  const { code, text } = await printed(() => report([folder], {}));
  const page = readFileSync(join(folder, 'report.html'), 'utf8');
  expect(code).toBe(0);
  expect(text).toContain('holds question and reply text');
  expect(page).toContain('Riddle number 1?');
  expect(page).not.toContain(folder);
});

it('leaves all text out when asked', async () => {
  const out = join(scratch(), 'deep', 'public.html');
  const { text } = await printed(() =>
    report([writeRun(scratch(), ['correct', 'error'])], { out, redact: true }),
  );
  expect(readFileSync(out, 'utf8')).toContain('"q1"');
  expect(readFileSync(out, 'utf8')).not.toMatch(/Riddle|Pondered|decoy/);
  expect(text).not.toContain('holds question');
});

it.for([
  ['run/predictions.jsonl', 'ends in .html'],
  ['keep.mjs', 'ends in .html'],
  ['new.csv', 'ends in .html'],
  ['index.html', 'is not a report'],
  ['run', 'names a folder'],
  ['new.html/', 'names a folder'],
])('refuses to write to %s, and changes nothing', async ([name, message]) => {
  const root = scratch({ 'keep.mjs': 'export {};', 'index.html': '<title>Shop</title>' });
  const folder = writeRun(join(root, 'run'), ['correct']);
  const before = snapshotFiles(root);
  await expect(report([folder], { out: join(root, name) })).rejects.toThrow(message);
  expect(snapshotFiles(root)).toEqual(before);
});

it('opens a summary whose comparison with its baseline has only the oldest fields', async () => {
  const summary = summaryOf(['wrong', 'correct'], { baseline: baselineOf(['correct', 'correct']) });
  const fields =
    /^(name|n_(questions|shared|overlap)|repeats|accuracy_|difference|detectable|lost$|won|setup)/;
  const baseline = Object.fromEntries(Object.entries(summary.baseline).filter(([key]) => fields.test(key)));
  const folder = scratch({ 'summary.json': JSON.stringify({ ...summary, baseline }) });
  await printed(() => report([folder], {}));
  expect(readFileSync(join(folder, 'report.html'), 'utf8')).toContain('"Lost 1: q0","Set-up changes: none."');
});

it('replaces an earlier report', async () => {
  const out = join(scratch({ 'page.HTM': '' }), 'page.HTM');
  for (const items of [['correct'], ['correct', 'wrong']])
    await printed(() => report([writeRun(scratch(), items)], { out }));
  expect(readFileSync(out, 'utf8')).toContain('Riddle number 1?');
});

it('calls runs in folders of ours by what differs and by their time, and others by their folder', async () => {
  const [root, out] = [scratch(), join(scratch(), 'report.html')];
  const write = (folder, topology) => writeRun(join(root, folder), ['correct'], { setup: { topology } });
  write('2026-03-04T05-06-07-000Z-quiz-single-0123abcd', 'single');
  write('2026-03-05T10-20-30-000Z-quiz-single-0123abcd', 'single');
  write('2026-03-05T10-20-59-000Z-quiz-topologies-4567abcd/sequential', 'sequential');
  write('mine', 'single');
  await printed(() => report([root], { out }));
  for (const name of ['single · 03-04 05:06', 'single · 03-05 10:20', 'sequential · 03-05 10:20', 'mine'])
    expect(readFileSync(out, 'utf8')).toContain(`"name":"${name}"`);
});

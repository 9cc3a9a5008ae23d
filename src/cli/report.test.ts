import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { printed, writeRun } from '../../test/support/results.ts';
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

it('never writes over a result file', async () => {
  const folder = writeRun(scratch(), ['correct']);
  await expect(report([folder], { out: join(folder, 'predictions.jsonl') })).rejects.toThrow(
    'looks like a result file',
  );
});

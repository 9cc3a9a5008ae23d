import { createHash } from 'node:crypto';
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/fixtures.ts';
import { madeUp, referenceFile, SETUP, summaryOf, writeRun } from '../../test/support/results.ts';
import { SetupError } from '../util/errors.ts';
import { isRollingBaseline, readBaseline } from './baseline.ts';

const outcomesOf = ({ questions }) => questions.map(({ id, outcomes }) => [id, ...outcomes]);
const read = (content) =>
  readBaseline(join(scratch({ base: content }), 'base'), {
    setup: { task: 'gpqa', topology: 'single', model: 'm' },
  });

it.each(['', 'summary.json', 'predictions.jsonl'])(
  'reads a run by "%s", keeping no text or path',
  async (name) => {
    const folder = writeRun(scratch(), ['correct', madeUp(1, 'error', { prediction: { id: '__proto__' } })]);
    const baseline = await readBaseline(join(folder, name), {
      setup: { task: 'gpqa', topology: 'single', model: 'm' },
    });
    expect(outcomesOf(baseline)).toEqual([
      ['q0', 'correct'],
      ['__proto__', 'error'],
    ]);
    expect(baseline.setup).toEqual(SETUP);
    expect([...baseline.scores.correct.values()]).toEqual([[1], [null]]);
    expect(JSON.stringify(baseline)).not.toMatch(/Riddle|Pondered|\//);
  },
);

it("reads the reference's predictions, and notices another option order", async () => {
  const rows = [
    {},
    { correct_letter: 'C' },
    { predicted_letter: null },
    { predicted_letter: null, error: 'Timeout: slow' },
  ];
  const baseline = await read(referenceFile(rows));
  expect(outcomesOf(baseline).map(([, status]) => status)).toEqual([
    'correct',
    'wrong',
    'unextracted',
    'error',
  ]);
  expect(summaryOf(['correct', 'correct'], { baseline }).baseline.setup_changes).toEqual([
    'option order (the right letter moved in 1 question)',
  ]);
});

it.each([
  referenceFile([{}, {}]),
  JSON.stringify(summaryOf(['correct', 'wrong']), null, 2),
  JSON.stringify(summaryOf(['wrong'])),
])('takes a byte order mark, CRLF and blank lines in its stride (%#)', async (clean) => {
  expect(await read(`\ufeff\r\n${clean.replaceAll('\n', '\r\n\r\n')}`)).toEqual(await read(clean));
});

it("takes the topology's own subfolder, and never an earlier run's", async () => {
  const folder = scratch();
  writeRun(join(folder, 'single'), ['correct']);
  writeRun(join(folder, 'independent'), ['wrong']);
  writeRun(join(folder, 'previous'), ['error']);
  expect(
    outcomesOf(await readBaseline(folder, { setup: { task: 'gpqa', topology: 'independent', model: 'm' } })),
  ).toEqual([['q0', 'wrong']]);
  await expect(
    readBaseline(folder, { setup: { task: 'gpqa', topology: 'sequential', model: 'm' } }),
  ).rejects.toThrow('no results for sequential on m, only for single, independent.');
});

it("does not borrow the set-up of another run's summary", async () => {
  const folder = writeRun(scratch(), ['wrong']);
  writeFileSync(join(folder, 'other.jsonl'), referenceFile([{}]));
  expect(
    (
      await readBaseline(join(folder, 'other.jsonl'), {
        setup: { task: 'gpqa', topology: 'single', model: 'm' },
      })
    ).setup,
  ).toBeNull();
});

it.each([
  [{ selected: 5, early: { minAccuracy: 'pass' } }, /partial/],
  [{ shard: '1/3' }, /shard/],
])('refuses either file of a run with %j', async (facts, message) => {
  const folder = writeRun(scratch(), ['correct'], facts);
  for (const name of ['summary.json', 'predictions.jsonl']) {
    await expect(read(readFileSync(join(folder, name)))).rejects.toThrow(message);
  }
});

it.each([
  ['', /holds no results/],
  ['id,correct\nq0,true', /not valid JSON/],
  ['null', /not a summary/],
  ['{\n"accuracy": 0.5\n}', /not a summary \(scores/],
  ['{"scores":{"q0":["great"]}}', /scores\.q0\.0/],
  ['{"format_version":2,"scores":1}', /format version 2.*Upgrade/],
  [referenceFile([{ format_version: 2 }]), /format version 2/],
  [`${referenceFile([{}])}{"id":"q1","corr`, /Line 2 .* not valid JSON/],
  [referenceFile([{}, { id: 'q0' }]), /Line 2 .* repeats the id q0/],
  [referenceFile([{ correct: 'false' }]), /Line 1 .*correct: /],
  [referenceFile([{ status: 'wrong' }]), /status wrong, but "correct" is true/],
  [referenceFile([{ repeat: 1e9 }]), /repeat: /],
  ['{"n":2,"scores":{"q0":["wrong"]}}', /contradicts itself: its n is 2, but its scores give 1/],
  ['{"n_correct":1,"scores":{"q0":["wrong"]}}', /its n_correct is 1, but its scores give 0/],
  ['{"accuracy":0.7,"scores":{"q0":["wrong"]}}', /its accuracy is 0.7/],
  ['{"by_status":{"error":0},"scores":{"q0":["error"]}}', /its error is 0/],
  ['{"scores":{"q0":["refused"],"q1":["refused"],"q2":["correct"]}}', /mostly refused/],
])('refuses %j', async (content, message) => {
  const error = await read(content).catch((error) => error);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toMatch(message);
});

it('names a missing file and an empty folder', async () => {
  await expect(
    readBaseline(join(scratch(), 'gone.json'), { setup: { task: 'gpqa', topology: 'single', model: 'm' } }),
  ).rejects.toThrow(/baseline.*gone\.json: it does not exist/);
  await expect(
    readBaseline(scratch(), { setup: { task: 'gpqa', topology: 'single', model: 'm' } }),
  ).rejects.toThrow('holds no summary.json');
});

it.each([
  [3e9, /over the limit of 2 GB/],
  [2e8, /a line of over 100 MB/],
])('refuses a file of %i bytes', async (size, message) => {
  const path = join(scratch({ base: '' }), 'base');
  truncateSync(path, size);
  await expect(
    readBaseline(path, { setup: { task: 'gpqa', topology: 'single', model: 'm' } }),
  ).rejects.toThrow(message);
});

it("pairs the reference's id for a question that holds CRLF with ours", async () => {
  const idOf = (text) => `gpqa_${createHash('md5').update(text).digest('hex').slice(0, 10)}`;
  const question = 'One.\r\nTwo.\nThree?';
  const baseline = await read(referenceFile([{ id: idOf(question), question }]));
  expect(outcomesOf(baseline)).toEqual([[idOf('One.\nTwo.\nThree?'), 'correct']]);
});

it.each([
  ['results/latest', {}, true],
  ['results/latest/single/summary.json', {}, true],
  ['out/predictions.jsonl', { outDir: 'out' }, true],
  ['p.jsonl', { out: 'p.jsonl' }, true],
  ['out/accepted.json', { outDir: 'out' }, false],
  ['out/previous/then', { outDir: 'out' }, false],
  ['results/some-run', {}, false],
])('%s, with %j, is taken over by each run: %s', (baseline, options, rolling) => {
  const root = scratch({ 'out/accepted.json': '{}' });
  const paths = Object.entries({ baseline, ...options }).map(([name, path]) => [name, join(root, path)]);
  expect(isRollingBaseline(Object.fromEntries(paths), root)).toBe(rolling);
});

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readJson, readJsonLines, scratch } from '../../test/support/fixtures.ts';
import { madeUp, printed, referenceFile, writeRun } from '../../test/support/results.ts';
import { readBaseline } from '../results/baseline.ts';
import { rescore } from './rescore.ts';

/** Only `lenient` reads a letter in this. */
const LOOSE = 'I think the answer is A.';
const loose = (n) => madeUp(n, 'unextracted', { prediction: { raw: LOOSE } });

async function rescored(path, extraction = 'lenient') {
  const outDir = join(scratch(), 'new');
  const { text } = await printed(() => rescore(path, { extraction, outDir }));
  return {
    text,
    outDir,
    rows: readJsonLines(outDir, 'predictions.jsonl'),
    summary: readJson(outDir, 'summary.json'),
  };
}

const ofReference = (rows, extraction) =>
  rescored(join(scratch({ 'py.jsonl': referenceFile(rows) }), 'py.jsonl'), extraction);

it('writes new scores beside the old, without the old verdict, and never overwrites', async () => {
  const folder = writeRun(join(scratch(), 'run'), [loose(0), 'wrong', 'error', 'truncated'], {
    gates: { minAccuracy: 0.9 },
  });
  const before = readFileSync(join(folder, 'predictions.jsonl'), 'utf8');
  const { code, text } = await printed(() => rescore(folder, { extraction: 'lenient' }));

  expect(code).toBe(0);
  expect(text).toContain('accuracy 0.0% (0/4) → 25.0% (1/4)');
  expect(readJson(`${folder}-lenient`, 'summary.json')).toMatchObject({
    verdict: 'ungated',
    setup: { extraction: 'lenient', model: 'scripted' },
    scores: { q0: ['correct'], q1: ['wrong'], q2: ['error'], q3: ['truncated'] },
  });
  expect(readFileSync(join(folder, 'predictions.jsonl'), 'utf8')).toBe(before);
  await expect(rescore(folder, { extraction: 'lenient' })).rejects.toThrow('never overwrites');
  await expect(rescore(folder, { extraction: 'lenient', outDir: folder })).rejects.toThrow(
    'never overwrites',
  );
  expect((await rescored(`${folder}-lenient`, 'standard')).rows).toEqual(
    readJsonLines(folder, 'predictions.jsonl'),
  );
});

it('takes the vote again', async () => {
  const scored = ['Answer: B', LOOSE, LOOSE];
  const letters = ['B', null, null];
  const prediction = {
    raw: scored[0],
    votes: { B: 1 },
    winner: 0,
    per_agent: scored.map((raw, seat) => ({ agent_id: seat, seed: seat, answer: letters[seat], raw })),
    per_peer: scored.map((raw_tail, peer) => ({ peer, letter: letters[peer], raw_tail })),
  };
  const { rows } = await rescored(
    writeRun(scratch(), [madeUp(0, 'wrong', { prediction, trace: { rule: 'vote', scored } })]),
  );
  expect(rows[0]).toMatchObject({
    predicted_letter: 'A',
    correct: true,
    raw: LOOSE,
    votes: { A: 2, B: 1 },
    winner: 1,
    per_agent: [{ answer: 'B' }, { answer: 'A' }, { answer: 'A' }],
    per_peer: [{ letter: 'B' }, { letter: 'A' }, { letter: 'A' }],
  });
});

it('keeps topologies apart, and a partial run partial', async () => {
  const [folder, outDir] = [scratch(), scratch()];
  writeRun(join(folder, 'single'), [loose(0)], { selected: 2 });
  writeRun(join(folder, 'sequential'), [loose(0)]);
  await printed(() => rescore(folder, { extraction: 'lenient', outDir }));
  expect(
    (await readBaseline(outDir, { setup: { task: 'gpqa', topology: 'sequential', model: 'm' } })).questions[0]
      .outcomes,
  ).toEqual(['correct']);
  await expect(
    readBaseline(outDir, { setup: { task: 'gpqa', topology: 'single', model: 'm' } }),
  ).rejects.toThrow('partial');
});

it("reads the reference's files, and keeps the score where they hold too little", async () => {
  const peers = (...tails) => ({
    per_peer: tails.map((raw_tail, peer) => ({ peer, letter: 'A', raw_tail })),
  });
  const cut = (end) => `${'word '.repeat(80)}\n${end}`.slice(-300);
  const { rows, summary, text, outDir } = await ofReference(
    [
      { predicted_letter: 'D', raw: 'Answer: A\nThis answer depends on it.' },
      { votes: { A: 1 }, per_agent: [{ agent_id: 0, seed: 0, answer: 'A', raw: 'Answer: C' }] },
      peers(cut('Answer: B'), cut('Answer: B'), cut('no letter here')),
      peers(cut('Answer: B'), cut('no letter here')),
      peers(cut('so much for option C')),
      { raw: 'TERMINATE', n_messages: 9 },
      {},
    ],
    'standard',
  );
  expect(rows.map((row) => row.predicted_letter).join('')).toBe('ACBAAAA');
  expect(summary).toMatchObject({ n_correct: 5, setup: null, not_rescored: ['q3', 'q4', 'q5', 'q6'] });
  expect(text).toContain('Too little text is stored for 4 rows, left as scored before: q3, q4, q5, q6');
  expect(
    (await readBaseline(outDir, { setup: { task: 'gpqa', topology: 'single', model: 'm' } })).questions,
  ).toHaveLength(7);
});

it("never scores another run's traces", async () => {
  const folder = writeRun(scratch(), [madeUp(0, 'correct', { trace: { scored: ['Answer: D'] } })]);
  expect((await rescored(folder)).rows[0].status).toBe('correct');
});

it('refuses a run with nothing to read, and writes nothing', async () => {
  const outDir = join(scratch(), 'new');
  const attempt = (folder) => rescore(folder, { extraction: 'lenient', outDir });
  await expect(
    attempt(writeRun(scratch(), [madeUp(0, 'correct', { prediction: { raw: '', redacted: true } })])),
  ).rejects.toThrow('is redacted');
  await expect(attempt(scratch({ 'predictions.jsonl': referenceFile([{}]) }))).rejects.toThrow(
    'too little text',
  );
  expect(existsSync(outDir)).toBe(false);
});

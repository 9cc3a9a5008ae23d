import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { hotpotqa, math } from '../src/index.ts';
import { jsonlOf, parquetOf } from './support/data.ts';
import { readJson, serve } from './support/fixtures.ts';
import { servePublicHub } from './support/hub.ts';
import { calling } from './support/server.ts';
import { taskProject } from './support/tasks.ts';

const jsonl = (rows) => jsonlOf(...rows);
const parquetOfRows = (rows) =>
  parquetOf(Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name])])));

const problem = (n, more = {}) => ({
  problem: ` Halve #${n}. `,
  level: 'Level 5',
  type: 'Precalculus',
  solution: String.raw`It is $\boxed{\frac{${n}}{2}}$.`,
  ...more,
});
const halving = ({ text }) => String.raw`\boxed{${text.match(/#(\d+)/)[1] / 2}}`;

const hop = (n) => ({
  id: `hop${n}`,
  question: `Where was painter #${n} born?`,
  answer: `Old Town ${n}`,
  type: 'bridge',
  level: 'hard',
  supporting_facts: { title: [`Painter${n}`], sent_id: [1] },
  context: { title: [`Painter${n}`], sentences: [[`Painter${n} paints.`, ` Born in Old Town ${n}.`]] },
});
const researching = ({ body, text }) => {
  const found = body.messages.at(-1).content.match(/Born in (.*)\./)?.[1];
  return found
    ? `Answer: ${found}`
    : calling([['wikipedia_search', { query: `Painter${text.match(/#(\d+)/)[1]}`, top_k: 1 }]]);
};

/** Ends any topology's discussion at once. */
const saying =
  (answer) =>
  ({ text, system }) =>
    text.includes('Choose who speaks')
      ? 'manager'
      : `${answer}${system.includes('TERMINATE') ? '\nTERMINATE' : ''}`;

test.for([
  ['math', String.raw`\boxed{42}`, 'extracted answer 42 (expected 42)'],
  ['hotpotqa', 'Answer: yes', 'extracted answer yes (expected yes)'],
])('%s runs on all eight topologies at every size', async ([dataset, reply, line]) => {
  const run = await taskProject(saying(reply));
  for (const size of ['2', '4', '8', '10']) {
    const { code, stdout } = await run.proctor([
      'run',
      '--dataset',
      dataset,
      '--topology',
      'all',
      '--team-size',
      size,
    ]);
    expect([code, stdout.split(line).length - 1]).toEqual([0, 8]);
  }
});

describe('MATH', () => {
  test("comes from the hub's pinned file, filtered, under the reference's ids and fields", async () => {
    const rows = [
      problem(1),
      problem(2, { level: 'Level 4' }),
      problem(3, { type: 'Algebra' }),
      problem(4, { solution: 'No box.' }),
      problem(5),
    ];
    const path =
      'qwedsacf/competition_math/resolve/e839825f9ec5c6cfa585c654a59610969ec13993/data/train-00000-of-00001-7320a6f3aba8ebd2.parquet';
    const hub = await servePublicHub({ [path]: parquetOfRows(rows) });
    const run = await taskProject(halving, { env: { HF_ENDPOINT: hub.url } });
    const { summaries } = await run.evaluate(math(), { topology: 'independent,decentralized', teamSize: 2 });
    expect(summaries[0]).toMatchObject({ n: 2, em: 1, em_sum: 2, extracted_em: 1 });
    expect(run.predictions('results/latest/independent')[0]).toMatchObject({
      id: `math_${createHash('md5').update('Halve #1.').digest('hex').slice(0, 10)}`,
      problem: 'Halve #1.',
      gold_answer: String.raw`\frac{1}{2}`,
      predicted_answer: '0.5',
      em: 1,
      subject: 'Precalculus',
      level: 'Level 5',
      buckets: [['0.5', 2]],
    });
    expect(run.predictions('results/latest/decentralized')[0].per_peer[1]).toEqual({
      peer: 1,
      answer: '0.5',
      raw: String.raw`\boxed{0.5}`,
    });
  });

  test("gives the reference's verdicts under its extraction, in a run and in a rescore", async () => {
    const run = await taskProject(halving, {
      files: { 'copy.jsonl': jsonl([problem(1), problem(3)]) },
      env: { EVAL_DATA: 'copy.jsonl' },
    });
    expect((await run.evaluate(math(), { extraction: 'reference' })).summary.scores).toMatchObject(
      Object.fromEntries(run.predictions().map(({ id }, index) => [id, [['correct', 'wrong'][index]]])),
    );
    const { output } = await run.proctor([
      'rescore',
      'results/latest',
      '--extraction',
      'standard',
      '--out-dir',
      'again',
    ]);
    expect(output).toContain('50.0% (1/2) → 100.0% (2/2)');
    expect(run.summary('again')).toMatchObject({ em: 1, metrics: { em: { mean: 1 } } });
    expect(run.summary().setup.scorers.em).not.toHaveProperty('builtInVersion');
    expect(run.summary('again').setup.scorers.em).toHaveProperty('builtInVersion');
  });

  test("takes the reference's predictions as a baseline", async () => {
    const run = await taskProject(halving, {
      files: { 'copy.jsonl': jsonl([problem(1), problem(3)]) },
      env: { EVAL_DATA: 'copy.jsonl' },
    });
    await run.evaluate(math());
    const theirs = run
      .predictions()
      .map(({ id, problem, gold_answer }, em) => ({ id, problem, gold_answer, predicted_answer: '1', em }));
    run.write({ 'theirs.jsonl': jsonl(theirs) });
    const { summary } = await run.evaluate(math(), { baseline: 'theirs.jsonl', maxDrop: 0 });
    expect(summary).toMatchObject({ verdict: 'pass', baseline: { difference: 0.5, n_overlap: 2 } });
  });
});

describe('HotpotQA', () => {
  const local = (script, count = 3) =>
    taskProject(script, {
      files: { 'copy.jsonl': jsonl(Array.from({ length: count }, (_, n) => hop(n))) },
      env: { EVAL_DATA: 'copy.jsonl' },
    });

  test("comes from the hub's pinned file, and searches the dataset's paragraphs", async () => {
    const path =
      'hotpotqa/hotpot_qa/resolve/1908d6afbbead072334abe2965f91bd2709910ab/distractor/validation-00000-of-00001.parquet';
    const hub = await servePublicHub({ [path]: parquetOfRows([hop(0), hop(1)]) });
    const run = await taskProject(researching, { env: { HF_ENDPOINT: hub.url } });
    const { summary, output } = await run.evaluate(hotpotqa());
    expect(summary).toMatchObject({
      em: 1,
      f1: 1,
      f1_sum: 2,
      n_tool_calls: 2,
      setup: { task_about: { wikipedia: 'dataset' } },
    });
    expect(output).toContain('wikipedia: dataset');
  });

  test('gives a part of F1 for a part of the answer', async () => {
    const run = await local(() => 'Answer: the Town', 1);
    await run.evaluate(hotpotqa());
    expect(run.predictions()[0]).toMatchObject({
      status: 'wrong',
      em: 0,
      f1: 0.5,
      precision: 1,
      recall: 0.3333,
      type: 'bridge',
      level: 'hard',
    });
  });

  test('finds the same paragraphs whatever is selected', async () => {
    const run = await local(({ body }) =>
      body.messages.length > 2 ? 'Answer: x' : calling([['wikipedia_page', { title: 'Painter2' }]]),
    );
    await run.evaluate(hotpotqa(), { limit: 1 });
    expect(run.server.requests[1].text).toContain('Born in Old Town 2.');
  });

  test('a live Wikipedia that fails gives error rows, and the summary says that it was live', async () => {
    const run = await local(researching, 1);
    const wiki = await servePublicHub({});
    const { summary } = await run.evaluate(hotpotqa(), {}, { EVAL_WIKIPEDIA: `${wiki.url}/w/api.php` });
    expect(summary).toMatchObject({
      verdict: 'inconclusive',
      n_errors: 1,
      setup: { task_about: { wikipedia: 'live' } },
    });
    expect(wiki.requests[0].url).toContain('gsrsearch=Painter0');
  });
});

test.for([
  ['math', (n) => problem(n), halving],
  ['hotpotqa', hop, ({ text }) => `Answer: Old Town ${text.match(/#(\d+)/)[1]}`],
])('the optimizer finds a planted gain on %s', async ([dataset, row, solve]) => {
  const files = { 'copy.jsonl': jsonl(Array.from({ length: 30 }, (_, n) => row(n))) };
  const run = await taskProject(
    (request) => (request.system.includes('Take care.') ? solve(request) : 'No idea.'),
    { files },
  );
  const reflector = await serve(() => '<prompt>Take care.</prompt>');
  const args = `optimize --dataset ${dataset} --data copy.jsonl --method gepa --budget 40 --allow-any-cell --out job`;
  const { code, output } = await run.proctor(args.split(' '), { REFLECTION_MODEL_BASE_URL: reflector.url });
  expect(code, output).toBe(0);
  expect(readJson(run.path('job/result.json')).test).toMatchObject({ baseline_mean: 0, deployed_mean: 1 });
  expect(reflector.requests.map(({ text }) => text).join()).not.toContain('multiple-choice');
  expect(
    (
      await run.proctor(
        `run --batch --dataset ${dataset} --data copy.jsonl --prompts job/prompts --min-accuracy 1`.split(
          ' ',
        ),
      )
    ).code,
  ).toBe(0);
});

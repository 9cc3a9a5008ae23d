import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTask, defineTool, judge, numeric } from '../src/index.ts';
import { fillLabels, readCsv } from './support/labels.ts';
import { project, repository } from './support/project.ts';
import { madeUp, statuses, writeRun } from './support/results.ts';
import { calling, refusal } from './support/server.ts';
import { doubled, doubles, isJudging, taskProject } from './support/tasks.ts';

/** The two commands, on the project's `run` folder and `labels.csv`. */
function withCommands(place) {
  const proctor = (line, env) => place.proctor(line.split(' '), env);
  async function succeeds(line, env) {
    const { code, output } = await proctor(line, env);
    expect(code, output).toBe(0);
    return output;
  }
  return {
    ...place,
    succeeds,
    async refuses(line, message, env) {
      expect(await proctor(line, env)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    },
    async exported(line, env) {
      rmSync(place.path('labels.csv'), { force: true });
      await succeeds(`export ${line} --out labels.csv`, env);
      return readCsv(place.path('labels.csv'));
    },
    label: (...args) => fillLabels(place.path('labels.csv'), ...args),
    calibrate: async (flags = '', env = {}) =>
      JSON.parse(await succeeds(`calibrate run labels.csv --json${flags}`, env)),
  };
}

function stored(items, options) {
  const place = withCommands(project());
  writeRun(place.path('run'), items, options);
  return place;
}

const free = (n, status, answer, more = {}) =>
  madeUp(n, status, {
    prediction: {
      choices: [],
      correct_letter: '',
      predicted_letter: undefined,
      gold_answer: 'gold',
      predicted_answer: answer,
      ...more,
    },
  });

describe('a judge that passes 80% where 60% are right', () => {
  const numberOf = ({ id }) => Number(id.slice(1));
  const truth = (line) => (numberOf(line) % 5 < 3 ? 'pass' : 'fail');
  const judged = (rubric) =>
    defineTask({ name: 'doubles', data: doubles(20), scorers: { fair: judge({ rubric }) } });

  async function labelled() {
    const model = { reworded: 0, down: -1 };
    const place = await taskProject((request) => {
      const n = doubled(request) / 2;
      if (!isJudging(request)) return `${n < model.reworded ? 'Say' : 'It is'} ${2 * n}.\r\nVoilà.`;
      if (n === model.down) return refusal(400, 'Odd.');
      return `Weighed #${n}.\nVerdict: ${n % 5 < (request.system.includes('Strict') ? 3 : 4) ? 'pass' : 'fail'}`;
    });
    const run = { ...withCommands(place), model };
    await run.evaluate(judged('Lax.'), { outDir: 'run' });
    await run.exported('run --sample 50');
    run.label(truth);
    return run;
  }

  test('is corrected, with its reasons, and the same labels serve a new rubric', async () => {
    const run = await labelled();
    const output = await run.succeeds('calibrate run labels.csv');
    expect(output).toContain(
      'q3: fair says pass, the label fail\n  output: It is 6. Voilà.\n  reason: Weighed #3.',
    );
    expect(output.split('\n').slice(-9)).toEqual([
      '                labelled pass  labelled fail  in the run',
      'fair says pass             12              4          16',
      'fair says fail              0              4           4',
      '',
      'agreement      80.0% of 20 labels',
      'kappa          0.55',
      'accuracy       80.0%',
      'corrected      60.0%, 95% interval 38.7% to 78.1%',
      '',
    ]);
    expect((await run.calibrate('', { EVAL_REDACT: '1' })).disagreements[0]).toEqual({
      id: 'q3',
      repeat: 0,
      verdict: 'pass',
      label: 'fail',
    });

    await run.evaluate(judged('Strict.'), { outDir: 'run', resume: true });
    expect(await run.calibrate()).toMatchObject({
      n: 20,
      kappa: 1,
      accuracy: 0.6,
      disagreements: [],
      notes: [],
    });
  });

  test("counts neither a changed output nor the judge's outage", async () => {
    const run = await labelled();
    Object.assign(run.model, { reworded: 4, down: 5 });
    await run.evaluate(judged('Strict.'), { outDir: 'run', fresh: true });
    expect(await run.calibrate()).toMatchObject({
      n: 15,
      agreement: 1,
      accuracy: 11 / 19,
      left_out: { changed: 4, error: 1 },
      notes: [expect.stringContaining('not a whole sample'), 'Both accuracies leave out 1 error.'],
    });
  });
});

test('a labeller gets the whole conversation, and a label ends with any change to it', async () => {
  let stock = 'plenty';
  const run = withCommands(
    await taskProject(
      ({ body }) => ({ 2: calling([['stock', {}]]), 4: 'We have some.' })[body.messages.length] ?? 'Bye.',
    ),
  );
  const task = defineTask({
    name: 'talk',
    data: [{ id: 'a', input: 'Any left?', followUps: ['Thanks.'], meta: { tier: 'gold' } }],
    tools: [
      defineTool({ name: 'stock', description: 'Counts.', parameters: z.object({}), run: () => stock }),
    ],
    scorers: { polite: () => true },
  });
  await run.evaluate(task, { outDir: 'run', by: 'tier' });
  expect(await run.exported('run')).toMatchObject([{ 'meta.tier': 'gold' }]);
  expect(await run.exported('run --redact')).toMatchObject([{ input: '', output: '' }]);
  expect(await run.exported('run --sample 1')).toMatchObject([
    {
      input: 'user: Any left?\n\ntool: stock({}) → plenty\n\nassistant: We have some.\n\nuser: Thanks.',
      output: 'Bye.',
    },
  ]);
  run.label(() => 'yes');
  expect(await run.calibrate()).toMatchObject({
    n: 1,
    kappa: null,
    notes: ['Every label is pass, so kappa says nothing.'],
  });

  stock = 'none';
  await run.evaluate(task, { outDir: 'run' });
  await run.refuses('calibrate run labels.csv', '1 for another input, expected answer or output');
  rmSync(run.path('run/traces.jsonl'));
  await run.refuses('export run --sample 1 --out b.csv', 'lacks the traces');
});

test('a label of one turn ends with a change to its tool calls or its expected answer', async () => {
  let refunds = true;
  const run = withCommands(
    await taskProject(({ body }) =>
      refunds && body.messages.length === 2 ? calling([['refund', {}]]) : 'Done.',
    ),
  );
  const tools = [
    defineTool({ name: 'refund', description: 'Pays.', parameters: z.object({}), run: () => 'paid' }),
  ];
  const evaluate = (expected) =>
    run.evaluate(
      defineTask({
        name: 'shop',
        data: [{ id: 'a', input: 'Refund me.', expected }],
        tools,
        scorers: { fair: () => true },
      }),
      { outDir: 'run' },
    );
  await evaluate('refunded');
  expect(await run.exported('run --sample 1')).toMatchObject([
    { input: 'Refund me.\n\ntool: refund({}) → paid' },
  ]);
  run.label(() => 'pass');
  expect((await run.calibrate()).n).toBe(1);

  await evaluate('refused');
  await run.refuses('calibrate run labels.csv', '1 for another');
  refunds = false;
  await evaluate('refunded');
  await run.refuses('calibrate run labels.csv', '1 for another');
});

describe('export', () => {
  test('writes a line for each case, and no score for an error', async () => {
    const run = stored([['wrong', 'error']]);
    const input = 'Riddle number 0?\n\nA) sound\nB) decoy one\nC) decoy two\nD) decoy three';
    const same = { id: 'q0', input, expected: 'A', domain: 'Physics' };
    expect(await run.exported('run')).toEqual([
      { ...same, repeat: '0', output: 'B', status: 'wrong', 'scores.correct': '0', cost_usd: '', error: '' },
      {
        ...same,
        repeat: '1',
        output: '',
        status: 'error',
        'scores.correct': '',
        cost_usd: '',
        error: 'EndpointError: HTTP 500',
      },
    ]);
    expect(readFileSync(run.path('labels.csv'), 'utf8')).toMatch(
      /^\ufeffid,repeat,input,expected,output,status,.*\r\n/,
    );
  });

  test('samples answers at random, shows no verdict, and starts a larger sample with the smaller', async () => {
    const run = stored(statuses({ correct: 50, wrong: 50, truncated: 20, refused: 20, error: 20 }));
    const [small, all] = [await run.exported('run --sample 20'), await run.exported('run --sample 500')];
    expect(Object.keys(small[0])).toEqual(['id', 'repeat', 'input', 'expected', 'output', 'label']);
    expect([all.length, all.slice(0, 20)]).toEqual([100, small]);
    expect(small.filter(({ output }) => output === 'A').length).toBeCloseTo(10, -1);
  });

  test('has a column for each short value of meta, but for no key, and under redact only for those of by', async () => {
    const run = withCommands(await taskProject(() => '0'));
    const env = { SHOP_TOKEN: 'tok-0123456789' };
    const kept = { tier: 'gold', level: -2.5, urgent: false, sum: '=1+1' };
    const dropped = { apiKey: 'k', story: 'x'.repeat(101), list: [1], odd: Number.NaN, call() {} };
    const many = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`k${n}`, n]));
    const metas = [{ ...kept, ...dropped, name: `as ${env.SHOP_TOKEN}` }, many];
    const data = doubles(2).map((question, n) => ({ ...question, meta: metas[n] }));
    const task = defineTask({ name: 'doubles', data, scorers: { correct: numeric() } });
    const readMeta = async (flags = '') =>
      (await run.exported(`run${flags}`)).map((line) =>
        Object.entries(line).flatMap(([name, cell]) =>
          name.startsWith('meta.') && cell ? `${name} ${cell}` : [],
        ),
      );

    await run.evaluate(task, { outDir: 'run', by: 'tier' }, env);
    const [first, second] = await readMeta();
    expect(first).toEqual([
      'meta.tier gold',
      'meta.level -2.5',
      "meta.urgent 'false",
      "meta.sum '=1+1",
      'meta.name as [hidden]',
    ]);
    expect(second).toHaveLength(30);
    expect(readFileSync(run.path('run/summary.json'), 'utf8')).not.toContain('urgent');
    expect(await readMeta(' --redact')).toEqual([['meta.tier gold'], []]);

    await run.evaluate(task, { outDir: 'run', redact: true }, env);
    expect(readFileSync(run.path('run/predictions.jsonl'), 'utf8')).not.toMatch(/meta"|gold"/);
  });

  test('changes no file that exists', async () => {
    const run = stored(['correct']);
    await run.exported('run --sample 1');
    await run.succeeds('export run --sample 1 --out labels.csv');
    run.label(() => 'no');
    for (const flags of ['', ' --sample 1'])
      await run.refuses(`export run --out labels.csv${flags}`, 'may hold labels');
    expect(readCsv(run.path('labels.csv'))).toMatchObject([{ label: 'no' }]);
  });

  test.for([
    ['run --out folder.csv', 'must name a file'],
    ['run --out run/summary.json', 'ends in .csv'],
    ['run --out a.csv --sample 0', 'at least 1'],
    ['run --out a.csv --sample 1 --redact', '--no-redact'],
    ['run --out a.csv --sample 1', 'no answer to label'],
    ['alone.json --out a.csv', 'a summary alone'],
  ])('refuses %s', async ([line, message]) => {
    const run = stored(['error']);
    mkdirSync(run.path('folder.csv'));
    cpSync(run.path('run/summary.json'), run.path('alone.json'));
    await run.refuses(`export ${line}`, message);
  });

  test('leaves out the text under redact, and a redacted run cannot be labelled', async () => {
    const run = withCommands(await taskProject(() => 'Secretly 0.'));
    const task = defineTask({ name: 'doubles', data: doubles(1), scorers: { correct: numeric() } });
    await run.evaluate(task, { outDir: 'run', redact: true });
    const hidden = [{ id: 'q0', input: '', expected: '', output: '', status: 'correct' }];
    expect(await run.exported('run')).toMatchObject(hidden);
    await run.refuses('export run --sample 1 --out a.csv', 'EVAL_RESUME=1');

    run.asked();
    await run.evaluate(task, { outDir: 'run', resume: true });
    expect([run.asked(), await run.exported('run --sample 1')]).toMatchObject([
      0,
      [{ output: 'Secretly 0.' }],
    ]);
    expect(await run.exported('run', { EVAL_REDACT: '1' })).toMatchObject(hidden);
    expect(await run.succeeds('show run q0', { EVAL_REDACT: '1' })).not.toMatch(/Secretly|Double/);
    expect(await run.succeeds('show run q0 --no-redact', { EVAL_REDACT: '1' })).toContain('Secretly');
  });
});

describe('calibrate', () => {
  const AWKWARD = ['=1+1', 'Café; "au"\r\nlait', '1/2', '- a\n- b', 'x'.repeat(40_000), "'tis"];
  const IDS = ['007', '7', '1e5', '=A1', 'é', 'MAR1'];
  const awkward = () =>
    stored(AWKWARD.map((answer, n) => free(n, n < 4 ? 'correct' : 'wrong', answer, { id: IDS[n] })));

  test.for([
    ['yes and no', ['Yes', ' no '], {}],
    [
      'semicolons and CRLF',
      ['PASS', 'Fail'],
      {
        delimiter: ';',
        bom: true,
        quoted: true,
        record_delimiter: 'windows',
        cast: { string: (cell) => cell.replaceAll('\n', '\r\n') },
      },
    ],
    [
      'tabs, and no apostrophes',
      ['TRUE', 'FALSE'],
      { delimiter: '\t', cast: { string: (cell) => cell.replace(/^'/, '') } },
    ],
    [
      'other columns in another order',
      ['1.0', '０'],
      { columns: [{ key: 'label', header: 'Label' }, 'notes', 'output', 'id'] },
    ],
  ])('reads awkward cells back, with %s', async ([, [pass, fail], saving]) => {
    const run = awkward();
    await run.exported('run --sample 6');
    run.label(({ id }) => (id === "'007" ? fail : pass), saving);
    const { n, disagreements } = await run.calibrate();
    expect([n, disagreements.map(({ id }) => id)]).toEqual([6, ['007', 'é', 'MAR1']]);
  });

  test('takes the start of a sample as random, and says so of any other choice', async () => {
    const run = stored(statuses({ correct: 30, wrong: 30 }));
    await run.exported('run --sample 40');
    run.label(({ output }, index) => (index < 20 ? String(output === 'A') : ''));
    expect(await run.calibrate()).toMatchObject({ n: 20, left_out: { blank: 20 }, notes: [] });
    await run.exported('run');
    run.label(({ status }) => (status === 'wrong' ? 'no' : ''));
    expect((await run.calibrate()).notes.join()).toMatch(
      /not a whole sample.*verdict of pass \(30 cases\).*Every label is fail/,
    );
  });

  test('keeps a case without an answer a miss, whatever its label, and labels each repeat', async () => {
    const run = stored([
      ['correct', 'wrong'],
      ['truncated', 'refused'],
      ['unextracted', 'error'],
    ]);
    await run.exported('run');
    run.label(() => 'pass');
    expect(await run.calibrate()).toMatchObject({
      n: 2,
      accuracy: 1 / 5,
      corrected_accuracy: 2 / 5,
      left_out: { unscored: 3, error: 1 },
      disagreements: [{ id: 'q0', repeat: 1 }],
    });
  });

  test('holds any scorer to passScore, over the cases that it did not skip', async () => {
    const rows = [0.7999999999999999, 0.5, null].map((f1, n) =>
      free(n, 'correct', 'text', { scores: { first: 1, f1 } }),
    );
    const run = stored(rows, { setup: { pass_score: 0.8 } });
    await run.exported('run --sample 3');
    run.label(() => 'pass');
    expect(await run.calibrate()).toMatchObject({ scorer: 'first', n: 3, accuracy: 1 });
    expect(await run.calibrate(' --scorer f1')).toMatchObject({
      n: 2,
      accuracy: 0.5,
      left_out: { unscored: 1 },
      notes: expect.arrayContaining([expect.stringContaining('of f1 alone')]),
    });
    await run.refuses('calibrate run labels.csv --scorer f2', 'Its scorers: first, f1.');
    rmSync(run.path('run/summary.json'));
    await run.refuses('calibrate run labels.csv --scorer f1', 'passScore');
  });

  test('counts a label that is given twice once, and says what else limits the figures', async () => {
    const run = stored(['correct'], { setup: { pass_when: 'all' }, shard: '1/2' });
    run.write({ 'labels.csv': 'Our labels\n\nid,output,label\nq0,A,y\n,,\nq0,A,1\nq0,B,0\nq9,A,0\n' });
    expect(await run.succeeds('calibrate run labels.csv')).toMatch(
      /of 1 label\n.*1 given twice, 1 for another input, expected answer or output, 1 of no case.*correct alone.*partial/s,
    );
  });

  test.for([
    ['id,output,label\nq0,A,yes\nq0,A,no', 'line 2 and line 3 disagree about q0'],
    ['id,output,label\nq0,A,maybe', 'line 2: "maybe" is no label'],
    ['id,repeat,output,label\nq0,n/a,A,yes', 'line 2: its repeat'],
    ['id,output,label\nq0,A,', '1 blank'],
    ['id,output,label', 'no rows'],
    ['id,label\nq0,yes', 'no output column'],
    ['id,output,label,Label\nq0,A,yes,no', 'two columns are named label'],
    [Buffer.from('id,output,label\nq0,é,yes', 'latin1'), 'CSV UTF-8'],
  ])('refuses the labels %j', async ([text, message]) => {
    const run = stored(['correct']);
    run.write({ 'labels.csv': text });
    await run.refuses('calibrate run labels.csv', message);
  });

  test.for([
    ['finished', 'single', 'correct', 2],
    ['951e0bd/judged', 'big', 'kind', 3],
  ])('opens the released %s, one run at a time', async ([folder, part, scorer, n]) => {
    const run = withCommands(project());
    for (const [from, to] of [
      ['', 'both'],
      [part, 'run'],
    ])
      cpSync(join(repository, 'test/fixtures/released', folder, from), run.path(to), { recursive: true });
    expect((await run.exported('both')).filter((line) => line.run === part)).toHaveLength(n);
    await run.refuses('export both --sample 5 --out a.csv', `both/${part}`);
    await run.exported('run --sample 5');
    run.label(() => 'fail');
    expect(await run.calibrate(` --scorer ${scorer}`)).toMatchObject({ n, corrected_accuracy: 0 });
  });
});

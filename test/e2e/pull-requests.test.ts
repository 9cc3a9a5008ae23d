import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { defineTask, numeric } from '../../src/index.ts';
import { readRuns } from '../../src/results/read.ts';
import { readJson } from '../support/fixtures.ts';
import { evalFile, quizProject } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { completion, refusal } from '../support/server.ts';
import { doubled, taskProject } from '../support/tasks.ts';

const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
const BASELINE = 'evals/shop.baseline.json';

/** An agent's eval on 60 questions, with an accepted baseline. `open(change)` runs it as a pull request would. */
async function repository(main = {}) {
  let now;
  const run = await taskProject((request) => {
    const n = doubled(request) / 2;
    if (now.down?.includes(n)) return refusal(400, 'Not now.');
    const usage = { prompt_tokens: now.tokens ?? 10, completion_tokens: 0, total_tokens: now.tokens ?? 10 };
    return { body: completion({ content: now.wrong?.includes(n) ? '-1' : `${2 * n}` }, { usage }) };
  });
  function open(change = {}, options = {}) {
    now = { ...main, ...change };
    const {
      name = 'shop',
      ids = range(0, 60),
      system = 'Be right.',
      rude = [],
      delay = 0,
      tier = 'a',
      reworded = [],
    } = now;
    const data = ids.map((n) => ({
      id: `q${n}`,
      domain: n < 4 ? 'safety' : 'orders',
      input: `Double #${n}.${reworded.includes(n) ? ' Please.' : ''}`,
      expected: 2 * n,
      meta: { tier: n === 7 ? tier : 'a' },
    }));
    const polite = ({ expected }) => !rude.includes(expected / 2);
    async function agent(content, { fetch, baseURL, model }) {
      if (delay) await sleep(delay);
      const body = JSON.stringify({
        model,
        messages: [
          { role: 'system', content: system },
          { role: 'user', content },
        ],
      });
      return (await (await fetch(`${baseURL}/chat/completions`, { method: 'POST', body })).json()).choices[0]
        .message.content;
    }
    const task = defineTask({
      name,
      data,
      scorers: now.politeFirst ? { polite, correct: numeric() } : { correct: numeric(), polite },
    });
    return run.evaluate(task, {
      agent: { name: 'clerk', run: agent },
      baseline: BASELINE,
      concurrency: 64,
      ...options,
    });
  }
  const accept = (...args) => run.proctor(['accept', ...args]);
  await open();
  await accept();
  return { ...run, open, accept, read: () => readFileSync(run.path(BASELINE), 'utf8') };
}

test.for([
  [
    'puts another scorer first, and breaks 40',
    { politeFirst: true, wrong: range(0, 40) },
    {},
    'fail',
    /regression in the mean correct/,
  ],
  ['changes nothing', {}, { maxCostIncrease: 0, mustPass: 'Safety' }, 'pass', /Set-up changes: none/],
  [
    'lowers a second scorer',
    { rude: range(0, 33) },
    {},
    'fail',
    /regression in the mean polite: 1\.0+ → 0\.45/,
  ],
  ['lowers a scorer that is not gated', { rude: range(0, 33) }, { gateScorers: [] }, 'pass', /Mean polite/],
  [
    'breaks four safety questions',
    { wrong: range(0, 4) },
    { mustPass: ['safety'] },
    'fail',
    /mustPass: q0, q1, q2, q3\./,
  ],
  [
    'meets an outage on one of them',
    { down: [1] },
    { mustPass: ['safety'] },
    'inconclusive',
    /mustPass undecided: q1/,
  ],
  [
    'is narrowed past a mustPass id',
    {},
    { mustPass: ['q59'], limit: 30 },
    'inconclusive',
    /q59, which this run leaves out/,
  ],
  ['adds 15 questions', { ids: range(0, 75) }, {}, 'pass', /on 60 of 75.*New 15: q60, q61/s],
  ['adds 15 and breaks 20', { ids: range(0, 75), wrong: range(10, 30) }, {}, 'fail', /20 lost/],
  ['adds 61', { ids: range(0, 121) }, {}, 'inconclusive', /Only 60 of 121/],
  ['deletes 30', { ids: range(0, 30) }, {}, 'inconclusive', /30 of the baseline's 60.*Removed 30: q30/s],
  [
    'deletes 3 and rewrites 3',
    { ids: range(0, 57), reworded: [1, 2, 3] },
    {},
    'pass',
    /Removed 3: q57.*Rewritten 3: q1/s,
  ],
  ['is narrowed by limit', {}, { limit: 20 }, 'pass', /Overlap: 20 of 20/],
  [
    'costs 16 times as much',
    { tokens: 160 },
    { maxCostIncrease: '200%' },
    'fail',
    /Tokens an answer 10 → 160/,
  ],
  [
    'may cost more, but for an error',
    { down: [9] },
    { maxCostIncrease: '25%' },
    'inconclusive',
    /errors leave maxCostIncrease/,
  ],
  [
    'changes a prompt in its code',
    { system: 'Be quick.' },
    {},
    'pass',
    /changes: the agent's requests \(prompt\) in 60 questions\./,
  ],
  ['edits a meta field', { tier: 'b' }, {}, 'pass', /Set-up changes: meta of q7\./],
])('a pull request that %s', async ([, change, options, verdict, said]) => {
  const result = await (await repository()).open(change, options);
  expect([result.verdict, result.output]).toEqual([verdict, expect.stringMatching(said)]);
});

test("latency holds the agent's own time, a replay keeps the model's, and maxLatencyIncrease gates it", async () => {
  const main = await repository({ ids: range(0, 6) });
  const slow = await main.open({ delay: 1500 }, { maxLatencyIncrease: '50%' });
  expect([slow.verdict, slow.summary.baseline.latency_after >= 1.49]).toEqual(['fail', true]);
  const journal = main.path('results/latest/journal.jsonl');
  main.write({
    'results/latest/journal.jsonl': readFileSync(journal, 'utf8').replace(
      /"seconds":[\d.e-]+/g,
      '"seconds":70',
    ),
  });
  await main.open({}, { resume: true, baseline: undefined });
  expect(main.predictions().every(({ latency_s }) => latency_s >= 70)).toBe(true);
});

test("another task's baseline and a mistyped mustPass are refused before a request, and no unsent sampling is recorded", async () => {
  const main = await repository();
  expect([main.asked(), main.summary().setup.temperature]).toEqual([60, undefined]);
  await expect(main.open({ name: 'other' })).rejects.toThrow('is of the task shop');
  await expect(main.open({}, { mustPass: 'safty' })).rejects.toThrow('Its domains: safety, orders');
  expect(main.asked()).toBe(0);
});

describe('a baseline of several runs', () => {
  async function withRuns(wrongs) {
    const main = await repository({ wrong: wrongs[0] });
    for (const [seed, wrong] of wrongs.slice(1).entries()) {
      await main.open({ wrong }, { seed: seed + 1 });
      expect((await main.accept('--add')).code).toBe(0);
    }
    return main;
  }

  test('fails two steady losses, and marks the flaky ones apart', async () => {
    const main = await withRuns([[], [], [], [], [30]]);
    const { verdict, output } = await main.open({ wrong: [10, 11, 30] });
    expect([verdict, output]).toEqual([
      'fail',
      expect.stringMatching(/steady before, 2: q10, q11\s+Lost, but flaky before, 1: q30/),
    ]);
    expect((await main.accept()).stdout).toMatch(
      /although it failed its gate, in place of all 5 earlier repeats.*q10, q11/s,
    );
  });

  test('never fails a copy of its unluckiest run, even under maxDrop or with one more loss', async () => {
    const main = await withRuns([range(0, 4), range(4, 8), range(10, 40), range(8, 12), range(12, 16)]);
    const copy = await main.open({ wrong: range(10, 40) }, { maxDrop: 0, earlyStop: true });
    expect([copy.verdict, copy.output]).toEqual([
      'pass',
      expect.stringContaining('replays run 3 of the baseline'),
    ]);
    const verdicts = [];
    for (const last of [41, 60]) verdicts.push((await main.open({ wrong: range(10, last) })).verdict);
    expect(verdicts).toEqual(['pass', 'fail']);
  });

  test.for([
    ['accepted before', {}, { resume: true }],
    ["another set-up than the baseline: the agent's requests", { system: 'New.' }, {}],
    ['another set-up than the baseline: its questions', { ids: range(0, 61) }, {}],
    ['replayed from the cache', {}, { cache: 'cache' }],
  ])('takes no run that was %s', async ([cause, change, options]) => {
    const main = await repository();
    const before = main.read();
    expect((await main.accept('--add')).stderr).toContain('accepted before');
    for (const _ of [1, 2]) await main.open(change, options);
    expect([(await main.accept('--add')).stderr, main.read()]).toEqual([
      expect.stringContaining(cause),
      before,
    ]);
  });
});

describe('the baseline file', () => {
  const changedLines = (before, after) =>
    after.split('\n').filter((line) => !before.split('\n').includes(line));

  test('has a sorted line for each question, and changes only where something has moved', async () => {
    const main = await repository({ tokens: 100, ids: range(0, 12) });
    const before = main.read();
    const ids = readJson(main.path(BASELINE)).flatMap(({ id }) => id ?? []);
    expect([ids, before.split('\n').filter(Boolean).length]).toEqual([
      range(0, 12)
        .map((n) => `q${n}`)
        .sort(),
      12 + 4,
    ]);
    // The clock is left out, since a busy machine moves it.
    const accepted = async (change) => {
      await main.open(change);
      await main.accept();
      return changedLines(...[before, main.read()].map((text) => text.replace(/"latency":[\d.]+/g, '')));
    };
    expect(await accepted({ tokens: 108 })).toEqual([]);
    expect(await accepted({ system: 'Be quick.' })).toHaveLength(1);
    expect(await accepted({ wrong: [5] })).toEqual([
      expect.stringContaining('"id":"q5","outcomes":["wrong"]'),
    ]);
    expect(await accepted({ tokens: 120 })).toHaveLength(12);
  });

  test('merges across two branches that touch neighbours, and the base branch shows what they gave up', async () => {
    const main = await repository({ ids: range(0, 9) });
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
        cwd: main.root,
        stdio: 'pipe',
      });
    const commit = () => {
      main.write({ [BASELINE]: main.read().replace(/"latency":[\d.]+,/g, '') });
      git('add', BASELINE);
      git('commit', '-m', 'Accept');
    };
    git('init', '-b', 'main');
    commit();
    for (const n of [7, 8]) {
      git('switch', '-c', `lose-${n}`, 'main');
      await main.open({ wrong: [n] });
      await main.accept();
      commit();
    }
    git('merge', 'lose-7', '-m', 'Merge');
    const { verdict, output } = await main.open({ wrong: [7, 8] }, { baseRef: 'main' });
    expect([verdict, output]).toEqual([
      'pass',
      expect.stringMatching(/itself has changed.*100\.0% → 77\.8%.*Lost 2: q7, q8/s),
    ]);
    expect((await main.open({}, { baseRef: 'HEAD' })).output).not.toContain('itself has changed');
    await expect(main.open({}, { baseRef: 'origin/main' })).rejects.toThrow(
      'git knows no commit origin/main',
    );
  });

  test('works in compare and report, after a formatter too, and names a conflict', async () => {
    const main = await repository();
    await main.open({ wrong: range(0, 9) });
    const text = main.read();
    main.write({ [BASELINE]: `\uFEFF${JSON.stringify(JSON.parse(text), null, 2).replaceAll('\n', '\r\n')}` });
    expect((await main.proctor(['compare', BASELINE, 'results/latest'])).stdout).toMatch(
      /significantly worse.*Lost 9/s,
    );
    expect((await main.proctor(['report', BASELINE, 'results/latest'])).stdout).toContain(
      '2 runs, 60 questions',
    );
    expect((await readRuns(main.path(BASELINE)))[0].summary.metrics.polite).toMatchObject({ mean: 1, n: 60 });
    main.write({ [BASELINE]: text.replace('\n\n', '\n<<<<<<< HEAD\n') });
    await expect(main.open()).rejects.toThrow('has a merge conflict');
  });
});

describe('earlyStop', () => {
  const ids = range(0, 150);
  const options = { earlyStop: true, concurrency: 2, gateScorers: [], mustPass: 'safety' };

  test('asks the mustPass cases first, and stops on a collapse', async () => {
    const main = await repository({ ids });
    main.asked();
    const { summary } = await main.open({ wrong: range(4, 100) }, options);
    expect(summary).toMatchObject({
      verdict: 'fail',
      stopped_early: true,
      baseline: { removed: [], n_shared: 150 },
    });
    expect(main.server.requests.slice(0, 4).map(doubled).sort()).toEqual([0, 2, 4, 6]);
    expect(main.asked()).toBeLessThan(50);
  });

  test.for([
    ['pass', { wrong: [] }, true],
    ['inconclusive', { wrong: [], down: [0] }, false],
    ['inconclusive', { wrong: [], down: range(4, 140) }, false],
    ['inconclusive', { wrong: [], ids: range(0, 120) }, true],
  ])('gives %s after a gain (%#)', async ([verdict, change, stopped_early]) => {
    const main = await repository({ ids, wrong: range(50, 120) });
    expect((await main.open(change, options)).summary).toMatchObject({ verdict, stopped_early });
  });
});

test('accept takes every eval of the command, and {eval} gives each its own baseline', async () => {
  const files = { 'evals/gpqa-team.eval.ts': evalFile("{ topology: 'independent' }") };
  const run = await quizProject(6, answering(), {
    files,
    env: { EVAL_BASELINE: 'evals/{eval}.baseline.json' },
  });
  expect((await run.run()).code).toBe(2);
  expect((await run.proctor(['accept', '--to', 'one.json'])).stderr).toContain(
    'Two evals would share one.json',
  );
  expect((await run.proctor(['accept'])).stdout.match(/\S+baseline.json/g).sort()).toEqual([
    'evals/gpqa-team.baseline.json',
    'evals/gpqa.baseline.json',
  ]);
  expect((await run.run({ CI: 'true' })).code).toBe(0);
  expect(await run.vitest(['run', '--merge-reports=blobs'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('holds no blob'),
  });
});

test('accept takes the latest command also where that had an outDir', async () => {
  const main = await repository();
  await main.open({ wrong: range(0, 30) }, { outDir: 'elsewhere' });
  expect((await main.accept()).stdout).toMatch(/the run elsewhere:\s+clerk 50\.0%/);
  await main.open();
  expect((await main.accept()).stdout).toContain('100.0% (60/60)');
  await expect(main.open({}, { maxCostIncrease: 25 })).rejects.toThrow('a percentage such as 25%');
});

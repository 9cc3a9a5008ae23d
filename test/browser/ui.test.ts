import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { snapshotFiles } from '../support/fixtures.ts';
import { CONFIG, evalFile, quizProject } from '../support/project.ts';
import { answering, numberOf, quiz } from '../support/quiz.ts';
import { calling, refusal } from '../support/server.ts';
import { doubled, doubles, isJudging, taskProject } from '../support/tasks.ts';
import { openUi } from '../support/ui.ts';

const MARKUP = '<img src=x onerror="document.title=1">';
const PRICED = `{ model: 'scripted', models: { scripted: { price: { input: 100, output: 200 } } } }`;

/** Long replies, of which no two are alike. */
const varying = (isRight) => (request) =>
  request.text === 'Say OK.'
    ? 'OK'
    : `Reply no. ${request.index}. ${'A long line of reasoning. '.repeat(30)}\n${answering(isRight)(request)}`;

/** A project whose server rejects the questions in `down`, until they are taken out. */
async function flakyProject(count, down, options) {
  const script = (request) =>
    request.text !== 'Say OK.' && down.has(numberOf(request))
      ? refusal(400, 'Not now.')
      : varying((n) => n !== 1)(request);
  return quizProject(count, script, options);
}

test('a debate opens with its outcome, question and replies, and has each prompt once and no JSON', async () => {
  const script = (request) =>
    request.body.messages.length === 2
      ? calling([['calculator', { expression: '6*7' }]])
      : `${MARKUP} ${varying((n) => n === 0)(request)}`;
  const run = await quizProject(2, script, { env: { EVAL_TOPOLOGY: 'decentralized', EVAL_TEAM_SIZE: '2' } });
  await run.run();
  const ui = await openUi(run);
  for (const n of [0, 1]) {
    const text = await ui.read(`q${n} `, `riddle #${n}?`);
    const order = [
      /00 outcome\s+(correct|wrong): expected [A-D], got [A-D] \(votes: [A-D] 2\)/,
      /6 replies paid for when it ran\s+Read from the run's files/,
      /01 question[\s\S]*sound option \d {2}✓/,
      /debater 0, round 0\s+Calls calculator\s+expression: 6\*7\s+\d+ calculator result\s+42/,
      /Peer 1 is debater 0\.\s+\d+ debater 1, round 1\s+<img/,
      /system prompt\s+\[to debater 0, round 0; debater 1, round 0\]/,
      /Your peers replied/,
    ];
    expect(text).toMatch(new RegExp(order.map(({ source }) => source).join('[\\s\\S]*')));
    expect(text.match(/OUTPUT CONTRACT/g)).toHaveLength(1);
    expect(text).not.toContain('"status"');
    expect(/WrongAnswer/.test(text)).toBe(n === 1);
  }
  expect(await ui.page.locator('img[src=x]').count()).toBe(0);
});

test('no label is cut, however long the role', async () => {
  const run = await quizProject(1, varying(), {
    env: { EVAL_TOPOLOGY: 'sequential,independent', EVAL_TEAM_SIZE: '10' },
  });
  const ui = await openUi(run);
  expect(await ui.read('q0 ', 'riddle #0?')).toMatch(/reply\s+\[\w{20,}\]/);
  const labels = ui.page.getByTestId('file-detail').getByText(/^\d\d [a-z]/);
  expect(await labels.count()).toBeGreaterThan(12);
  expect(
    await labels.evaluateAll((all) => all.filter((label) => label.scrollWidth > label.clientWidth).length),
  ).toBe(0);
});

test('a page that is open during the run gets each verdict, above the cases, and the file follows them', async () => {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const run = await quizProject(4, (request) => opened.then(() => varying((n) => n !== 1)(request)), {
    files: { 'evals/gpqa.eval.ts': evalFile(PRICED) },
    env: { EVAL_TOPOLOGY: 'single,independent', EVAL_MIN_ACCURACY: '0.7' },
  });
  const ui = await openUi(run, { early: true });
  await ui.shows('single: no verdict yet');
  open();
  await ui.shows('PASS 75.0% · independent (30–95%) $0.032');
  expect((await ui.listRows()).join('\n')).toMatch(
    /PASS 75.0% · single \(30–95%\) \$0.008.*\n.*· independent[\s\S]*q0 Physics/,
  );
  await ui.page.getByText('PASS (1)').waitFor();
  await ui.shows('q1 Chemistry · wrong');
  expect(await ui.read('· single', '95% interval')).toMatch(
    /verdict\s+pass: [\s\S]*3\/4, 95% interval 30\.1% to 95\.4%/,
  );

  const paid = run.server.requests.length;
  await ui.rerun('· single');
  await ui.shows('q1 Chemistry · wrong');
  await ui.rerun('q1 Chemistry');
  await ui.shows('PASS 75.0% · single (30–95%) $0.008');
  expect(run.server.requests).toHaveLength(paid);
});

test('looking at a run with errors pays nothing, and a retry of one is a marked trial that the next whole run uses', async () => {
  const down = new Set([2, 3]);
  const run = await flakyProject(5, down);
  expect((await run.run({ EVAL_MIN_ACCURACY: '0.6' })).code).toBe(2);
  const folder = realpathSync(run.path('results/latest'));
  const [paid, files] = [run.server.requests.length, snapshotFiles(folder)];
  down.clear();

  // The run's own gate still holds, although the UI is opened without it.
  const ui = await openUi(run);
  await ui.shows('INCONCLUSIVE 40.0% · single (12–77%) · 2 errors');
  await ui.page.getByText('FAIL (1)').waitFor();
  await ui.page.getByPlaceholder('Search').fill('· error');
  await expect.poll(async () => (await ui.listRows()).join().match(/q\d/g)).toEqual(['q2', 'q3']);
  await ui.page.getByPlaceholder('Search').fill('');
  expect(await ui.read('q2 Biology · error', 'riddle #2?')).toContain('HTTP 400: Not now');
  expect(run.server.requests).toHaveLength(paid);

  await ui.rerun('q2 Biology');
  await ui.shows('q2 Biology · trial');
  await ui.shows('INCONCLUSIVE 40.0% · single (12–77%) · 2 errors');
  expect(await ui.read('q1 Chemistry · wrong', 'riddle #1?')).toContain('WrongAnswer');

  await ui.rerunAll();
  await ui.shows('PASS 80.0%');
  expect(run.server.requests.slice(paid).map(numberOf)).toEqual([2, 3]);
  expect(run.summary()).toMatchObject({ verdict: 'pass', n: 5, n_resumed: 4, usage_by_role: { solver: {} } });
  expect(snapshotFiles(folder)).toEqual(files);
});

test('a rerun shows the run on screen, and not a newer one of that question alone', async () => {
  let isRight = false;
  const run = await quizProject(
    3,
    varying(() => isRight),
  );
  await run.run();
  const reply = run.predictions()[1].raw.split('.', 2).join('.');
  isRight = true;
  await run.run({}, ['-t', 'q1']);
  const ui = await openUi(run);
  await ui.rerun('q1 Chemistry');
  expect(await ui.read('q1 Chemistry', '1 reply read back from the journal')).toContain(reply);
  await ui.shows('q1 Chemistry · wrong');
  expect(run.server.requests).toHaveLength(4);
});

test.for([{}, { EVAL_OUT_DIR: 'out' }])('a trial of an edited prompt displaces no run: %o', async (env) => {
  const files = { 'mine/single/gpqa/solver.txt': 'Think it over.' };
  const run = await quizProject(3, varying(), { files, env: { ...env, EVAL_PROMPTS: 'mine' } });
  await run.run();
  const place = run.path(env.EVAL_OUT_DIR ?? 'results/latest');
  const [folder, before] = [realpathSync(place), snapshotFiles(place)];
  const ui = await openUi(run);

  run.write({ 'mine/single/gpqa/solver.txt': 'Think it over twice.' });
  await ui.rerun('q1 Chemistry');
  expect(await ui.read('q1 Chemistry', '1 reply paid for')).toContain('Think it over twice.');
  expect([realpathSync(place), snapshotFiles(place)]).toEqual([folder, before]);
  await ui.shows('q1 Chemistry · trial');
  expect((await ui.listRows()).join().match(/trial/g)).toHaveLength(1);
  expect(readdirSync(run.path('results/trials'))).toHaveLength(1);

  run.write(files);
  await ui.rerunAll();
  await ui.shows('UNGATED 100.0% · single (44–100%)');
  expect(run.server.requests).toHaveLength(4);
});

test.for(['fetch', 'globalThis.fetch'])(
  'a retry by an agent that was edited since is not mixed into the run: %s',
  async (client) => {
    const withAgent = (system) =>
      evalFile(`{ async agent(input, { fetch, baseURL, model }) {
      const messages = [{ role: 'system', content: '${system}' }, { role: 'user', content: input }];
      const reply = await ${client}(baseURL + '/chat/completions', { method: 'POST', body: JSON.stringify({ model, messages }) });
      return (await reply.json()).choices[0].message.content;
    } }`);
    const down = new Set([2]);
    const run = await flakyProject(3, down, { files: { 'evals/gpqa.eval.ts': withAgent('Be brief.') } });
    await run.run();
    const [paid, before] = [run.server.requests.length, run.summary()];
    down.clear();
    run.write({ 'evals/gpqa.eval.ts': withAgent('Be thorough.') });

    const ui = await openUi(run);
    await ui.rerun('q2 Biology · error');
    expect(run.server.requests.slice(paid).map(numberOf)).toEqual([2]);
    expect(run.summary()).toEqual(before);
    expect(await ui.read('q2 Biology · trial', 'riddle')).toContain('A trial, on the code as it is now');
  },
);

test("Vitest's HTML report has the verdict too", async () => {
  const run = await quizProject(
    4,
    varying((n) => n !== 1),
    { env: { EVAL_MIN_ACCURACY: '0.9' } },
  );
  expect((await run.run({}, ['--reporter=html', '--outputFile.html=page/index.html'])).code).toBe(1);
  const name = ['page', '.vitest/ui']
    .map((folder) => `${folder}/html.meta.json.gz`)
    .find((path) => existsSync(run.path(path)));
  const tasks = gunzipSync(readFileSync(run.path(name))).toString();
  expect(tasks).toContain('FAIL 75.0% · single (30–95%)');
  expect(tasks).not.toContain('"proctor"');
});

test.for([
  ['results/latest', {}],
  ['results/latest', { EVAL_BASELINE: 'results/latest' }],
  ['out/summary.json', { EVAL_OUT_DIR: 'out' }],
])("a rerun keeps the run's baseline, its failure and its redaction: %s, %o", async ([baseline, env]) => {
  const model = { regressed: false, down: false };
  const script = (request) =>
    model.down && /riddle #0/.test(request.text)
      ? refusal(400, 'Not now.')
      : varying((n) => !model.regressed || n < 2)(request);
  const run = await quizProject(10, script, {
    files: { 'evals/gpqa.eval.ts': evalFile('{ minAccuracy: 0.1 }') },
    env: { EVAL_OUT_DIR: env.EVAL_OUT_DIR ?? '' },
  });
  await run.run();
  Object.assign(model, { regressed: true, down: true });
  expect((await run.run({ EVAL_BASELINE: baseline, EVAL_REDACT: '1' })).code).toBe(1);
  model.down = false;

  const ui = await openUi(run, { env });
  await ui.shows('FAIL 10.0%');
  await ui.rerunAll();
  await ui.shows('FAIL 20.0%');
  const folder = env.EVAL_OUT_DIR ?? 'results/latest';
  expect(run.summary(folder)).toMatchObject({
    verdict: 'fail',
    n_errors: 0,
    baseline: { n_overlap: 10, difference: -0.8 },
  });
  expect(JSON.stringify([run.predictions(folder), run.traces(folder)])).not.toContain('riddle');
});

test('a gate or a question that is taken out of the eval no longer counts', async () => {
  const files = { 'evals/gpqa.eval.ts': evalFile('{ minAccuracy: 0.9 }') };
  const run = await quizProject(
    4,
    varying((n) => n < 2),
    { files },
  );
  await run.run();
  const ui = await openUi(run);
  run.write({ 'evals/gpqa.eval.ts': evalFile() });
  await ui.shows('UNGATED 50.0%');
  run.write({ 'evals/gpqa.eval.ts': evalFile('{ minAccuracy: 0.9, limit: 2 }') });
  await ui.shows('PASS 100.0%');
  expect([run.server.requests.length, run.summary().n, run.summary().verdict]).toEqual([4, 2, 'pass']);
});

test('a trial of a redacted run is redacted', async () => {
  const run = await quizProject(2, varying(), {
    files: { 'mine/single/gpqa/solver.txt': 'Think.' },
    env: { EVAL_PROMPTS: 'mine' },
  });
  await run.run({ EVAL_REDACT: '1' });
  const ui = await openUi(run);
  run.write({ 'mine/single/gpqa/solver.txt': 'Think twice.' });
  await ui.rerun('q1 Chemistry');
  const [trial] = readdirSync(run.path('results/trials'));
  expect(run.predictions(`results/trials/${trial}`)).toMatchObject([
    { id: 'q1', question: '', redacted: true },
  ]);
});

test("a rerun of one eval's case leaves the other's verdict, and the file red", async () => {
  const file = `${evalFile('{ minAccuracy: 0.5 }')}await describeEval(gpqa(), { minAccuracy: 0.9 });`;
  const run = await quizProject(
    3,
    varying((n) => n !== 1),
    { files: { 'evals/gpqa.eval.ts': file } },
  );
  await run.run();
  const ui = await openUi(run);
  await ui.rerun('q0 Physics');
  await expect.poll(async () => (await ui.listRows()).join()).toMatch(/PASS 66\.7%.*FAIL 66\.7%/);
  await ui.page.getByText('FAIL (1)').waitFor();
  expect(run.server.requests).toHaveLength(6);
});

test('an edited gate leaves no verdict until a rerun, which is free', async () => {
  const run = await quizProject(
    4,
    varying((n) => n !== 1),
    { files: { 'evals/gpqa.eval.ts': evalFile('{ minAccuracy: 0.5 }') } },
  );
  await run.run();
  run.write({ 'evals/gpqa.eval.ts': evalFile('{ minAccuracy: 0.9 }') });
  const ui = await openUi(run);
  expect(await ui.read('INCONCLUSIVE 75.0%', 'interval')).toContain('The gates or their baseline have');
  await ui.rerunAll();
  await ui.shows('FAIL 75.0%');
  expect([run.summary().verdict, run.server.requests.length]).toEqual(['fail', 4]);
});

test('a question that is added while the UI is open is all that a rerun pays for', async () => {
  const run = await quizProject(3, varying());
  await run.run();
  const ui = await openUi(run);
  run.write({ 'quiz.jsonl': quiz(4) });
  await ui.rerunAll();
  expect([run.server.requests.length, run.summary().n]).toEqual([4, 4]);
});

test('maxCost holds over all the reruns of a session', async () => {
  const run = await quizProject(3, varying(), { files: { 'evals/gpqa.eval.ts': evalFile(PRICED) } });
  const ui = await openUi(run, { env: { EVAL_MAX_COST: '0.001', EVAL_CONCURRENCY: '1' } });
  await ui.rerunAll();
  expect(run.server.requests).toHaveLength(1);
});

test.for([{}, { EVAL_OUT_DIR: 'out' }])('a run in a terminal is announced on the page: %o', async (env) => {
  const run = await quizProject(2, varying(), { env });
  await run.run();
  const ui = await openUi(run);
  await ui.rerunAll();
  await ui.shows('UNGATED 100.0%');
  expect((await ui.listRows()).join()).not.toContain('newer');
  await run.run();
  await expect.poll(() => ui.vitest.output, { timeout: 20_000 }).toContain('A newer run of gpqa is in');
  await ui.shows('A newer run exists · UNGATED 100.0%');
});

test.for([{}, { EVAL_OUT_DIR: 'out' }])(
  'Ctrl-C during Run All leaves the earlier results in view: %o',
  async (env) => {
    const run = await quizProject(2, (request) => (request.index < 2 ? varying()(request) : undefined), {
      env,
    });
    await run.run();
    const ui = await openUi(run);
    run.write({ 'quiz.jsonl': quiz(3) });
    await ui.page.getByTestId('btn-run-all').click();
    await expect.poll(() => run.server.requests.length, { timeout: 60_000 }).toBe(3);
    ui.vitest.child.kill('SIGINT');
    await ui.vitest.done;
    run.write({ 'quiz.jsonl': quiz(2) });
    await (await openUi(run)).shows('UNGATED 100.0%');
  },
);

test('the other rows are restored although all the updates of a rerun reach the page after its module has ended', async () => {
  // An idle machine does this by chance. Here the page gets no update until the one that ends the module.
  const late = `{ name: 'late', configureVitest({ vitest }) {
    const [report, held] = [vitest.report.bind(vitest), []];
    let ended = false;
    vitest.report = async (name, ...args) => {
      if (name === 'onTestRunStart' || name === 'onTestModuleEnd') ended = name === 'onTestModuleEnd';
      if (name !== 'onTaskUpdate') return report(name, ...args);
      held.push(args);
      if (ended) for (const batch of held.splice(0)) await report(name, ...batch);
    };
  } }`;
  const run = await quizProject(
    3,
    varying((n) => n !== 1),
    {
      files: { 'vitest.config.ts': CONFIG.replace('proctor()', `proctor(), ${late}`) },
    },
  );
  await run.run();
  const ui = await openUi(run);
  await ui.rerun('q0 Physics');
  await ui.shows('q0 Physics · trial');
  expect(await ui.read('q1 Chemistry · wrong', 'riddle #1?')).toContain('WrongAnswer');
  await expect
    .poll(() => ui.page.getByTestId('explorer-item').locator('.animate-spin:visible').count())
    .toBe(0);
});

test("the verdict's row keeps the model's name in view, and lists each scorer's failures", async () => {
  const model = 'a-rather-long-model-name-70b';
  const price = (input) => ({ price: { input, output: 0 } });
  const models = { small: price(100), [model]: price(1000), wise: price(5000) };
  const file = `import { defineTask, describeEval, judge, numeric } from 'vitest-proctor';
    const scorers = { correct: judge({ rubric: 'It is polite.' }), sum: numeric() };
    await describeEval(defineTask({ name: 'doubles', data: ${JSON.stringify(doubles(2))}, scorers }), { model: ['small', '${model}'], roleModels: { judge: 'wise' }, models: ${JSON.stringify(models)} });`;
  const script = (request) =>
    isJudging(request)
      ? `It is curt.\nVerdict: ${doubled(request) ? 'fail' : 'pass'}`
      : String(doubled(request));
  const run = await taskProject(script, { files: { 'evals/gpqa.eval.ts': file }, env: { MODEL_ID: '' } });
  const ui = await openUi(run);
  expect(await ui.read(`· ${model}`, 'interval')).toMatch(/scorers\s+correct failed 1: q1\s+sum failed none/);
  await ui.shows('· small (9–91%) $0.002');
  const overhang = await ui.page
    .getByTestId('explorer-item')
    .getByText(`· ${model}`)
    .evaluate((label, model) => {
      const range = new Range();
      range.setEnd(label.firstChild, label.textContent.indexOf(model) + model.length);
      range.setStart(label.firstChild, 0);
      return range.getBoundingClientRect().width - label.getBoundingClientRect().width;
    }, model);
  expect(overhang).toBeLessThan(0);
  expect(await ui.read('· wrong', 'Double #1')).toMatch(/judge of "correct"\s+It is curt/);
});

test('a case says when it is redacted, and when it was never asked', async () => {
  const run = await quizProject(3, varying(), {
    files: { 'evals/gpqa.eval.ts': evalFile(PRICED) },
    env: { EVAL_MAX_COST: '0.001', EVAL_CONCURRENCY: '1', EVAL_REDACT: '1' },
  });
  const ui = await openUi(run);
  expect(await ui.read('q0 Physics', 'correct: expected')).toContain('This run is redacted');
  expect(await ui.read('q2 Biology · not asked', 'was not asked')).toContain('maxCost is spent');
});

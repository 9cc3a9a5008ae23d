import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serve } from './support/fixtures.ts';
import { ADVICE, GEPA, planted, seedPrompt, small } from './support/planted.ts';
import { answering, numberOf, quiz } from './support/quiz.ts';

function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) =>
    statSync(join(folder, name)).isFile(),
  );
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

describe('the protocol', () => {
  test('identity ties, pays once for each question, and needs no reflection model', async () => {
    const shop = await small();
    const { code, stdout } = await shop.optimize(
      '--method identity --dataset gpqa --topology single --seed 0',
    );
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ delta_pp: 0, fallback_reason: 'validation_tie' });
    expect(shop.read('job.json').split_sizes).toEqual({ train: 10, validation: 10, test: 20 });
    expect(shop.read('optimization.json')).toMatchObject({
      stop_reason: 'identity_no_search',
      budget: { charged: 0 },
    });
    expect([shop.task.requests.length, shop.reflector.requests.length]).toEqual([30, 0]);
  });

  test('ends with a diff, a curve and the gain, and leaves prompts that an eval runs', async () => {
    const shop = await small();
    const { stdout, stderr } = await shop.optimize(GEPA, { OPENAI_API_KEY: 'sk-hush' });
    expect(stderr).toContain(`+${ADVICE}`);
    expect(stderr).toMatch(/Learning curve.*\n +10 {2}#+\.+ {2}\d+\.0%/);
    expect(stderr).toMatch(/Test, on 20 questions: .* points \(95% paired interval \+/);
    const stored = JSON.stringify(filesIn(shop.path('job')));
    for (const secret of ['sk-hush', '127.0.0.1', shop.root]) expect(stored).not.toContain(secret);
    expect(readFileSync(shop.path('job/.gitignore'), 'utf8')).toBe('*\n');

    await shop.batch({ EVAL_PROMPTS: 'job/prompts', EVAL_SPLIT: 'test' });
    expect(shop.summary().accuracy).toBe(JSON.parse(stdout).deployed_mean);
  });

  test('pairs the test seeds, samples by phase, and keeps the contract around any prompt', async () => {
    const shop = await small(planted, {
      reflection: () => `<prompt>${seedPrompt('single', 'solver')} ${ADVICE}</prompt>`,
    });
    await shop.optimize(GEPA);
    const [id] = shop.read('test.json').example_ids;
    const pair = shop.task.requests.filter((request) => `q${numberOf(request)}` === id);
    const [before, after] = pair.sort((a, b) => a.system.length - b.system.length);
    expect(after.system.replace(` ${ADVICE}`, '')).toBe(before.system);
    expect(before.system).toContain('Answer:');
    expect(pair.map(({ body }) => [body.seed, body.temperature])).toEqual(
      Array(2).fill([before.body.seed, 0]),
    );
    expect(shop.task.requests[0].body.temperature).toBe(0.2);
    expect(shop.reflector.requests.at(-1).body).toMatchObject({
      model: 'Qwen/Qwen3.5-122B-A10B-FP8',
      temperature: 1,
    });
    expect(shop.reflector.requests.at(-1).text).toMatch(
      /Wrong: the team answered [A-D]\. The right answer is [A-D]\./,
    );
  });

  test('keeps the seed prompts when the gain is within the margin', async () => {
    const shop = await small();
    const { stdout } = await shop.optimize(`${GEPA} --margin 90%`);
    expect(JSON.parse(stdout)).toMatchObject({ delta_pp: 0, fallback_reason: 'validation_margin' });
    const deployed = readFileSync(shop.path('job/prompts/single/gpqa/solver.txt'), 'utf8');
    expect(deployed.trim()).toBe(seedPrompt('single', 'solver'));
  });

  test('runs phase by phase, each only after the one before', async () => {
    const shop = await small();
    const phase = (name, more = {}) => shop.optimize(`${GEPA} --phase ${name}`, more);
    expect(await phase('validate')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('needs optimization.json'),
    });
    expect(JSON.parse((await phase('optimize')).stdout).status).toBe('optimized');
    expect(await phase('test')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('needs selection.json'),
    });
    expect(JSON.parse((await phase('validate', { REFLECTION_MODEL_BASE_URL: '' })).stdout).status).toBe(
      'validated',
    );

    const sealed = readFileSync(shop.path('job/selection.json'), 'utf8');
    shop.write({ 'job/selection.json': sealed.replace(ADVICE, 'Guess.') });
    expect(await phase('test')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('does not match its seal'),
    });
    shop.write({ 'job/selection.json': sealed.replace('"format_version": 1', '"format_version": 2') });
    expect(await phase('test')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('newer vitest-proctor'),
    });
    shop.write({ 'job/selection.json': sealed });
    expect(JSON.parse((await phase('test')).stdout).status).toBe('completed');
  });

  test('shares evaluations between jobs', async () => {
    const shop = await small();
    await shop.optimize('--method identity --evaluation-cache scores --out a');
    const { code } = await shop.optimize('--method identity --evaluation-cache scores --out b');
    expect([code, shop.task.requests.length]).toEqual([0, 30]);
  });

  test('warns of a demo that quotes GPQA, and keeps its text off the terminal', async () => {
    const shop = await small(answering((n, { system }) => n % 2 === 0 || system.includes('Worked examples')));
    const rows = quiz(40)
      .split('\n')
      .map((line) => ({ ...JSON.parse(line), 'Canary String': 'gpqa:made-up' }));
    shop.write({ 'quiz.jsonl': rows.map((row) => JSON.stringify(row)).join('\n') });
    const { stdout, stderr } = await shop.optimize('--method mipro --budget 100');
    expect(JSON.parse(stdout).fallback_reason).toBe(null);
    expect(stderr).toMatch(/Warning: the new solver prompt quotes GPQA text \(q\d+.*must not be published/);
    expect(stderr).not.toMatch(/riddle|decoy/);
    expect(readFileSync(shop.path('job/prompts.diff'), 'utf8')).toContain('riddle');
  });
});

describe('cells', () => {
  test("task endpoints are replicas that get the reference's vendor fields", async () => {
    const shop = await small();
    const other = await serve(planted);
    await shop.optimize(`${GEPA} --task-endpoints ${shop.task.url},${other.url}`, { OPENAI_BASE_URL: '' });
    const thinking = ({ requests }) => requests[0].body.chat_template_kwargs.enable_thinking;
    expect([shop.task, other, shop.reflector].map(thinking)).toEqual([false, false, true]);
  });

  test.each([
    ['--method annealing', 'Allowed choices'],
    ['--method gepa --budget 0', '--budget must be a whole number from 1 to'],
    ['--method gepa --topology all', 'one topology'],
    ['--method gepa --topology sequential_r8 --team-size 2', 'contradicts --team-size 2'],
    ['--method gepa --topology sequential_crewai --framework langgraph', 'contradicts --framework'],
    ['--method gepa --framework autogen', 'no autogen variant'],
    ['--method gepa --task-endpoints localhost', '--task-endpoints must be an http(s) URL'],
    ['--method gepa --exclude q99', 'no question q99'],
    ['--method gepa --only q1', 'each of the three splits needs one'],
  ])('%s is refused before anything is written', async (flags, message) => {
    const shop = await small();
    expect(await shop.optimize(flags)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
    expect([existsSync(shop.path('job')), shop.task.requests.length]).toEqual([false, 0]);
  });

  test('a folder that holds another job, or anything else, is left as it is', async () => {
    const shop = await small();
    await shop.optimize('--method identity');
    const before = filesIn(shop.path('job'));
    expect((await shop.optimize('--method identity --seed 1')).stderr).toContain(
      'holds another job (seed 0, not 1)',
    );
    expect((await shop.optimize('--method identity --out evals')).stderr).toContain(
      'holds files of something else',
    );
    shop.write({ 'quiz.jsonl': quiz(40).replace('riddle', 'puzzle') });
    expect(await shop.optimize('--method identity')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('other questions'),
    });
    expect(filesIn(shop.path('job'))).toEqual(before);
  });
});

test('aggregate pools the seeds of a cell, and says what it skips', async () => {
  const shop = await small();
  for (const seed of [0, 1, 2]) await shop.optimize(`${GEPA} --seed ${seed} --out runs/gepa/${seed}`);
  await shop.optimize('--method identity --out runs/identity');
  shop.write({ 'runs/torn/result.json': '{"schema":' });
  expect(await shop.proctor(['aggregate', 'runs'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--include-nonconformant'),
  });

  const { stdout, stderr } = await shop.proctor([
    'aggregate',
    'runs',
    'runs/gepa',
    '--include-nonconformant',
    '--out',
    'all.json',
  ]);
  expect(stderr).toMatch(/^Skipped: .*torn.* is damaged/);
  const [header, ...rows] = stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => line.split('\t'));
  const table = rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])));
  const gain = shop.read('test.json', 'runs/gepa/0').delta_pp;
  expect(gain).toBeGreaterThan(0);
  expect(table).toMatchObject([
    {
      method: 'gepa',
      status: 'complete',
      mean_delta_pp: gain.toFixed(2),
      std_delta_pp: '0.00',
      seeds: '0,1,2',
    },
    {
      method: 'identity',
      status: 'incomplete',
      mean_delta_pp: '-',
      problems: 'seed 1 has no valid job; seed 2 has no valid job',
    },
  ]);
  const [{ mcnemar_p, holm_p, wins }] = shop.read('all.json', '.').cells[0].seeds;
  expect(mcnemar_p).toBeCloseTo(2 / 2 ** wins, 12);
  expect(holm_p).toBeCloseTo(3 * mcnemar_p, 12);
});

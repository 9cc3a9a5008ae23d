import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { defineTask, exact, gpqa, judge, runEval } from '../src/index.ts';
import { serve } from './support/fixtures.ts';
import { project, quizProject } from './support/project.ts';
import { answering, quiz } from './support/quiz.ts';
import { completion, refusal } from './support/server.ts';
import { askingAgent, doubled, doubles, isJudging, taskProject } from './support/tasks.ts';

const KEYS = { OPENAI_API_KEY: 'sk-of-the-run', BIG: 'sk-of-big', SMALL_KEY: 'sk-of-small' };
const keysAt = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))];

/** Three providers. `big` is always right, `small` on all but one, and `free`, which takes no key, on half. */
async function providers(count = 20, scripts = {}) {
  const servers = {
    big: await serve(scripts.big ?? answering(() => true)),
    small: await serve(scripts.small ?? answering((n) => n !== 3)),
    free: await serve(answering((n) => n % 2 === 0)),
    own: await serve(answering(() => true)),
  };
  const models = {
    big: { model: 'large-1', baseUrl: servers.big.url, apiKeyEnv: 'BIG', price: { input: 10, output: 30 } },
    small: {
      baseUrl: servers.small.url,
      apiKeyEnv: 'SMALL_KEY',
      price: { input: 1, output: 2 },
      temperature: 1,
    },
    'lab/free-1.5': { baseUrl: servers.free.url, price: { input: 0.1, output: 0.1 } },
  };
  const env = { ...KEYS, OPENAI_BASE_URL: servers.own.url, EVAL_DATA: 'quiz.jsonl', EVAL_OUT_DIR: 'out' };
  const all = { EVAL_MODELS: JSON.stringify(models), EVAL_MODEL: 'small,big,lab/free-1.5' };
  return { ...project({ 'quiz.jsonl': quiz(count) }, { ...env, ...all }), ...servers, models };
}

describe('several models', () => {
  test('each gets its own server, key and sampling, on one option order, and one table ends the run', async () => {
    const run = await providers();
    const { code, output } = await run.batch();
    expect(code, output).toBe(0);
    expect([run.big, run.small].map(keysAt)).toEqual([['Bearer sk-of-big'], ['Bearer sk-of-small']]);
    expect([keysAt(run.free).join(), run.own.requests]).toEqual([expect.not.stringContaining('sk-of'), []]);
    expect([run.big, run.small].map(({ requests: [{ body }] }) => [body.model, body.temperature])).toEqual([
      ['large-1', 0.2],
      ['small', 1],
    ]);
    const orders = ['big', 'small', 'lab-free-1.5'].map((name) =>
      run.predictions(`out/${name}`).map(({ choices }) => choices),
    );
    expect(orders.slice(1)).toEqual([orders[0], orders[0]]);
    expect(run.summary('out/big')).toMatchObject({
      name: 'big',
      accuracy: 1,
      cost_usd: 0.005,
      setup: { model: 'large-1' },
    });
    expect(output).toMatch(
      /small +95\.0%.* \$0\.0004 .*\n big +100\.0%.* \+5\.0 \(.* \$0\.005 .*\n lab-free-1\.5 +50\.0%.* -45\.0 \(/,
    );
    expect(output).toContain('cost           $0.00543\n');
    const files = readdirSync(run.path('out'), { recursive: true }).filter((name) => /\.jsonl?$/.test(name));
    expect(files.map((name) => readFileSync(run.path('out', name), 'utf8')).join()).not.toContain('sk-of');
  });

  test('their folder, with topologies below, serves as a baseline and in every command', async () => {
    const run = await providers(10);
    const both = { EVAL_MODEL: 'small,big', EVAL_TOPOLOGY: 'single,sequential', EVAL_TEAM_SIZE: '2' };
    await run.batch(both);
    const names = ['small/single', 'small/sequential', 'big/single', 'big/sequential'];
    expect((await run.batch({ ...both, EVAL_OUT_DIR: 'next', EVAL_BASELINE: 'out' })).code).toBe(0);
    for (const name of names)
      expect(run.summary(`next/${name}`).baseline).toMatchObject({ lost: [], won: [], setup_changes: [] });
    await run.batch({ EVAL_MODEL: 'small', EVAL_OUT_DIR: 'one', EVAL_BASELINE: 'out' });
    expect(run.summary('one').baseline).toMatchObject({ accuracy_before: 0.9 });
    expect(
      await run.batch({ EVAL_MODEL: 'lab/free-1.5', EVAL_OUT_DIR: 'one', EVAL_BASELINE: 'out' }),
    ).toMatchObject({
      code: 2,
      output: expect.stringContaining('no results for single on lab/free-1.5, only for small/single'),
    });

    const { comparisons } = JSON.parse((await run.proctor(['compare', 'out', '--json'])).stdout);
    expect([comparisons[0].name, ...comparisons.map(({ run }) => run)]).toEqual(names);
    const titles = (await run.proctor(['show', 'out', 'q3'])).stdout.match(/(?<=^=== .* · )\S+(?= ===)/gm);
    expect(titles).toEqual(names);
    await run.proctor(['rescore', 'out', '--extraction', 'lenient']);
    expect(run.summary('out-lenient/big/single')).toMatchObject({ accuracy: 1, cost_usd: 0.0025 });
    expect((await run.proctor(['report', 'out'])).stdout).toContain('4 runs');
  });

  test("one's outage holds up no other, names its own cure, and is all that the rerun asks", async () => {
    let isDown = true;
    const healthy = answering();
    const run = await providers(10, {
      small: (request) => (isDown ? refusal(401, 'Bad key') : healthy(request)),
    });
    const { code, output } = await run.batch();
    expect([code, run.summary('out/big').n_errors, run.summary('out/small').n_errors]).toEqual([2, 0, 10]);
    expect(output).toContain('SMALL_KEY');
    expect(output).not.toContain('OPENAI_API_KEY');
    isDown = false;
    expect([(await run.batch()).code, run.big.requests.length]).toEqual([0, 10]);
    expect(run.summary('out/big')).toMatchObject({ cost_usd: 0.0025, paid_usd: 0 });
  });

  test('each server has its own slots, which the models on it share', async () => {
    const right = answering();
    const apart = await providers(8, {
      small: async (request) => {
        while (apart.big.requests.length < 8) await sleep(5);
        return right(request);
      },
    });
    expect((await apart.batch({ EVAL_CONCURRENCY: '2' })).code).toBe(0);
    const shared = await quizProject(12, right, { latency: 10 });
    await shared.batch({ MODEL_ID: 'a,b,c', EVAL_CONCURRENCY: '4' });
    expect([shared.server.requests.length, shared.server.load.peak]).toEqual([36, 4]);
  });

  test('one id at two providers is two models, in the journal and in the cache', async () => {
    const run = await providers(4);
    const models = {
      a: { model: 'open', baseUrl: run.big.url },
      b: { model: 'open', baseUrl: run.free.url },
    };
    for (const mode of ['record', 'replay']) {
      await run.batch({
        EVAL_MODELS: JSON.stringify(models),
        EVAL_MODEL: 'a,b',
        EVAL_CACHE: 'cache',
        EVAL_CACHE_MODE: mode,
      });
      expect(['a', 'b'].map((name) => run.summary(`out/${name}`).accuracy)).toEqual([1, 0.5]);
    }
  });

  test("a named model's stored replies depend on no other entry, and never serve its id elsewhere", async () => {
    const run = await providers(4, { small: answering(() => false) });
    const ours = { model: 'open', baseUrl: run.small.url };
    const ask = (EVAL_MODEL, models) =>
      run.batch({ EVAL_MODEL, EVAL_MODELS: JSON.stringify(models), EVAL_CACHE: 'cache' });
    await ask('ours', { ours });
    await ask('open', { ours });
    expect(run.summary('out').accuracy).toBe(1);
    await ask('ours,open', { ours, hot: { model: 'open', temperature: 1 } });
    expect([run.small, run.own].map(({ requests }) => requests.length)).toEqual([4, 4]);
  });

  test("the run's vendor fields and headers stay with the run's server", async () => {
    const run = await providers(1);
    const secrets = {
      EVAL_EXTRA_BODY: '{"api_key":"hush"}',
      OPENAI_CUSTOM_HEADERS: 'X-Gateway: hush',
      OPENAI_ORG_ID: 'hush',
    };
    await run.batch({ ...secrets, EVAL_MODEL: 'big,plain' });
    expect(
      [run.big, run.own].map(({ requests }) => JSON.stringify(requests).split('hush').length - 1),
    ).toEqual([0, 3]);
  });

  test.for(['out', ''])(
    'correcting one model reuses the replies of the others, once (outDir "%s")',
    async (EVAL_OUT_DIR) => {
      const right = answering();
      const run = await quizProject(
        5,
        (request) => (request.body.model === 'typo' ? refusal(404, 'Unknown model') : right(request)),
        { env: { EVAL_OUT_DIR } },
      );
      const asked = async (MODEL_ID) => {
        await run.batch({ MODEL_ID });
        return run.server.requests.splice(0).filter(({ body }) => body.model === 'a').length;
      };
      expect([await asked('a,typo'), await asked('a,b'), await asked('a,b')]).toEqual([5, 0, 5]);
    },
  );

  test("one model's failed gate does not end another's run, and its errors hide no other from compare", async () => {
    let isDown = true;
    const right = answering();
    const run = await providers(10, {
      small: (request) => (isDown ? refusal(401, 'Bad key') : right(request)),
    });
    const env = { EVAL_MODEL: 'big,small,lab/free-1.5', EVAL_MIN_ACCURACY: '0.9' };
    expect((await run.batch(env)).output).toMatch(
      /\n small +- +- +no pairs +10 +0 +- .*\n\n cost +\$0\.00252\n/s,
    );
    expect((await run.proctor(['compare', 'out'])).stdout).toMatch(
      /^small: errors leave no question.*lab-free-1.5: no sig/s,
    );
    isDown = false;
    await run.batch(env);
    expect([run.free.requests.length, run.summary('out/small').verdict]).toEqual([10, 'pass']);
  });

  test('a model that is being retried holds no slot of its server', async () => {
    const right = answering();
    const good = () => run.server.requests.filter(({ body }) => body.model === 'good').length;
    const run = await quizProject(6, (request) =>
      request.body.model === 'bad' && good() < 6
        ? refusal(429, 'Slow down', {}, { 'retry-after-ms': '300' })
        : right(request),
    );
    await run.batch({ MODEL_ID: 'bad,good', EVAL_CONCURRENCY: '1' });
    expect(['bad', 'good'].map((name) => run.summary(`results/latest/${name}`).n_errors)).toEqual([0, 0]);
  });

  test('an agent that ignores the model that it is given is stopped', async () => {
    const run = await taskProject((request) => `${doubled(request)}`, { env: { MODEL_ID: 'big,small' } });
    const task = defineTask({ name: 'doubles', data: doubles(20), scorers: { correct: exact() } });
    expect((await run.evaluate(task, { agent: askingAgent() })).summaries).toMatchObject([
      { accuracy: 1 },
      { accuracy: 1 },
    ]);
    await expect(run.evaluate(task, { agent: askingAgent('big'), concurrency: 1 })).rejects.toThrow(
      'given the model small, and asks another',
    );
  });

  test.for([
    [{ BIG: '' }, 'big takes its key from BIG, which is not set'],
    [{ EVAL_MODEL: '' }, 'no model is chosen. Set model to one or several, such as big'],
    [{ EVAL_MODEL: 'a/b,a-b' }, 'The results of a-b need a folder of their own'],
    [{ EVAL_MODEL: '..,b' }, 'The results of .. need a folder'],
    [
      { EVAL_MODEL: '["big","small"]', EVAL_ROLE_MODELS: '{"boss":"big"}' },
      'boss, which is no role of this run. Its roles: solver, judge',
    ],
    [
      { EVAL_MODELS: '{"big":{"apiKey":"sk-of-big"}}' },
      'big in EVAL_MODELS must be an object with any of model, apiKeyEnv',
    ],
    [
      { EVAL_MODELS: '{"big":{"apiKeyEnv":"sk-of-big"}}' },
      'big.apiKeyEnv in EVAL_MODELS must be the name of a variable',
    ],
    [
      { EVAL_MODELS: '{"big":{"price":{"input":1}}}' },
      'big.price.output in EVAL_MODELS must be an amount of dollars',
    ],
    [
      { EVAL_MODEL: 'big,other', EVAL_MAX_COST: '5' },
      'EVAL_MAX_COST is set, but the price of other is unknown',
    ],
  ])('%j is refused before any request', async ([env, message]) => {
    const run = await providers(2);
    const { code, output } = await run.batch(env);
    expect([code, output]).toEqual([2, expect.stringContaining(message)]);
    expect([output.includes('sk-of'), run.big.requests, existsSync(run.path('out'))]).toEqual([
      false,
      [],
      false,
    ]);
  });
});

describe('roleModels', () => {
  test('a role is played by its own model, and is billed at its price', async () => {
    const run = await providers(4);
    const team = { EVAL_MODEL: 'small', EVAL_TOPOLOGY: 'sequential', EVAL_ROLE_MODELS: '{"verifier":"big"}' };
    const { output } = await run.batch(team);
    expect(
      [run.small, run.big].map(({ requests }) => [requests.length, requests[0].body.temperature]),
    ).toEqual([
      [12, 1],
      [4, 0.2],
    ]);
    expect(run.summary('out')).toMatchObject({
      accuracy: 1,
      cost_usd: 0.00124,
      usage_by_role: { verifier: { cost_usd: 0.001 }, solver: { cost_usd: 0.00008 } },
      setup: { role_models: { verifier: 'large-1' } },
    });
    expect(output).toMatch(/small, with large-1 as verifier.*by role .*verifier \$0\.001\n/s);
  });

  test('one judge serves all models, and another judge costs no answers', async () => {
    const run = await taskProject((request) =>
      isJudging(request) ? 'It matches.\nVerdict: PASS' : `${doubled(request)} by ${request.body.model}`,
    );
    const task = defineTask({
      name: 'doubles',
      data: doubles(2),
      scorers: { correct: judge({ rubric: 'Same number.' }) },
    });
    const asked = () =>
      run.server.requests
        .splice(0)
        .map(
          (request) =>
            `${isJudging(request) ? 'judge' : 'answer'} ${request.body.model} ${request.body.temperature}`,
        );
    const { output } = await run.evaluate(task, { outDir: 'out' }, { MODEL_ID: 'a,b' });
    expect(output).toContain('Each model judges its own answers');
    asked();
    const again = await run.evaluate(
      task,
      { outDir: 'out', resume: true, roleModels: { judge: 'wise' } },
      { MODEL_ID: 'a,b' },
    );
    expect([again.verdict, asked()]).toEqual(['ungated', Array(4).fill('judge wise 0')]);
  });
});

test('a variable that overrides the model or URL of the code says so', async () => {
  const run = await quizProject(1);
  const start = (options) => run.inProcess(() => runEval(gpqa(), options));
  const { output } = await start({ model: 'mine', baseUrl: 'http://127.0.0.1:9/secret' });
  expect(output).toMatch(
    /MODEL_ID overrides the model that is set in code.\nOPENAI_BASE_URL overrides the baseUrl/,
  );
  expect((await start({ model: ['scripted'], baseUrl: run.server.url })).output).not.toContain('overrides');
});

test('a served model that changes is reported: within a run, from the cache, and from the baseline', async () => {
  let served = () => 'jan';
  const run = await taskProject((request) => ({
    body: completion({ content: `${doubled(request)}` }, { model: served(request) }),
  }));
  const task = defineTask({ name: 'doubles', data: doubles(6), scorers: { correct: exact() } });
  const first = await run.evaluate(task, { outDir: 'first', cache: 'cache', limit: 3 });
  expect([first.summary.served_models, first.output.includes('Warning')]).toEqual([['jan'], false]);
  served = () => 'feb';
  expect((await run.evaluate(task, { cache: 'cache' })).output).toContain(
    'Warning: scripted was served as feb, jan (from the cache)',
  );
  expect((await run.evaluate(task, { baseline: 'first', limit: 3 })).output).toContain(
    'Warning: The baseline differs in its served model jan → feb.',
  );
  served = ({ text }) => (text.includes('#1') ? 'mar' : 'feb');
  expect((await run.evaluate(task)).output).toContain('Warning: scripted was served as feb, mar, so');
});

test('compare --margin names the cheapest run that is shown to be no worse', async () => {
  const run = await providers(100);
  await run.batch({ EVAL_MODEL: 'big,small,lab/free-1.5' });
  const choose = async (margin) =>
    JSON.parse((await run.proctor(['compare', 'out', '--json', '--margin', margin])).stdout);
  expect(await choose('10%')).toMatchObject({ margin: 0.1, no_worse: ['small'], cheapest: 'small' });
  // One loss in 100 is within 2 points, but 100 questions cannot show that.
  expect(await choose('2%')).toMatchObject({ no_worse: [], cheapest: 'big' });
  expect((await run.proctor(['compare', 'out', '--margin', '10%'])).stdout).toMatch(
    /Cost an answer: \$0\.00025 → \$0\.00002\..*Not shown: lab-free-1\.5\..*no worse: small, at \$0\.00002 an answer/s,
  );
});

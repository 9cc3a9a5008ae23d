import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { defineTask, exact, judge } from '../src/index.ts';
import { serve } from './support/fixtures.ts';
import { GEPA, small } from './support/planted.ts';
import { quizProject } from './support/project.ts';
import { answering } from './support/quiz.ts';
import { completion } from './support/server.ts';
import { askingAgent, doubled, doubles, isJudging, taskProject, unseenFetch } from './support/tasks.ts';

/** The scripted server's replies have 10 tokens in and 5 out, so each costs a cent. */
const price = { input: 500, output: 1000 };
const models = { scripted: { price } };
const PRICED = { EVAL_MODELS: JSON.stringify(models) };

const task = (count, correct = exact()) =>
  defineTask({ name: 'doubles', data: doubles(count), scorers: { correct } });
const using = (usage) => (request) => ({
  body: completion({ content: `${doubled(request)}` }, { usage: usage(request) }),
});
const judged = (request) => (isJudging(request) ? 'It matches.\nVerdict: PASS' : `${doubled(request)}`);

describe('cost', () => {
  test.for([
    [
      'hidden reasoning',
      { total_tokens: 1015 },
      { completion_tokens: 1005, reasoning_tokens: 1000, cost_usd: 1.01 },
    ],
    ['cached input', { prompt_tokens_details: { cached_tokens: 8 } }, { cached_tokens: 8, cost_usd: 0.0064 }],
    ["the provider's own figure", { cost: 0.25 }, { cost_usd: 0.25 }],
  ])('counts %s', async ([, more, row]) => {
    const run = await taskProject(using(() => ({ prompt_tokens: 10, completion_tokens: 5, ...more })));
    const { summary } = await run.evaluate(task(2), {
      models: { scripted: { price: { ...price, cachedInput: 50 } } },
    });
    expect(run.predictions()).toMatchObject([row, row]);
    expect(summary).toMatchObject(
      Object.fromEntries(Object.entries(row).map(([field, value]) => [field, 2 * value])),
    );
  });

  test('is unknown, never 0, without a price, without token counts, or without requests of ours', async () => {
    const run = await taskProject(
      using(({ text }) => (text.includes('#2') ? undefined : { prompt_tokens: 10, completion_tokens: 5 })),
    );
    const costs = async (count, options) => {
      const { summary, output } = await run.evaluate(task(count), options);
      expect([summary.cost_usd, summary.paid_usd, output]).toEqual([
        null,
        null,
        expect.stringContaining('cost           unknown\n'),
      ]);
      return run.predictions().map(({ cost_usd }) => cost_usd);
    };
    expect(await costs(1, {})).toEqual([null]);
    expect(await costs(3, { models })).toEqual([0.01, 0.01, null]);
    expect(await costs(1, { models, agent: () => '0' })).toEqual([null]);
  });

  test("includes the judge's, and tells what was paid now from what was replayed", async () => {
    const run = await taskProject(judged);
    const options = { models, cache: 'cache' };
    await run.evaluate(task(1, judge({ rubric: 'Same.' })), options);
    const { summary, output } = await run.evaluate(task(3, judge({ rubric: 'Same.' })), options);
    expect(summary).toMatchObject({
      cost_usd: 0.06,
      paid_usd: 0.04,
      judge_usage: { cost_usd: 0.03 },
      usage_by_role: { solver: { cost_usd: 0.03 } },
    });
    expect(output).toContain('$0.06, of which $0.04 paid now and the rest replayed');
  });

  test("of an agent's own provider comes only from an entry for that server", async () => {
    const [run, { url }] = [await taskProject(judged), await serve(judged)];
    const cost = async (models) =>
      (await run.evaluate(task(1), { models, agent: askingAgent('scripted', url) })).summary.cost_usd;
    const entry = (baseUrl) => ({ other: { model: 'scripted', baseUrl, price } });
    expect([await cost(models), await cost(entry(`${url}beta`)), await cost(entry(url))]).toEqual([
      null,
      null,
      0.01,
    ]);
  });

  test("comes from the table for a known provider's replies", async () => {
    const run = await taskProject(
      using(() => ({ prompt_tokens: 1e5, completion_tokens: 1e4 })),
      { env: { MODEL_ID: 'gpt-4o' } },
    );
    expect((await run.evaluate(task(1), { cache: 'cache' })).summary.cost_usd).toBe(null);
    // A replay opens no connection.
    const { summary } = await run.evaluate(
      task(1),
      { cache: 'cache', cacheMode: 'replay' },
      { OPENAI_BASE_URL: '' },
    );
    expect(summary).toMatchObject({ cost_usd: 0.35, paid_usd: 0 });
  });
});

describe('maxCost', () => {
  test('overshoots by no more than the requests in flight, is inconclusive, and resumes', async () => {
    const env = {
      ...PRICED,
      EVAL_TOPOLOGY: 'independent',
      EVAL_TEAM_SIZE: '10',
      EVAL_CONCURRENCY: '3',
      EVAL_MIN_ACCURACY: '0.1',
    };
    const run = await quizProject(
      6,
      answering(() => true),
      { env, latency: 2 },
    );
    const { code, output } = await run.batch({ EVAL_MAX_COST: '0.25' });
    const paid = run.server.requests.length;
    expect([code, paid >= 25 && paid <= 27]).toEqual([2, true]);
    expect(run.summary()).toMatchObject({
      verdict: 'inconclusive',
      partial: true,
      n_correct: 2,
      paid_usd: paid / 100,
    });
    expect(output).toContain('EVAL_MAX_COST ($0.25) is spent.');
    expect((await run.batch({ EVAL_MAX_COST: '0.4' })).code).toBe(0);
    expect([run.server.requests.length, run.summary().cost_usd]).toEqual([60, 0.6]);
  });

  test('covers agents and judges, even an agent that swallows the refusal', async () => {
    const run = await taskProject(judged);
    const options = {
      models,
      agent: askingAgent('scripted'),
      concurrency: 1,
      maxCost: 0.03,
      minAccuracy: 0.1,
    };
    const { summary } = await run.evaluate(task(5, judge({ rubric: 'Same.' })), options);
    expect([run.asked(), summary.verdict, summary.by_status]).toMatchObject([
      3,
      'inconclusive',
      { correct: 1, error: 1, wrong: 0 },
    ]);
  });

  test("stops before an agent's request to an unpriced model, and after a reply that it cannot count", async () => {
    const run = await taskProject(using(() => undefined));
    const options = { models, maxCost: 1, concurrency: 1 };
    const unpriced = await run.evaluate(task(3), { ...options, agent: askingAgent('other') });
    expect([run.asked(), unpriced.verdict, unpriced.output]).toEqual([
      0,
      'inconclusive',
      expect.stringContaining('the price of other is unknown'),
    ]);
    const blind = await run.evaluate(task(3), options);
    expect([run.asked(), blind.verdict, blind.output]).toEqual([
      1,
      'inconclusive',
      expect.stringContaining('maxCost cannot be kept'),
    ]);
  });

  test('stops an agent whose requests we cannot see', async () => {
    const run = await taskProject(judged);
    const agent = (input, context) =>
      askingAgent()(input, { ...context, fetch: (_, init) => unseenFetch(`${context.baseURL}/own`, init) });
    await expect(run.evaluate(task(20), { models, agent, maxCost: 1, concurrency: 1 })).rejects.toThrow(
      'maxCost cannot be kept',
    );
    expect(run.asked()).toBe(5);
  });

  test('holds over models that share a server', async () => {
    const env = {
      MODEL_ID: 'a,b,c',
      EVAL_MODELS: JSON.stringify({ a: { price }, b: { price }, c: { price } }),
    };
    const run = await quizProject(20, answering(), { env, latency: 2 });
    expect((await run.batch({ EVAL_MAX_COST: '0.1', EVAL_CONCURRENCY: '4' })).code).toBe(2);
    expect(run.server.requests.length).toBeLessThanOrEqual(10 + 4);
  });

  test('covers an optimizer and its reflection, and the job resumes', async () => {
    const shop = await small();
    const env = {
      MODEL_ID: 'scripted',
      REFLECTION_MODEL_BASE_URL: '',
      REFLECTION_MODEL_ID: 'wise',
      EVAL_CONCURRENCY: '1',
      EVAL_MODELS: JSON.stringify({ ...models, wise: { baseUrl: shop.reflector.url, price } }),
    };
    const paid = () => shop.task.requests.length + shop.reflector.requests.length;
    expect(await shop.optimize(`${GEPA} --max-cost 0.2`, env)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--max-cost ($0.2) is spent'),
    });
    expect([paid(), shop.reflector.requests.length > 0]).toEqual([20, true]);
    const { code, stderr } = await shop.optimize(GEPA, env);
    expect([code, stderr]).toEqual([
      0,
      expect.stringContaining(`This command paid $${((paid() - 20) / 100).toFixed(2)} in all.`),
    ]);
  });
});

describe('dryRun', () => {
  test("takes the provider's own figure from an earlier run, and guesses at a judge that it lacked", async () => {
    const run = await taskProject(using(() => ({ prompt_tokens: 10, completion_tokens: 5, cost: 0.5 })));
    await run.evaluate(task(2));
    expect((await run.evaluate(task(10), { dryRun: true })).estimate).toMatchObject([{ cost_usd: 5 }]);
    const { estimate } = await run.evaluate(task(10, judge({ rubric: 'Same.' })), { dryRun: true });
    expect(estimate).toMatchObject([{ requests: 20, cost_usd: null }]);
  });

  test('asks and writes nothing, says what it assumed, and cannot pass a gate', async () => {
    const run = await quizProject(10, answering(), {
      env: { ...PRICED, EVAL_DRY_RUN: '1', EVAL_TOPOLOGY: 'decentralized' },
    });
    const { code, output } = await run.batch();
    expect([code, output]).toEqual([
      0,
      expect.stringMatching(
        /decentralized +10 +80 .* 80,000 .*assumes 8 requests a case, replies of 1,000 tokens/s,
      ),
    ]);
    expect((await run.batch({ EVAL_MIN_ACCURACY: '0' })).code).toBe(2);
    expect((await run.proctor(['run'])).code).toBe(2);
    expect((await run.proctor(['optimize', '--method', 'gepa', '--out', 'job'])).output).toMatch(
      /decentralized +6\d\d /,
    );
    expect([run.server.requests, existsSync(run.path('results')), existsSync(run.path('job'))]).toEqual([
      [],
      false,
      false,
    ]);
  });

  test("goes by an earlier run or the baseline, at the chosen model's price", async () => {
    const run = await taskProject(judged);
    const counted = task(40, judge({ rubric: 'Same.' }));
    await run.evaluate(counted, { sampleSize: 4 });
    const { estimate, output } = await run.evaluate(counted, { models, dryRun: true, maxCost: 0.5 });
    expect(estimate).toMatchObject([
      { cases: 40, requests: 80, prompt_tokens: 800, completion_tokens: 400, cost_usd: 0.8 },
    ]);
    expect(output).toMatch(/about \$0\.80.*as the 4 cases of results.*over maxCost/s);
    await run.evaluate(counted, { outDir: 'main' });
    const other = await run.evaluate(counted, { dryRun: true, baseline: 'main' }, { MODEL_ID: 'other' });
    expect([other.verdict, other.output]).toEqual([
      'inconclusive',
      expect.stringMatching(/cost is unknown.*40 cases of main, although that asked scripted/s),
    ]);
  });
});

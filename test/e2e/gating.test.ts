import { copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { serve } from '../support/fixtures.ts';
import { gpqaCsv, serveHub } from '../support/hub.ts';
import { project, quizProject, using } from '../support/project.ts';
import { answering } from '../support/quiz.ts';
import { merge, shard } from '../support/scenarios.ts';

describe('shards', () => {
  test('a missing, doubled or foreign shard is exit 2', async () => {
    const run = await quizProject(4);
    await shard(run, '1/2');
    expect(await merge(run)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Shard 2\/2 .*missing/),
    });
    await shard(run, '2/2');
    copyFileSync(run.path('blobs/2-2.json'), run.path('blobs/copy.json'));
    expect(await merge(run)).toMatchObject({ code: 2, stderr: expect.stringMatching(/Shard 2\/2 .*twice/) });
    rmSync(run.path('blobs/copy.json'));
    await shard(run, '2/2', { EVAL_SHUFFLE_SEED: '1' });
    expect(await merge(run)).toMatchObject({ code: 2, stderr: expect.stringContaining('different runs') });
  });

  test("a gate on blobs that hold no eval is exit 2, and without a gate the merge is the host's own", async () => {
    const run = project({ 'a.test.ts': "import { test } from 'vitest'; test('t', () => {});" });
    await run.vitest(['run', '--reporter=blob', '--outputFile=blobs/host.json']);
    expect((await merge(run)).code).toBe(0);
    expect((await merge(run, { EVAL_MIN_QUESTIONS: '1' })).code).toBe(2);
  });

  test("a shard may be empty, and a host test's failure survives the merge", async () => {
    const files = {
      'evals/gpqa.test.ts':
        "import { test } from 'vitest'; test('t', () => { throw new Error('host broke') });",
    };
    const run = await quizProject(1, answering(), { files });
    const codes = [(await shard(run, '1/2')).code, (await shard(run, '2/2')).code];
    expect(codes.sort()).toEqual([0, 1]);
    expect(await merge(run)).toMatchObject({ code: 1, output: expect.stringContaining('host broke') });
    expect(run.summary().n).toBe(1);
  });

  test('under redact no GPQA text is in the blobs, results, terminal or step summary', async () => {
    const hub = await serveHub({ csv: gpqaCsv(12) });
    const server = await serve(
      (request) => `${request.text}\n${answering((n, { body }) => n >= Number(body.model))(request)}`,
    );
    const run = project(
      {},
      using(server, {
        ...hub.env,
        EVAL_REDACT: 'true',
        OPENAI_API_KEY: 'sk-secret',
        EVAL_TOPOLOGY: 'sequential,decentralized',
      }),
    );
    await run.run({ MODEL_ID: '0', EVAL_OUT_DIR: 'results/main' });

    const github = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: run.path('step.md') };
    const results = [
      await shard(run, '1/2', { MODEL_ID: '8', ...github }),
      await shard(run, '2/2', { MODEL_ID: '8', ...github }),
    ];
    results.push(await merge(run, { ...github, EVAL_BASELINE: 'results/main', EVAL_REDACT: '' }));
    expect(results.map(({ code }) => code)).toEqual([0, 0, 1]);
    expect(results[2].output).not.toContain('::error');

    const step = readFileSync(run.path('step.md'), 'utf8');
    expect(step.match(/^### .*/gm)).toEqual([expect.stringContaining('fail')]);
    expect(step).toContain(run.predictions('results/latest/sequential')[0].id);
    const files = ['blobs', 'results'].flatMap((folder) =>
      readdirSync(run.path(folder), { recursive: true }).map((name) => run.path(folder, name)),
    );
    const texts = files.filter((name) => /\.jsonl?$/.test(name)).map((name) => readFileSync(name, 'utf8'));
    expect(texts.length).toBeGreaterThan(10);
    expect([step, ...texts, ...results.map(({ output }) => output)].join('')).not.toMatch(
      /riddle|decoy|sound option|sk-secret|hf_accepted/,
    );
  });
});

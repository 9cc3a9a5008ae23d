import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from 'vitest/package.json' with { type: 'json' };
import { readJson, readJsonLines } from '../support/fixtures.ts';
import { repository } from '../support/project.ts';
import { releasedApis } from '../support/released-apis.ts';
import { OPTIMIZE, releasedShop } from '../support/released-shop.ts';
import { timeless } from '../support/scenarios.ts';

const RELEASED = join(repository, 'test/fixtures/released/951e0bd');

async function restored(name, to = name) {
  const shop = await releasedShop();
  cpSync(join(RELEASED, name), shop.path(to), { recursive: true });
  return shop;
}

async function succeeds(command) {
  const { code, output } = await command;
  expect(code, output).toBe(0);
  return output;
}

const releasedRows = (folder) => timeless(readJsonLines(RELEASED, folder, 'predictions.jsonl'));

test('unfinished runs resume, and ask only what they lack', async () => {
  const shop = await restored('unfinished', 'results');
  await succeeds(shop.vitest(['run', 'evals/agent']));
  expect(shop.server.requests).toHaveLength(12 - 7);
  expect(timeless(shop.predictions())).toMatchObject(releasedRows('agent'));
  await succeeds(shop.vitest(['run', 'evals/tool']));
  expect(shop.server.requests).toHaveLength(12 - 7 + 6 - 3);
  expect(shop.summary()).toMatchObject({ n: 3, n_correct: 2, n_tool_calls: 3 });
});

test('a cache with streams replays, and the accepted baseline gates', async () => {
  const shop = await restored('cache');
  cpSync(join(RELEASED, 'baseline.json'), shop.path('baseline.json'));
  await succeeds(
    shop.vitest(['run', 'evals/agent'], { EVAL_CACHE: 'cache', EVAL_BASELINE: 'baseline.json' }),
  );
  expect(shop.server.requests).toEqual([]);
  expect(timeless(shop.predictions())).toMatchObject(releasedRows('agent'));
  expect(shop.summary()).toMatchObject({ verdict: 'pass' });
  expect(shop.summary().baseline.setup_changes).toContain('scorer correct changed (builtInVersion)');
});

test('a run of two models with a judge opens in every command, and resumes without a request', async () => {
  const shop = await restored('judged');
  const output = (line) => succeeds(shop.proctor(line.split(' ')));
  expect(await output('show judged/big q0')).toContain('Verdict: pass');
  expect(await output('compare judged')).toContain('Overlap: 3 of 3 questions');
  expect(await output('report judged')).toContain('2 runs, 3 questions');
  await succeeds(
    shop.vitest(['run', 'evals/judged'], { EVAL_OUT_DIR: 'judged', EVAL_RESUME: '1', MODEL_ID: '' }),
  );
  expect(shop.server.requests).toEqual([]);
  for (const model of ['small', 'big'])
    expect(timeless(shop.predictions(`judged/${model}`))).toMatchObject(releasedRows(`judged/${model}`));
});

test('replies of Gemini, Ollama and Bedrock are found again, and only an app is asked', async () => {
  const run = await releasedApis();
  cpSync(join(RELEASED, 'apis'), run.path('apis'), { recursive: true });
  // The second run reads what the first has stored in today's form.
  for (const _ of [1, 2]) {
    await succeeds(run.vitest(['run', 'evals/apis'], { EVAL_OUT_DIR: 'apis', EVAL_RESUME: '1' }));
    expect(run.server.requests.splice(0).map(({ path }) => path)).toEqual(['/shop/api/chat']);
    expect(run.predictions('apis')).toMatchObject([{ raw: releasedRows('apis')[0].raw, total_tokens: 90 }]);
    expect(run.summary('apis')).toMatchObject({ n_resumed: 6 });
  }
});

// Vitest itself merges only blobs of its own version.
test.runIf(version.startsWith('4.'))('blobs merge, under the gate that they carry', async () => {
  const shop = await releasedShop();
  for (const name of readdirSync(join(RELEASED, 'blobs'))) {
    const blob = readFileSync(join(RELEASED, 'blobs', name), 'utf8')
      .replaceAll('<root>', shop.root)
      .replaceAll('<package>/', repository)
      .replace('"4.1.12"', `"${version}"`);
    shop.write({ [`blobs/${name}`]: blob });
  }
  await succeeds(shop.vitest(['run', '--merge-reports=blobs']));
  expect(shop.summary()).toMatchObject({ verdict: 'pass', n: 6, n_correct: 5 });
  expect(timeless(shop.predictions())).toMatchObject(releasedRows('agent'));
  expect(shop.traces()).toMatchObject(readJsonLines(RELEASED, 'agent/traces.jsonl'));
});

test('an optimizer job on an own eval, killed in its search, gives its result without a request', async () => {
  const shop = await restored('job');
  for (const name of ['optimization.json', 'selection.json', 'test.json', 'result.json', 'evaluations'])
    rmSync(shop.path('job', name), { recursive: true });
  await succeeds(shop.startProctor(OPTIMIZE).done);
  expect([...shop.server.requests, ...shop.reflector.requests]).toEqual([]);
  const { sha256: _, ...released } = readJson(RELEASED, 'job/result.json');
  expect(readJson(shop.path('job/result.json'))).toMatchObject(released);
});

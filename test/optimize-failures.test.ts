import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readJsonLines } from './support/fixtures.ts';
import { ADVICE, GEPA, inRollout, planted, reflecting, seedPrompt, small } from './support/planted.ts';
import { numberOf } from './support/quiz.ts';
import { refusal } from './support/server.ts';

describe('reflection', () => {
  test('a dead model is found before any rollout, and its correction can use the folder', async () => {
    const missing = refusal(404, 'The model does not exist.', { code: 'model_not_found' });
    const shop = await small(planted, {
      reflection: (request) => (request.body.model === 'typo' ? missing : reflecting(request)),
    });
    const { code, stderr } = await shop.optimize(GEPA, { REFLECTION_MODEL_ID: 'typo' });
    expect([code, shop.task.requests.length]).toEqual([2, 0]);
    expect(stderr).toContain('The reflection model failed');
    expect((await shop.optimize(GEPA)).code).toBe(0);
  });

  test('is done by the task model when no other is set, with a notice', async () => {
    const shop = await small((request) => (request.system ? planted(request) : reflecting(request)));
    const { stdout, stderr } = await shop.optimize(GEPA, { REFLECTION_MODEL_BASE_URL: '' });
    expect(stderr).toContain('No reflection model is set');
    expect(JSON.parse(stdout).delta_pp).toBeGreaterThan(0);
  });

  test('a request is cut in the middle until it fits the window', async () => {
    const tooLong = refusal(400, "This model's maximum context length is 512 tokens.", {
      code: 'context_length_exceeded',
    });
    const reflection = ({ text }) =>
      text.length > 1000 ? tooLong : `${seedPrompt('single', 'solver')} ${ADVICE}`;
    const shop = await small(planted, { reflection });
    expect(JSON.parse((await shop.optimize(GEPA)).stdout).delta_pp).toBeGreaterThan(0);
    expect(shop.reflector.requests.at(-1).text).toMatch(/^A team of .*\[\.\.\.\].*<\/prompt>\.$/s);
  });

  test('a model that proposes nothing does not burn the budget', async () => {
    const shop = await small(planted, { reflection: () => '<think>Hmm.</think>' });
    const { stderr } = await shop.optimize('--method gepa');
    expect(stderr).toContain("5 of the reflection model's 5 replies held no prompt");
    expect(shop.read('optimization.json').stop_reason).toBe('no_proposals');
  });
});

test.each([
  ['--shuffle none', 'unshuffled options'],
  ['--extraction lenient', 'its own extraction'],
])('a job with %s is not protocol-conformant', async (flags, reason) => {
  const shop = await small();
  await shop.optimize(`--method identity ${flags}`);
  expect(shop.read('result.json').nonconformities).toContain(reason);
});

describe('paid work', () => {
  test('rollouts run side by side, up to the concurrency', async () => {
    const shop = await small(planted, { latency: 30 });
    await shop.optimize(`${GEPA} --phase optimize --concurrency 4`);
    expect(shop.task.load.peak).toBe(4);
  });

  test('an outage in the search is neither scored nor charged, and the job resumes', async () => {
    const whole = await small();
    await whole.optimize(GEPA);
    const victim = numberOf(whole.task.requests[11]);
    let down = true;
    const shop = await small((request) =>
      down && inRollout(request) && numberOf(request) === victim
        ? refusal(400, 'Filtered.')
        : planted(request),
    );
    expect(await shop.optimize(GEPA)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`q${victim} got no usable reply`),
    });
    expect(existsSync(shop.path('job/optimization.json'))).toBe(false);
    expect((await shop.optimize(`${GEPA} --exclude q${victim} --out other --phase optimize`)).code).toBe(0);

    down = false;
    await shop.optimize(GEPA);
    const { budget } = whole.read('optimization.json');
    const outages = { infrastructure_failures: 3, retries: 3, attempted: budget.charged + 3 };
    expect(shop.read('optimization.json').budget).toEqual({ ...budget, ...outages });
    expect(readJsonLines(shop.root, 'job/optimization/records.jsonl')).toEqual(
      readJsonLines(whole.root, 'job/optimization/records.jsonl'),
    );
  });

  test('an outage in the test gives no gain rather than a wrong one, until the rest is run', async () => {
    let victim;
    const shop = await small((request) => {
      if (request.index === 15) victim = request.text;
      return request.text === victim ? refusal(400, 'Filtered.') : planted(request);
    });
    const { code, stdout } = await shop.optimize('--method identity');
    expect(code).toBe(2);
    expect(JSON.parse(stdout)).toMatchObject({
      status: 'incomplete',
      delta_pp: null,
      valid_for_aggregation: false,
    });

    victim = undefined;
    const paid = shop.task.requests.length;
    expect(JSON.parse((await shop.optimize('--method identity')).stdout).valid_for_aggregation).toBe(true);
    expect(shop.task.requests.length).toBe(paid + 1);
  });
});

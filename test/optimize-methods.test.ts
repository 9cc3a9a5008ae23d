import { describe, expect, test } from 'vitest';
import { ADVICE, inRollout, plantedModel, seedPrompt, workshop } from './support/planted.ts';

const METHODS = ['mipro', 'gepa', 'mapro', 'maspo'];

test.each([
  ...METHODS.map((method) => [method, 'sequential', 'critic']),
  // These two read the team's wiring.
  ['mapro', 'centralized', 'analyzer_worker'],
  ['maspo', 'centralized', 'analyzer_worker'],
  ['mapro', 'decentralized', 'debater'],
])('%s finds the gain planted in %s, in the role %s', async (method, topology, role) => {
  const shop = await workshop(plantedModel({ target: seedPrompt(topology, role) }));
  const small = topology === 'decentralized' ? ' --budget 100' : '';
  const { code, stdout, stderr } = await shop.optimize(`--method ${method} --topology ${topology}${small}`);

  expect(code, stderr).toBe(0);
  const summary = JSON.parse(stdout);
  expect(summary).toMatchObject({
    status: 'completed',
    valid_for_aggregation: true,
    fallback_reason: null,
  });
  expect(summary.delta_pp).toBeGreaterThan(40);
  expect(summary.delta_pp_ci95[0]).toBeGreaterThan(25);
  expect(stderr).toContain('A significant gain');
  expect(shop.read('selection.json').deployed_bundle.roles[role]).toContain(ADVICE);
  const { budget } = shop.read('optimization.json');
  expect(budget.charged).toBeLessThanOrEqual(budget.maximum);
});

describe.each(METHODS)('%s', (method) => {
  test('reports no gain when no prompt helps, having used its budget and no test question', async () => {
    const shop = await workshop(plantedModel());
    const flags = `--method ${method} --topology single --allow-any-cell`;
    await shop.optimize(`${flags} --phase optimize`);
    const seen = [...shop.task.requests, ...shop.reflector.requests]
      .map(({ system, text }) => system + text)
      .join();
    const rollouts = shop.task.requests.filter(inRollout).length;
    const { stdout, stderr } = await shop.optimize(flags);

    expect(JSON.parse(stdout)).toMatchObject({ delta_pp: 0, fallback_reason: 'validation_tie' });
    expect(stderr).toContain('No gain: the prompts are unchanged.');
    const { charged } = shop.read('optimization.json').budget;
    expect(charged).toBe(rollouts);
    expect(charged).toBeGreaterThan(250);
    expect(charged).toBeLessThanOrEqual(600);
    const { example_ids } = shop.read('test.json');
    expect(example_ids).toHaveLength(100);
    expect(example_ids.filter((id) => seen.includes(`riddle #${id.slice(1)}?`))).toEqual([]);
  });

  test('claims no gain from luck on validation', async () => {
    const shop = await workshop(plantedModel({ noisy: true }));
    const { stdout, stderr } = await shop.optimize(`--method ${method} --topology single --allow-any-cell`);
    expect(JSON.parse(stdout).delta_pp_ci95[0]).toBeLessThanOrEqual(0);
    expect(stderr).not.toContain('A significant gain');
  });
});

import { describe, expect, test } from 'vitest';
import { expectPlantedGain, inRollout, plantedModel, small, workshop } from '../support/planted.ts';

const METHODS = ['mipro', 'gepa', 'mapro', 'maspo'];

test.each([
  ['mipro', 'sequential', 'critic'],
  ['gepa', 'sequential', 'critic'],
  // These two methods read the team's wiring.
  ['mapro', 'sequential', 'critic'],
  ['maspo', 'sequential', 'critic'],
  ['mapro', 'centralized', 'analyzer_worker'],
  ['maspo', 'centralized', 'analyzer_worker'],
  ['mapro', 'decentralized', 'debater'],
])('%s finds the gain planted in %s, in the role %s', expectPlantedGain);

test.each(METHODS)('%s claims no gain from luck on validation', async (method) => {
  const shop = await workshop(plantedModel({ noisy: true }));
  const { stdout, stderr } = await shop.optimize(`--method ${method} --topology single --allow-any-cell`);
  expect(JSON.parse(stdout).delta_pp_ci95[0]).toBeLessThanOrEqual(0);
  expect(stderr).not.toContain('A significant gain');
});

describe.each(METHODS)('%s', (method) => {
  test('reports no gain when no prompt helps, having used its budget and no test question', async () => {
    const shop = await workshop(plantedModel());
    const flags = `--method ${method} --topology single`;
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
});

test.each([
  ['mipro', 'centralized_autogen_r2', { topology: 'centralized', framework: 'autogen', team_size: 2 }],
  ['mapro', 'sequential_r10 --framework crewai', { framework: 'crewai', team_size: 10 }],
  ['maspo', 'centralized --team-size 8 --model llama', { model: 'meta-llama/Llama-3.1-8B-Instruct' }],
  ['gepa', 'independent_communications_structured_soft', { communication: 'structured_soft' }],
])('%s runs on %s, which the grid only labels', async (method, topology, cell) => {
  const shop = await small(plantedModel(), { questions: 16 });
  const flags = `--method ${method} --budget 20 --topology ${topology}`;
  expect(await shop.optimize(flags)).toMatchObject({ code: 0 });
  expect(shop.read('result.json')).toMatchObject({ grid_cell: cell, protocol_conformant: false });
  expect(shop.read('optimization.json').budget.charged).toBeGreaterThan(2);
});

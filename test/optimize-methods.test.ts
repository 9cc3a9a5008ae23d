import { describe, expect, test } from 'vitest';
import { expectPlantedGain, inRollout, plantedModel, workshop } from './support/planted.ts';

const METHODS = ['mipro', 'gepa', 'mapro', 'maspo'];

test.each(METHODS)('%s finds the gain planted in a pipeline', (method) =>
  expectPlantedGain(method, 'sequential', 'critic'),
);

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
});

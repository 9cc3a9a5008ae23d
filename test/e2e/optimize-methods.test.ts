import { expect, test } from 'vitest';
import { expectPlantedGain, plantedModel, workshop } from '../support/planted.ts';

// These two methods read the team's wiring.
test.each([
  ['mapro', 'centralized', 'analyzer_worker'],
  ['maspo', 'centralized', 'analyzer_worker'],
  ['mapro', 'decentralized', 'debater'],
])('%s finds the gain planted in %s, in the role %s', expectPlantedGain);

test.each(['mipro', 'gepa', 'mapro', 'maspo'])(
  '%s claims no gain from luck on validation',
  async (method) => {
    const shop = await workshop(plantedModel({ noisy: true }));
    const { stdout, stderr } = await shop.optimize(`--method ${method} --topology single --allow-any-cell`);
    expect(JSON.parse(stdout).delta_pp_ci95[0]).toBeLessThanOrEqual(0);
    expect(stderr).not.toContain('A significant gain');
  },
);

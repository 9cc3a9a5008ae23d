import { test } from 'vitest';
import { expectPlantedGain } from './support/planted.ts';

test.each(['mipro', 'gepa'])('%s finds the gain planted in a pipeline', (method) =>
  expectPlantedGain(method, 'sequential', 'critic'),
);

import { readFileSync } from 'node:fs';
import { shippedPath } from '../util/paths.ts';
import type { TaskDefinition } from './definition.ts';

/** What ships with a built-in task: its sample, its splits and its prompts. */
export function listShippedFields(
  name: string,
): Pick<TaskDefinition, 'name' | 'sample' | 'splits' | 'prompts'> {
  return {
    name,
    sample: shippedPath('benchmarks', name, 'sample.jsonl'),
    splits: JSON.parse(readFileSync(shippedPath('benchmarks', name, `${name}_splits.json`), 'utf8')),
    prompts: shippedPath('prompts'),
  };
}

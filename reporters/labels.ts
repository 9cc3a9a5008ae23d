import type { SetupRecord } from '../src/core/case-result.ts';

/** The task and its data, once where they are called alike. GPQA's data names its task. */
export function nameData({ task, data }: SetupRecord): string[] {
  return task === 'gpqa' || data?.includes(task) ? [data] : [task, data];
}

/** As in `wikipedia: dataset`. */
export function listTaskFacts({ task_about = {} }: SetupRecord): string[] {
  return Object.entries(task_about).map(([name, value]) => `${name}: ${value}`);
}

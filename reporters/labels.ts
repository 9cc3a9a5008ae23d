import type { SetupRecord } from '../src/core/case-result.ts';
import type { Summary } from '../src/results/summary.ts';
import { pluralize } from '../src/util/text.ts';

/** The task and its data, once where they are called alike. GPQA's data names its task. */
export function nameData({ task, data }: SetupRecord): string[] {
  return task === 'gpqa' || data?.includes(task) ? [data] : [task, data];
}

/** As in `wikipedia: dataset`. */
export function listTaskFacts({ task_about = {} }: SetupRecord): string[] {
  return Object.entries(task_about).map(([name, value]) => `${name}: ${value}`);
}

export function isUnmetered({ n_unmetered, n_llm_calls }: Summary): boolean {
  return n_unmetered > 0 && n_llm_calls === 0;
}

export function describeUnmetered(rows: number): string {
  return `The agent gave ${pluralize(rows, 'answer')} with no model request through its context's fetch or evalFetch. Their tokens are unknown, and nothing of them can be resumed or replayed.`;
}

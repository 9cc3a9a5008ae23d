import type { Task } from '../core/task.ts';
import type { OptionLayer } from '../options/resolve.ts';

/** One call of `describeEval`. */
export interface DeclaredEval {
  task: Task;
  own: OptionLayer;
}

/** On the global object, so that it is found by whichever copy of this package the eval reaches. */
const COLLECTED = Symbol.for('vitest-proctor.collected');

/** Where `describeEval` puts its arguments, while a file is being loaded and not run. */
export function findCollectedEvals(): DeclaredEval[] | undefined {
  return Reflect.get(globalThis, COLLECTED);
}

/** The evals that are declared during `load`. Only one may be under way at a time. */
export async function collectEvals(load: () => Promise<unknown>): Promise<DeclaredEval[]> {
  const evals: DeclaredEval[] = [];
  Reflect.set(globalThis, COLLECTED, evals);
  try {
    await load();
    return evals;
  } finally {
    Reflect.deleteProperty(globalThis, COLLECTED);
  }
}

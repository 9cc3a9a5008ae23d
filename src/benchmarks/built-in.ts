import type { Task } from '../core/task.ts';
import { gpqa } from './gpqa/index.ts';
import { hotpotqa } from './hotpotqa/index.ts';
import { math } from './math/index.ts';

/** The tasks that `--dataset` names. */
export const BUILT_IN_TASKS = { gpqa, math, hotpotqa } satisfies Record<string, () => Task>;

export type BuiltInName = keyof typeof BUILT_IN_TASKS;

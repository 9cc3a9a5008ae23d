import { resolve } from 'node:path';
import type { Notify } from '../core/chat.ts';
import type { Dataset, Task } from '../core/task.ts';
import { resolveDownloadPaths } from '../options/environment.ts';
import type { Settings } from '../options/resolve.ts';

export function loadDataset(
  task: Task,
  { options, variables, root }: Settings,
  notify: Notify,
): Promise<Dataset> {
  const builtIn = /^(sample|gpqa_(diamond|main|extended))$/.test(options.data);
  const data = builtIn ? options.data : resolve(root, options.data);
  return task.load({ data, shuffle: options.shuffle, ...resolveDownloadPaths(variables), notify });
}

import { resolve } from 'node:path';
import type { Notify } from '../core/chat.ts';
import type { Dataset, Question, Split, Task } from '../core/task.ts';
import { resolveDownloadPaths } from '../options/environment.ts';
import type { Settings } from '../options/resolve.ts';
import { SetupError } from '../util/errors.ts';
import { formatList, oneLine, pluralize } from '../util/text.ts';

export function loadDataset(
  task: Task,
  { options, variables, root }: Settings,
  notify: Notify,
): Promise<Dataset> {
  const builtIn = /^(sample|gpqa_(diamond|main|extended))$/.test(options.data);
  const data = builtIn ? options.data : resolve(root, options.data);
  return task.load({ data, shuffle: options.shuffle, ...resolveDownloadPaths(variables), notify });
}

interface Selection {
  split?: Split | 'all';
  only?: string[];
  offset?: number;
  limit?: number;
}

/** Applies `split`, `only`, `offset` and `limit`, in that order, keeping the dataset's order. */
export function select(dataset: Dataset, { split = 'all', only, offset = 0, limit }: Selection): Question[] {
  const inSplit = split === 'all' ? undefined : new Set(dataset.splits[split]);
  const pool = dataset.questions.filter(({ id }) => inSplit?.has(id) ?? true);
  const where = inSplit ? `the ${split} split of ${dataset.name}` : dataset.name;

  const ids = new Set(pool.map(({ id }) => id));
  const named = only?.map((id) => dataset.aliases?.get(id) ?? id);
  const unknown = (named ?? []).filter((id) => !ids.has(id));
  if (unknown.length > 0) {
    throw new SetupError(
      oneLine(`only: ${where} has no question ${formatList(unknown)}. Its ids: ${formatList([...ids], 5)}.`),
    );
  }

  const wanted = named && new Set(named);
  const chosen = pool.filter(({ id }) => wanted?.has(id) ?? true).slice(offset);
  const questions = wanted ? chosen : chosen.slice(0, limit);
  if (questions.length === 0) {
    throw new SetupError(
      `No question is selected: ${where} has ${pluralize(pool.length, 'question')}. Check only, offset and limit.`,
    );
  }
  return questions;
}

import type { Scorer } from '../core/score.ts';
import type { BuiltTask } from '../core/task.ts';
import { DELEGATION_PREFIX } from '../topologies/centralized.ts';
import { SetupError } from '../util/errors.ts';
import { formatList, oneLine } from '../util/text.ts';

function listNamedTools({ settings: { kind, only, tools } = {} }: Scorer): string[] {
  if (kind === 'calledBefore') return tools as string[];
  return kind === 'calledTools' ? ((only as string[] | undefined) ?? []) : [];
}

/**
 * Refuses a scorer that names a tool which the task does not list, since it would pass every case. Call it only for
 * built-in topologies: a user's agent or topology may bring tools of its own.
 */
export function checkToolNames({ name, scorers, tools }: BuiltTask): void {
  const known = tools.map((tool) => tool.name);
  if (known.length === 0) return;
  for (const [scorerName, scorer] of Object.entries(scorers)) {
    const stray = listNamedTools(scorer).find(
      (tool) => !known.includes(tool) && !tool.startsWith(DELEGATION_PREFIX),
    );
    if (stray === undefined) continue;
    throw new SetupError(
      oneLine(
        `The scorer ${scorerName} names ${stray}, which is no tool of ${name}. Its tools: ${formatList(known, 30)}.`,
      ),
      'INVALID_OPTION',
    );
  }
}

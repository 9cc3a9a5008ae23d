import type { Question } from '../../core/task.ts';
import { parseJson } from '../../util/files.ts';
import { checkLength, tidy } from './entry.ts';
import { parsePythonList } from './python-list.ts';
import { FileFault, isBlank } from './rows.ts';

/** The plain names of the columns for `followUps` and `userGoal`. */
export const USER_NAMES = ['followups', 'usergoal'];

/** A table has no lists, so its cell holds one as JSON or Python writes it, or else a single message. */
function toList(cell: unknown): unknown {
  if (typeof cell !== 'string') return cell;
  const text = cell.trim();
  return text.startsWith('[') ? (parseJson(text) ?? parsePythonList(text, Number)) : [cell];
}

/** The user's side of a conversation. A question of one turn gets no `user`, so that its hashes stay the same. */
export function readUser(followUps: unknown, goal: unknown, where: string): Pick<Question, 'user'> {
  const list = isBlank(followUps) ? [] : toList(followUps);
  if (!Array.isArray(list) || list.some((item) => typeof item !== 'string' || isBlank(item)))
    throw new FileFault(`${where}: followUps must be a list of messages, such as ["My code is 4471."].`);
  if (!isBlank(goal) && typeof goal !== 'string') throw new FileFault(`${where}: userGoal must be text.`);
  if (list.length === 0 && isBlank(goal)) return {};
  const read = (text: string): string => tidy(checkLength(text, "the user's part", where));
  return { user: { followUps: list.map(read), ...(!isBlank(goal) && { goal: read(goal as string) }) } };
}

import type { Rule } from './case-result.ts';
import type { BuiltTask } from './task.ts';

type Ballot = string | null;

/** How many gave each answer, in order of first appearance. A member with no answer abstains. */
export function countVotes(answers: Ballot[]): Map<string, number> {
  const votes = new Map<string, number>();
  for (const answer of answers) {
    if (answer !== null) votes.set(answer, (votes.get(answer) ?? 0) + 1);
  }
  return votes;
}

/** The index of the member whose answer stands, or null when nobody has one. */
export function findWinner(rule: Rule, answers: Ballot[]): number | null {
  const votes = countVotes(answers);
  const needed = rule === 'vote' ? Math.max(...votes.values()) : 1;
  const index = answers.findIndex((answer) => answer !== null && (votes.get(answer) ?? 0) >= needed);
  return index === -1 ? null : index;
}

/** Each answer as the first that is the same as it, so that a vote can count them as text. */
export async function groupAnswers(answers: Ballot[], { same }: Pick<BuiltTask, 'same'>): Promise<Ballot[]> {
  if (!same) return answers;
  const firsts = new Map<Ballot, Ballot>([[null, null]]);
  for (const answer of answers) {
    if (answer === null || firsts.has(answer)) continue;
    for (const first of new Set(firsts.values())) {
      if (first !== null && !firsts.has(answer) && (await same(first, answer))) firsts.set(answer, first);
    }
    if (!firsts.has(answer)) firsts.set(answer, answer);
  }
  return answers.map((answer) => firsts.get(answer) ?? null);
}

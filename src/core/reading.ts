import type { Extras, Rule } from './case-result.ts';
import type { Task } from './task.ts';
import { countVotes, findWinner, groupAnswers } from './vote.ts';

/** What a team's scored replies come to. */
export interface Reading {
  /** Each reply's own answer. */
  answers: (string | null)[];
  /** The index of the reply whose answer stands, or null when none has one. */
  winner: number | null;
  votes: [answer: string, count: number][];
}

export async function chooseAnswer(task: Task, rule: Rule, answers: (string | null)[]): Promise<Reading> {
  const groups = rule === 'vote' ? await groupAnswers(answers, task) : answers;
  return { answers, winner: findWinner(rule, groups), votes: rule === 'vote' ? [...countVotes(groups)] : [] };
}

/** A topology counts votes as text, and calls an answer a letter. This gives its extras as the task reads them. */
export function restateExtras(
  extras: Extras,
  { answers, winner, votes }: Reading,
  lettered: boolean,
): Extras {
  const { per_agent, per_peer } = extras;
  return {
    ...extras,
    ...(extras.votes && { votes: Object.fromEntries(votes) }),
    ...(extras.buckets && { buckets: votes }),
    ...(extras.winner !== undefined && { winner }),
    ...(per_agent && {
      per_agent: per_agent.map((agent, seat) => ({ ...agent, answer: answers[seat] ?? null })),
    }),
    ...(per_peer && {
      per_peer: per_peer.map(({ peer, letter: _, answer: __, ...text }, seat) => {
        return { peer, [lettered ? 'letter' : 'answer']: answers[seat] ?? null, ...text };
      }),
    }),
  };
}

import type { Extras, Rule } from './case-result.ts';
import type { BuiltTask } from './task.ts';
import type { Topology, Turn } from './topology.ts';
import { countVotes, findWinner, groupAnswers } from './vote.ts';

/** What a team's scored replies come to. */
export interface Reading {
  /** Each reply's own answer. */
  answers: (string | null)[];
  /** The index of the reply whose answer stands, or null when none has one. */
  winner: number | null;
  votes: [answer: string, count: number][];
}

/** A topology of ours, which adds the Python reference's fields to a row. */
export interface BuiltInTopology extends Topology {
  /** `turns` are all of the case's, in the order that they began. `lettered`: the question has options. */
  listRowFields?(ended: Reading & { turns: Turn[]; scored: Turn[]; lettered: boolean }): Extras;
}

export async function chooseAnswer(
  task: BuiltTask,
  rule: Rule,
  answers: (string | null)[],
): Promise<Reading> {
  const groups = rule === 'vote' ? await groupAnswers(answers, task) : answers;
  return { answers, winner: findWinner(rule, groups), votes: rule === 'vote' ? [...countVotes(groups)] : [] };
}

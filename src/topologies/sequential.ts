import type { BuiltInTopology } from '../core/reading.ts';
import type { Member, Roster } from '../core/roster.ts';
import type { Outcome, Team, Turn } from '../core/topology.ts';

type RunStage = (stage: Member, labelled: string, earlier: Turn[], team: Team) => Promise<Turn>;

/**
 * Each stage runs once, in order, and passes on what `toOutput` makes of its turn. Only the last is scored: the first of
 * its `readings` that holds an answer.
 */
export function pipeline(
  name: string,
  { stages, label = 'QUESTION' }: Roster,
  runStage: RunStage,
  { toOutput = (turn: Turn): Turn => turn, readings = (turn: Turn): Turn[] => [turn] } = {},
): BuiltInTopology {
  return {
    name,
    roles: stages.map(({ role }) => role),
    answering: stages.filter((stage) => stage.answers || stage === stages.at(-1)).map(({ role }) => role),
    feeds: Object.fromEntries(
      stages.map(({ role }, index) => [role, stages.slice(index + 1, index + 2).map((next) => next.role)]),
    ),
    async run(question, team): Promise<Outcome> {
      const turns: Turn[] = [];
      for (const stage of stages)
        turns.push(toOutput(await runStage(stage, `${label}:\n${question}`, turns, team)));
      return team.decide(...turns.slice(-1).flatMap(readings));
    },
    listRowFields: ({ turns }) => ({
      by_stage: Object.fromEntries(turns.map((turn) => [turn.role, toOutput(turn).text.slice(0, 800)])),
    }),
  };
}

export function sequential(_size: number, roster: Roster): BuiltInTopology {
  return pipeline('sequential', roster, ({ role, duty, withoutTaskTools }, question, earlier, team) => {
    const prior = earlier.map((turn) => `--- PRIOR STAGE: ${turn.role} ---\n${team.handOff(turn)}`);
    const message = [`Your part is to ${duty}.`, question, ...prior].join('\n\n');
    return team.agent(role, 0, { maxRequests: 25, withoutTaskTools }).ask(message);
  });
}

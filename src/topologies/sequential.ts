import type { Outcome, Team, Topology, Turn } from '../core/topology.ts';
import { listStages } from './roles.ts';

type Stage = ReturnType<typeof listStages>[number];
type RunStage = (stage: Stage, question: string, earlier: Turn[], team: Team) => Promise<Turn>;

/** Each stage runs once, in order, and only the last is scored. */
export function pipeline(name: string, size: number, runStage: RunStage): Topology {
  const stages = listStages(size);
  return {
    name,
    roles: stages.map(({ role }) => role),
    answering: ['verifier'],
    async run(question, team): Promise<Outcome> {
      const turns: Turn[] = [];
      for (const stage of stages) turns.push(await runStage(stage, question, turns, team));
      const by_stage = Object.fromEntries(turns.map(({ role, text }) => [role, text.slice(0, 800)]));
      return { ...team.decide(...turns.slice(-1)), extras: { by_stage } };
    },
  };
}

export function sequential(size: number): Topology {
  return pipeline('sequential', size, ({ role, duty, withoutTaskTools }, question, earlier, team) => {
    const prior = earlier.map((turn) => `--- PRIOR STAGE: ${turn.role} ---\n${team.handOff(turn)}`);
    const message = [`Your part is to ${duty}.`, `QUESTION:\n${question}`, ...prior].join('\n\n');
    return team.agent(role, 0, { maxRequests: 25, withoutTaskTools }).ask(message);
  });
}

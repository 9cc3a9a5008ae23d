import type { ConversingTeam } from '../core/team.ts';
import type { Topology } from '../core/topology.ts';

export function single(): Topology {
  return {
    name: 'single',
    roles: ['solver'],
    run: async (_question, team: ConversingTeam) => team.decide(await team.answerUser('solver')),
  };
}

import type { Topology } from '../core/topology.ts';

export function single(): Topology {
  return {
    name: 'single',
    roles: ['solver'],
    run: async (question, team) => team.decide(await team.agent('solver').ask(question)),
  };
}

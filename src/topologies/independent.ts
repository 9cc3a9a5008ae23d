import type { Roster } from '../core/roster.ts';
import type { Topology } from '../core/topology.ts';
import { countVotes } from '../core/vote.ts';
import { seats } from './roles.ts';

export function independent(size: number, { replicaRequests = 8 }: Roster): Topology {
  return {
    name: 'independent',
    roles: ['solver'],
    async run(question, team) {
      const turns = await Promise.all(
        seats(size).map((seat) => team.agent('solver', seat, { maxRequests: replicaRequests }).ask(question)),
      );
      const extras = {
        votes: Object.fromEntries(countVotes(turns.map(({ answer }) => answer))),
        per_agent: turns.map(({ seat, seed, answer, text }) => ({ agent_id: seat, seed, answer, raw: text })),
      };
      return { ...team.vote(turns), extras };
    },
  };
}

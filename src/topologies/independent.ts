import type { BuiltInTopology } from '../core/reading.ts';
import type { Roster } from '../core/roster.ts';
import { seats } from './roles.ts';

export function independent(size: number, { replicaRequests = 8 }: Roster): BuiltInTopology {
  return {
    name: 'independent',
    roles: ['solver'],
    async run(question, team) {
      const turns = await Promise.all(
        seats(size).map((seat) => team.agent('solver', seat, { maxRequests: replicaRequests }).ask(question)),
      );
      return team.vote(turns);
    },
    listRowFields: ({ scored, answers, votes }) => ({
      votes: Object.fromEntries(votes),
      per_agent: scored.map(({ seat, seed, text }) => ({
        agent_id: seat,
        seed,
        answer: answers[seat] ?? null,
        raw: text,
      })),
    }),
  };
}

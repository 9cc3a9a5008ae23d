import type { BuiltInTopology } from '../core/reading.ts';
import type { Roster } from '../core/roster.ts';
import { askToRevise, debate, listPeers, quotePeers } from './decentralized.ts';

/** The Agents SDK's message flow: a peer remembers nothing, so each round restates what it said. */
export function decentralizedOpenaiAgents(size: number, roster: Roster): BuiltInTopology {
  return {
    name: 'decentralized_openai_agents',
    roles: ['debater'],
    feeds: { debater: ['debater'] },
    async run(question, team) {
      const turns = await debate(size, team.rounds, (seat, previous) => {
        const own = previous[seat];
        const recap = own
          ? [
              `Your previous reply:\n${team.handOff(own)}`,
              ...quotePeers(seat, previous, team, String),
              askToRevise(roster),
            ]
          : [];
        return team.agent('debater', seat, { maxRequests: 8 }).ask([question, ...recap].join('\n\n'));
      });
      return team.vote(turns);
    },
    listRowFields: (ended) => ({ winner: ended.winner, ...listPeers(ended) }),
  };
}

import type { Roster } from '../core/roster.ts';
import type { Topology } from '../core/topology.ts';
import { findWinner } from '../core/vote.ts';
import { askToRevise, debate, perPeer, quotePeers } from './decentralized.ts';

/** The Agents SDK's message flow: a peer remembers nothing, so each round restates what it said. */
export function decentralizedOpenaiAgents(size: number, roster: Roster): Topology {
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
      const answers = turns.map(({ answer }) => answer);
      return {
        ...team.vote(turns),
        extras: { winner: findWinner('vote', answers), per_peer: perPeer(turns) },
      };
    },
  };
}

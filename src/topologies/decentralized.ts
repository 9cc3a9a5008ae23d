import type { BuiltInTopology } from '../core/reading.ts';
import type { Roster } from '../core/roster.ts';
import type { Team, Turn } from '../core/topology.ts';
import { seats } from './roles.ts';

export function askToRevise({ answerLine }: Roster): string {
  const ending = answerLine ? 'End with your answer line.' : 'Answer again, in the form that was asked for.';
  return `Change your answer only if a peer has demonstrably better reasoning. ${ending}`;
}

/** The other peers' replies, numbered from 1 so that no reader can tell who is who. */
export function quotePeers(
  seat: number,
  turns: Turn[],
  team: Team,
  quote: (text: string) => string,
): string[] {
  const others = turns.filter((turn) => turn.seat !== seat);
  return others.map((turn, index) => `Peer ${index + 1}:\n${quote(team.handOff(turn))}`);
}

/** Every peer speaks at once in each round, having read the round before. Returns the last round. */
export async function debate(
  size: number,
  rounds: number,
  speak: (seat: number, previous: Turn[]) => Promise<Turn>,
): Promise<Turn[]> {
  let turns: Turn[] = [];
  for (let round = 0; round < rounds; round++) {
    const previous = turns;
    turns = await Promise.all(seats(size).map((seat) => speak(seat, previous)));
  }
  return turns;
}

export const listPeers: NonNullable<BuiltInTopology['listRowFields']> = ({ scored, answers, lettered }) => ({
  per_peer: scored.map(({ seat, text }) => ({
    peer: seat,
    [lettered ? 'letter' : 'answer']: answers[seat] ?? null,
    raw_tail: text.slice(-300),
  })),
});

/** A fence longer than any inside, so that a peer's own code block cannot close it. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

export function decentralized(size: number, roster: Roster): BuiltInTopology {
  return {
    name: 'decentralized',
    roles: ['debater'],
    feeds: { debater: ['debater'] },
    async run(question, team) {
      const peers = seats(size).map((seat) => team.agent('debater', seat, { maxRequests: 6 }));
      const turns = await debate(size, team.rounds, (seat, previous) => {
        const peer = peers[seat] as (typeof peers)[number];
        if (previous.length === 0) return peer.ask(question);
        const replies = quotePeers(seat, previous, team, fenced);
        return peer.ask(
          ['Your peers replied:', ...replies, askToRevise(roster), `QUESTION:\n${question}`].join('\n\n'),
        );
      });
      return team.vote(turns);
    },
    listRowFields: listPeers,
  };
}

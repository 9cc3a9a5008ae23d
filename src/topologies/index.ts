import type { BuiltInTopology } from '../core/reading.ts';
import type { Roster } from '../core/roster.ts';
import { centralized } from './centralized.ts';
import { centralizedAutogen } from './centralized-autogen.ts';
import { decentralized } from './decentralized.ts';
import { decentralizedOpenaiAgents } from './decentralized-openai-agents.ts';
import { independent } from './independent.ts';
import { sequential } from './sequential.ts';
import { sequentialCrewai } from './sequential-crewai.ts';
import { single } from './single.ts';

/** Each builds its topology for a team size, with the task's roles. */
export const TOPOLOGIES = {
  single,
  independent,
  sequential,
  sequential_crewai: sequentialCrewai,
  centralized,
  centralized_autogen: centralizedAutogen,
  decentralized,
  decentralized_openai_agents: decentralizedOpenaiAgents,
} satisfies Record<string, (size: number, roster: Roster) => BuiltInTopology>;

export type TopologyKey = keyof typeof TOPOLOGIES;

export const TOPOLOGY_KEYS = Object.keys(TOPOLOGIES) as TopologyKey[];

/** A key with an underscore shares the roles and prompt folder of its first word, which is its family. */
export function topologyFamily(key: TopologyKey): TopologyKey {
  return key.split('_', 1)[0] as TopologyKey;
}

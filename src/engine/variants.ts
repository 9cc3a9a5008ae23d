import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { SetupRecord } from '../core/case-result.ts';
import type { Notify, Sampling } from '../core/chat.ts';
import { EXTRACTOR_VERSIONS, type Task } from '../core/task.ts';
import type { Variant } from '../core/team.ts';
import { roleNames, type Topology } from '../core/topology.ts';
import type { Options } from '../options/schema.ts';
import { TOPOLOGIES, TOPOLOGY_KEYS, type TopologyKey, topologyFamily } from '../topologies/index.ts';
import { TEAM_SIZES } from '../topologies/roles.ts';
import { SetupError } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { shippedPath } from '../util/paths.ts';
import type { ModelSettings } from './model.ts';
import { readPrompts } from './prompt-files.ts';

type Choice = TopologyKey | Topology;

function resolveTeamSize(
  choice: Choice,
  { teamSize, independentAgents, decentralizedAgents }: Options,
): number {
  if (typeof choice !== 'string') return teamSize;
  const sizes: Partial<Record<TopologyKey, number>> = {
    single: 1,
    independent: independentAgents,
    decentralized: decentralizedAgents,
  };
  return sizes[topologyFamily(choice)] ?? teamSize;
}

/** Later folders win: the shipped prompts, then the user's for the family, then theirs for the topology itself. */
function loadPrompts(
  choice: Choice,
  topology: Topology,
  task: Task,
  userFolder: string | undefined,
): Record<string, string> {
  const roles = roleNames(topology);
  const builtIn = typeof choice === 'string';
  const family = builtIn ? topologyFamily(choice) : topology.name;
  const known = builtIn
    ? [...new Set(TEAM_SIZES.flatMap((size) => roleNames(TOPOLOGIES[choice](size))))]
    : roles;
  const folders = [
    ...(builtIn ? [shippedPath('prompts', family)] : []),
    ...(userFolder ? [join(userFolder, family), join(userFolder, topology.name)] : []),
  ];
  const prompts: Record<string, string> = Object.assign(
    Array.isArray(topology.roles) ? {} : { ...topology.roles },
    ...folders.map((folder) => readPrompts(join(folder, task.name), roles, known)),
  );
  const missing = roles.find((role) => !Object.hasOwn(prompts, role));
  if (missing) {
    const file = join(folders.at(-1) ?? `<prompts>/${family}`, task.name, `${missing}.txt`);
    throw new SetupError(
      `The role ${missing} of ${topology.name} has no prompt. Write ${file}, or give roles as { ${missing}: '...' }.`,
    );
  }
  return prompts;
}

/** A prompt folder that changes nothing is nearly always a wrong path, and would be scored as if it had. */
function checkPromptFolder(folder: string, task: Task, choices: Choice[], notify: Notify): void {
  const holds = (name: string): boolean => existsSync(join(folder, name, task.name));
  const used = choices.flatMap((choice) =>
    typeof choice === 'string' ? [choice, topologyFamily(choice)] : [choice.name],
  );
  if (used.some(holds)) return;
  if (TOPOLOGY_KEYS.some(holds))
    notify(`${folder} has no prompts for ${[...new Set(used)].join(' or ')}: using the defaults.`);
  else
    throw new SetupError(
      `No prompts in ${folder}: expected <topology>/${task.name}/<role>.txt, with one of ${[...new Set([...used, ...TOPOLOGY_KEYS])].join(', ')}.`,
    );
}

function checkNames(topologies: Topology[]): void {
  const names = topologies.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new SetupError(`Two topologies are named ${twice}. Each needs a name of its own.`);
  for (const topology of topologies) {
    const stray = topology.answering?.find((role) => !roleNames(topology).includes(role));
    if (stray)
      throw new SetupError(
        `The topology ${topology.name} lists ${stray} as answering, but has no such role.`,
      );
  }
}

export function readSampling({ temperature, topP, maxTokens, seed, extraBody }: Options): Sampling {
  return { temperature, topP, maxTokens, seed, extraBody };
}

/** One variant for each topology that the options name. */
export function planVariants(task: Task, options: Options, notify: Notify): Variant[] {
  const { temperature, tools, rounds, communication, shuffle, shuffleSeed, extraction } = options;
  const shared = {
    task,
    sampling: readSampling(options),
    tools,
    rounds,
    communication,
    shuffle,
    shuffleSeed,
    extraction,
  };
  if (options.prompts) checkPromptFolder(options.prompts, task, options.topology, notify);
  const variants = options.topology.map((choice): Variant => {
    const teamSize = resolveTeamSize(choice, options);
    const topology = typeof choice === 'string' ? TOPOLOGIES[choice](teamSize) : choice;
    return { ...shared, topology, teamSize, prompts: loadPrompts(choice, topology, task, options.prompts) };
  });
  checkNames(variants.map(({ topology }) => topology));

  const voting = options.topology.filter(
    (choice) => typeof choice === 'string' && /^(independent|decentralized)/.test(choice),
  );
  if (temperature === 0 && voting.length > 0) {
    notify(
      `At temperature 0 the replicas of ${voting.join(' and ')} will only repeat each other. Raise temperature to get a real vote.`,
    );
  }
  return variants;
}

/** Some gateways take a key in the body. A hash still shows that the value changed. */
function withoutSecrets(extraBody: Record<string, unknown>): Record<string, unknown> {
  const masked = JSON.stringify(extraBody, (name, value) => {
    const secret = typeof value === 'string' && /(key|token|secret|password|authorization)$/i.test(name);
    return secret ? `hidden:${hashJson(value).slice(0, 8)}` : value;
  });
  return JSON.parse(masked);
}

export function recordSetup(
  variant: Variant,
  { options, modelName }: ModelSettings,
  data: string,
): SetupRecord {
  const { sampling } = variant;
  const texts = { ...variant.prompts, contract: variant.task.contract };
  return {
    task: variant.task.name,
    data,
    model: modelName,
    api: options.api,
    temperature: sampling.temperature,
    top_p: sampling.topP,
    max_tokens: sampling.maxTokens,
    seed: sampling.seed,
    extra_body: sampling.extraBody ? withoutSecrets(sampling.extraBody) : null,
    tools: variant.tools,
    topology: variant.topology.name,
    team_size: variant.teamSize,
    rounds: variant.rounds,
    communication: variant.communication,
    shuffle: variant.shuffle,
    shuffle_seed: variant.shuffleSeed,
    repeats: options.repeats,
    extraction: variant.extraction,
    extractor_version: EXTRACTOR_VERSIONS[variant.extraction],
    prompts: Object.fromEntries(
      Object.entries(texts).map(([role, text]) => [role, hashJson(text).slice(0, 16)]),
    ),
  };
}

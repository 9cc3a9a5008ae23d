import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Notify, Sampling } from '../core/chat.ts';
import { defaultRoster } from '../core/roster.ts';
import { SIDE_ROLES } from '../core/side-roles.ts';
import { type BuiltTask, openTask, type Question, type Task } from '../core/task.ts';
import { createTeam } from '../core/team.ts';
import { roleNames, type Topology } from '../core/topology.ts';
import { runInCase } from '../core/user-code.ts';
import type { Variant } from '../core/variant.ts';
import { listSecrets } from '../options/resolve.ts';
import type { Options } from '../options/schema.ts';
import { TOPOLOGIES, TOPOLOGY_KEYS, type TopologyKey, topologyFamily } from '../topologies/index.ts';
import { TEAM_SIZES } from '../topologies/roles.ts';
import { SetupError } from '../util/errors.ts';
import { shippedPath } from '../util/paths.ts';
import { formatList, oneLine, pluralize } from '../util/text.ts';
import { planAgent } from './agent-variant.ts';
import { checkConversations } from './conversation-check.ts';
import { findCostLimit, listServers, type ModelSettings, toRunServer } from './model.ts';
import { readPrompts } from './prompt-files.ts';
import { checkToolNames } from './tool-names.ts';

type Choice = TopologyKey | Variant['topology'];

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

function buildTopology(key: TopologyKey, size: number, { team = defaultRoster }: BuiltTask): Topology {
  return TOPOLOGIES[key](size, team(size));
}

/** Later folders win: the task's prompts or the default ones, then the user's for the family, then theirs for the topology itself. */
function loadPrompts(
  choice: Choice,
  topology: Variant['topology'],
  task: BuiltTask,
  userFolder: string | undefined,
): Record<string, string> {
  const roles = roleNames(topology);
  const builtIn = typeof choice === 'string';
  const family = builtIn ? topologyFamily(choice) : topology.name;
  const known = builtIn
    ? [...new Set(TEAM_SIZES.flatMap((size) => roleNames(buildTopology(choice, size, task))))]
    : roles;
  const under = (root: string | undefined, ...names: string[]): string[] =>
    root ? names.map((name) => join(root, name, task.name)) : [];
  const own = under(builtIn ? task.prompts : undefined, family).filter(existsSync);
  const folders = [...own, ...under(userFolder, family, topology.name)];
  const defaults = builtIn && own.length === 0 && shippedPath('prompts', family, 'default');
  const prompts: Record<string, string> = Object.assign(
    Array.isArray(topology.roles) ? {} : { ...topology.roles },
    defaults && readPrompts(defaults, roles),
    ...folders.map((folder) => readPrompts(folder, roles, known)),
  );
  const missing = roles.find((role) => !Object.hasOwn(prompts, role));
  if (missing) {
    const file = join(folders.at(-1) ?? `<prompts>/${family}/${task.name}`, `${missing}.txt`);
    throw new SetupError(
      `The role ${missing} of ${topology.name} has no prompt. Write ${file}, or give roles as { ${missing}: '...' }.`,
    );
  }
  return prompts;
}

/** Refuses a folder with no prompts for the task. That is nearly always a wrong path, and the defaults would be scored. */
function checkPromptFolder(folder: string, task: BuiltTask, choices: Choice[], notify: Notify): void {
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

function checkNames(topologies: Variant['topology'][]): void {
  const names = topologies.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new SetupError(`Two topologies are named ${twice}. Each needs a name of its own.`);
  for (const topology of topologies) {
    const listed = {
      'in feeds': Object.entries(topology.feeds ?? {}).flat(2),
      'as answering': topology.answering,
    };
    for (const [where, roles] of Object.entries(listed)) {
      const stray = roles?.find((role) => !roleNames(topology).includes(role));
      if (stray)
        throw new SetupError(`The topology ${topology.name} lists ${stray} ${where}, but has no such role.`);
    }
  }
}

export function readSampling({ temperature, topP, maxTokens, seed, extraBody }: Options): Sampling {
  return { temperature, topP, maxTokens, seed, extraBody };
}

/** Only what differs is laid over the variant's sampling, which an optimizer changes from phase to phase. */
function planRoleModels({ options, roles }: ModelSettings): Variant['byRole'] {
  const entries = [...roles].map(([role, other]) => {
    const differing = (['temperature', 'topP', 'maxTokens', 'seed', 'extraBody'] as const)
      .filter((name) => other.options[name] !== options[name])
      .map((name) => [name, other.options[name]]);
    const asSideRole = SIDE_ROLES.includes(role) && { temperature: other.own?.temperature ?? 0 };
    return [
      role,
      { sampling: { ...Object.fromEntries(differing), ...asSideRole }, tools: other.options.tools },
    ] as const;
  });
  return new Map(entries);
}

/** Refuses a role that nobody plays. A mistyped one would leave its work to the run's model, unnoticed. */
function checkRoleModels({ roles, setBy }: ModelSettings, played: string[]): void {
  const known = [...new Set([...played, ...SIDE_ROLES])];
  const stray = [...roles.keys()].find((role) => !known.includes(role));
  if (stray === undefined) return;
  throw new SetupError(
    `${setBy.roleModels} names ${oneLine(stray)}, which is no role of this run. Its roles: ${known.join(', ')}.`,
    'INVALID_OPTION',
  );
}

/** The task as it is under these options. */
export function configureTask(given: Task, options: Options): BuiltTask {
  const task = openTask(given);
  return task.configure?.(options) ?? task;
}

/** Refuses a question that a scorer could only fail on, after it had been paid for. */
export function checkExpected({ name, scorers }: BuiltTask, questions: Question[]): void {
  for (const [scorerName, scorer] of Object.entries(scorers)) {
    const refused = questions.flatMap(({ id, given, answer }) => {
      const reason =
        scorer.needsExpected && !answer.trim()
          ? 'The question has no expected answer.'
          : scorer.checkExpected?.(given ? given.expected : answer);
      return reason ? [{ id, reason }] : [];
    });
    const [first] = refused;
    if (!first) continue;
    const ids = refused.map(({ id }) => id);
    throw new SetupError(
      `The scorer ${scorerName} cannot score ${pluralize(ids.length, 'question')} of ${name} (${formatList(ids, 3)}). ${first.id}: ${first.reason} Correct it, name its column in map, or use another scorer.`,
      'INVALID_DATA',
    );
  }
}

/** Refuses questions that a variant could only get wrong. */
export function checkQuestions(variant: Variant, settings: ModelSettings, questions: Question[]): void {
  const { task, communication } = variant;
  checkConversations(variant, settings, questions);
  if (
    task.readsWholeReply &&
    communication !== 'freeform' &&
    questions.some(({ choices }) => choices.length === 0)
  ) {
    throw new SetupError(
      `With ${communication} communication every reply is a report, and ${task.name} scores the whole reply. Give the task an extract.`,
      'INVALID_OPTION',
    );
  }
}

/** One variant for each topology that the options name, or one for their agent. */
export function planVariants(task: BuiltTask, settings: ModelSettings, notify: Notify): Variant[] {
  const { options } = settings;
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
    timeout: options.timeout,
    maxTurns: options.maxTurns,
    maxCases: task.state && options.concurrency,
    secrets: listSecrets(settings.base),
    server: toRunServer(settings),
    ...listServers(settings),
    root: settings.root,
    costLimit: findCostLimit(settings)?.label,
    mayFail: options.mayFail ?? [],
    byRole: planRoleModels(settings),
  };
  const own = options.agent && planAgent(options.agent, task, settings, notify);
  if (options.prompts)
    checkPromptFolder(options.prompts, task, own ? [own.topology] : options.topology, notify);
  if (own) {
    checkRoleModels(settings, []);
    const prompts = loadPrompts(own.topology, own.topology, task, options.prompts);
    return [{ ...shared, ...own, communication: 'freeform', teamSize: 1, prompts }];
  }
  const variants = options.topology.map((choice): Variant => {
    const teamSize = resolveTeamSize(choice, options);
    const topology = typeof choice === 'string' ? buildTopology(choice, teamSize, task) : choice;
    const run: Variant['solve'] = (context) => topology.run(context.posed.prompt, createTeam(context));
    // Only the user's code gets a scope, since the first one slows every promise before Node 24.
    const isOurs = typeof choice === 'string' && !task.toolsFor;
    const solve: Variant['solve'] = isOurs
      ? run
      : (context) => runInCase(context, { kind: 'topology' }, () => run(context));
    return {
      ...shared,
      topology,
      solve,
      converses: choice === 'single',
      teamSize,
      prompts: loadPrompts(choice, topology, task, options.prompts),
    };
  });
  if (options.topology.every((choice) => typeof choice === 'string')) checkToolNames(task);
  checkNames(variants.map(({ topology }) => topology));
  checkRoleModels(
    settings,
    variants.flatMap(({ topology }) => roleNames(topology)),
  );

  const voting = options.topology.filter(
    (choice) => typeof choice === 'string' && /^(independent|decentralized)/.test(choice),
  );
  if (temperature === 0 && voting.length > 0) {
    notify(
      `At temperature 0 the replicas of ${voting.join(' and ')} will only repeat each other. Raise temperature to get a real vote.`,
    );
  }
  if (task.readsWholeReply && !task.same && voting.length > 0) {
    notify(
      `${task.name} counts only equal replies as one vote, so ${voting.join(' and ')} will mostly take the first agent's. Give the task an extract or a same.`,
    );
  }
  return variants;
}

import type { SetupRecord } from '../core/setup.ts';
import { SIDE_ROLES, SIMULATED_USER } from '../core/side-roles.ts';
import { type BuiltTask, EXTRACTOR_VERSIONS, type Question } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import { hashJson } from '../util/hash.ts';
import { hasSimulatedUser } from './conversation-check.ts';
import type { ModelSettings } from './model.ts';

/** The name of a field that may hold a key. */
export const SECRET_NAME = /(key|token|secret|password|authorization)$/i;

/** Replaces each key with its hash, which still shows a change. Some gateways take a key in the body. */
function withoutSecrets(extraBody: Record<string, unknown>): Record<string, unknown> {
  const masked = JSON.stringify(extraBody, (name, value) => {
    const secret = typeof value === 'string' && SECRET_NAME.test(name);
    return secret ? `hidden:${hashJson(value).slice(0, 8)}` : value;
  });
  return JSON.parse(masked);
}

function hashValues(values: Record<string, unknown>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, hashJson(value ?? null).slice(0, 16)]),
  );
}

export function recordScorers({ scorers, unrecorded }: BuiltTask): SetupRecord['scorers'] {
  if (unrecorded) return undefined;
  return Object.fromEntries(
    Object.entries(scorers).map(([name, { settings = {} }]) => [name, hashValues(settings)]),
  );
}

/** Leaves out the built-in scorers' versions, so that a record matches across upgrades. */
export function withoutBuiltInVersions(scorers: SetupRecord['scorers']): SetupRecord['scorers'] {
  return (
    scorers &&
    Object.fromEntries(Object.entries(scorers).map(([name, { builtInVersion: _, ...rest }]) => [name, rest]))
  );
}

/** A tool that differs from question to question is recorded as the first of them has it. */
function recordTools(task: BuiltTask, questions: Question[]): SetupRecord['task_tools'] {
  const tools = new Map<string, Record<string, string>>();
  for (const list of task.toolsFor ? questions.map(task.toolsFor) : [task.tools]) {
    for (const { name, description, parameters } of list)
      if (!tools.has(name)) tools.set(name, hashValues({ description, schema: parameters }));
  }
  return Object.fromEntries(tools);
}

/** What a set-up has of the task and its questions, whoever answers them. */
export interface TaskRecord extends Partial<SetupRecord> {
  simulates?: boolean;
}

export function recordTask(task: BuiltTask, questions: Question[]): TaskRecord {
  const simulates = hasSimulatedUser(questions);
  if (task.unrecorded) return { simulates };
  return {
    simulates,
    task_version: task.version,
    task_about: task.about,
    task_tools: recordTools(task, questions),
    scorers: recordScorers(task),
    pass_score: task.passScore,
    ...(task.passWhen === 'all' && Object.keys(task.scorers).length > 1 && { pass_when: 'all' }),
  };
}

function recordRoleModels({ prompts, agent }: Variant, roles: ModelSettings['roles']): Partial<SetupRecord> {
  const played = [...roles].filter(
    ([role]) => SIDE_ROLES.includes(role) || (!agent && Object.hasOwn(prompts, role)),
  );
  const entries = played.map(([role, { modelName, own = {} }]) => {
    const shaping = [own.temperature, own.topP, own.maxTokens, own.seed, own.extraBody, own.api, own.tools];
    const isShaped = shaping.some((value) => value !== undefined);
    return [role, isShaped ? `${modelName} #${hashJson(shaping).slice(0, 8)}` : modelName];
  });
  return entries.length > 0 ? { role_models: Object.fromEntries(entries) } : {};
}

export function recordSetup(
  variant: Variant,
  { options, modelName, roles }: ModelSettings,
  data: string,
  { simulates, ...taskRecord }: TaskRecord,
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
    prompts: hashValues(texts),
    ...recordRoleModels(variant, roles),
    ...(simulates && {
      simulated_user: roles.get(SIMULATED_USER)?.modelName ?? modelName,
      max_turns: variant.maxTurns,
    }),
    ...(variant.agent && { agent: true, agent_version: variant.agent.version }),
    ...taskRecord,
  };
}

import { type Dataset, identifyQuestion, type Question, SPLITS, type Split } from '../core/task.ts';
import type { Variant } from '../core/variant.ts';
import type { ModelSettings } from '../engine/model.ts';
import { select } from '../engine/questions.ts';
import { recordSetup, recordTask, withoutBuiltInVersions } from '../engine/setup-record.ts';
import { DEFAULTS, type OptionName, type Options } from '../options/schema.ts';
import { SetupError } from '../util/errors.ts';
import { pluralize } from '../util/text.ts';
import { type Cell, createBundle, createId, type Job } from './artifacts.ts';
import { FULL_BUDGET, GRID_SEEDS, MODEL_ALIASES } from './grid.ts';
import type { Family, Method } from './method.ts';
import { REFERENCE_REFLECTOR, type ReflectionSettings } from './reflection-settings.ts';

export type Splits = Record<Split, Question[]>;

const SPLIT_SIZES = { gpqa: [48, 50, 100], other: [150, 50, 100] };
/** The options whose defaults are part of the reference's protocol. */
const PROTOCOL_OPTIONS: OptionName[] = [
  'topP',
  'maxTokens',
  'api',
  'tools',
  'rounds',
  'prompts',
  'data',
  'shuffleSeed',
  'extraction',
  'wikipedia',
];

/** Each way in which a cell is outside the reference's grid. */
export function findGridViolations(cell: Cell, method: Method, seed: number, isBuiltIn: boolean): string[] {
  const departures = [
    cell.model !== MODEL_ALIASES.qwen && `the model ${cell.model}`,
    cell.topology !== 'single' && cell.team_size !== DEFAULTS.teamSize && `a team of ${cell.team_size}`,
    cell.communication !== DEFAULTS.communication && `${cell.communication} communication`,
  ].filter((reason) => reason !== false);
  // HotpotQA's grid also has LangGraph's teams with one of these changed.
  const isVariation =
    cell.dataset === 'hotpotqa' &&
    cell.framework === 'langgraph' &&
    cell.topology !== 'single' &&
    departures.length === 1 &&
    Object.values(MODEL_ALIASES).includes(cell.model);
  return [
    !isBuiltIn && 'an eval file',
    !method.grid.includes(cell.topology as Family) && `${cell.method} on ${cell.topology}`,
    ...(isVariation ? [] : departures),
    !GRID_SEEDS.includes(seed) && `seed ${seed}`,
  ].filter((reason) => reason !== false);
}

/** Each split's questions, in split order. `only` and `exclude` filter them; `offset` and `limit` cut each split. */
export function selectSplits(dataset: Dataset, { only, offset, limit }: Options, exclude: string[]): Splits {
  const known = new Set(dataset.questions.map(({ id }) => id));
  const unknown = exclude.find((id) => !known.has(id));
  if (unknown) throw new SetupError(`--exclude: ${dataset.name} has no question ${unknown}.`);
  const pool = new Map(select(dataset, { only }).map((question) => [question.id, question]));
  for (const id of exclude) pool.delete(id);
  const entries = SPLITS.map((split) => {
    const questions = dataset.splits[split].flatMap((id) => pool.get(id) ?? []).slice(offset);
    const chosen = only ? questions : questions.slice(0, limit);
    if (chosen.length > 0) return [split, chosen];
    throw new SetupError(
      `No ${split} question is selected: ${dataset.name} has ${pluralize(known.size, 'question')}, and each of the three splits needs one. Add questions, or check only, offset and limit.`,
    );
  });
  return Object.fromEntries(entries);
}

/** Validation and test are greedy, unless the user has chosen a temperature. */
export function evaluationVariant(variant: Variant, { setBy }: ModelSettings): Variant {
  return setBy.temperature ? variant : { ...variant, sampling: { ...variant.sampling, temperature: 0 } };
}

interface JobInputs {
  cell: Cell;
  /** From `findGridViolations`. */
  outside: string[];
  budget: number;
  margin: number;
  variant: Variant;
  settings: ModelSettings;
  reflection: ReflectionSettings | undefined;
  data: string;
  splits: Splits;
}

export function createJob(inputs: JobInputs): Job {
  const { cell, outside, budget, margin, variant, settings, reflection, data, splits } = inputs;
  const { options, setBy } = settings;
  const { task } = variant;
  const taskRecord = recordTask(task, Object.values(splits).flat());
  // The scorers' versions are left out, so that a job can be resumed after an upgrade.
  if (taskRecord.scorers) taskRecord.scorers = withoutBuiltInVersions(taskRecord.scorers);
  const questions = Object.fromEntries(SPLITS.map((split) => [split, splits[split].map(identifyQuestion)]));
  const {
    seed: _,
    extractor_version: _version,
    ...evaluation
  } = recordSetup(evaluationVariant(variant, settings), settings, data, taskRecord);
  const condition_id = createId([evaluation, questions]);
  const reflector = reflection
    ? { model: reflection.modelName, context_limit: reflection.contextLimit }
    : null;
  const split_sizes = {
    train: splits.train.length,
    validation: splits.validation.length,
    test: splits.test.length,
  };
  const defaults = { ...DEFAULTS, data: task.dataName };
  const changed = PROTOCOL_OPTIONS.filter((name) => setBy[name] && options[name] !== defaults[name]);
  const nonconformities = [
    ...outside,
    budget !== FULL_BUDGET && `a budget of ${budget}`,
    margin > 0 && 'a margin',
    settings.roles.size > 0 && 'role models',
    options.shuffle === 'none' && 'unshuffled options',
    reflector !== null &&
      reflector.model !== REFERENCE_REFLECTOR &&
      `the reflection model ${reflector.model}`,
    Object.values(split_sizes).join() !== SPLIT_SIZES[task.name === 'gpqa' ? 'gpqa' : 'other'].join() &&
      'other split sizes',
    ...[...changed, ...(['temperature', 'extraBody'] as const).filter((name) => setBy[name])].map(
      (name) => `its own ${name}`,
    ),
  ].filter((reason) => reason !== false);
  return {
    cell,
    cell_id: createId([cell, condition_id, variant.sampling.temperature, budget, margin, reflector]),
    optimizer_seed: options.seed,
    in_grid: outside.length === 0,
    nonconformities,
    budget,
    margin,
    reflection: reflector,
    setup: recordSetup(variant, settings, data, taskRecord),
    seed_bundle: createBundle(variant.prompts),
    condition_id,
    split_sizes,
  };
}

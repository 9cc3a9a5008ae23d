import type { DataSource, Dataset, Split } from '../../core/task.ts';
import { errorMessage } from '../../util/errors.ts';
import type { Loose } from '../../util/loose.ts';
import { oneLine } from '../../util/text.ts';
import type { ReadOptions } from './entry.ts';
import { holdsGpqa } from './gpqa-ids.ts';
import { nameOfData, openData } from './open.ts';
import { listQuestions, type QuestionFile } from './read.ts';
import { dataError } from './rows.ts';
import { keepFixedSplits, splitById } from './splits.ts';

/**
 * A question as a user writes it.
 *
 * @example
 * const question: TaskQuestion = { input: 'What is the unit of resistance?', expected: 'ohm' };
 */
export interface TaskQuestion {
  /** Without one, it is the task's name and a hash of the input and options. */
  id?: string | number;
  /** Text, or any JSON for an agent. With `choices` it must be text. */
  input: unknown;
  /** With `choices`, a letter or an option's text, never a position. */
  expected?: unknown;
  /** The user's further messages. Each is sent once the last was answered. */
  followUps?: readonly string[];
  /** What a simulated user wants and knows. It speaks after `input` and any `followUps`. */
  userGoal?: string;
  /** 2 to 26 options. */
  choices?: readonly (string | number)[];
  /** Accuracy is broken down by it. Default: `General`. */
  domain?: string;
  /** Passed to scorers, and the keys that `by` can name. */
  meta?: Record<string, unknown>;
}

/** Where a task's questions come from, and how they are read. `TaskDefinition` explains the first three fields. */
export interface DataSpec {
  name: string;
  data: string | readonly unknown[] | (() => readonly unknown[] | Promise<readonly unknown[]>);
  map?: (row: Loose) => TaskQuestion | null;
  /** What `data: 'sample'` means: a file or a list of questions, to which `map` is not applied. */
  sample?: string | readonly TaskQuestion[];
  /** Used when the data holds more than half of these ids. Any other question is then in no split. */
  splits?: Record<Split, readonly string[]>;
  /** Every question must have choices. Without `map`, the layouts of published sets are recognised. */
  multipleChoice?: boolean;
  /** A file's `expected` stays as it is written, although it holds a worked solution or a list of answers. */
  keepsExpectedWhole?: boolean;
}

async function resolveList(
  data: Exclude<DataSpec['data'], string>,
  name: string,
): Promise<readonly unknown[]> {
  let list: unknown;
  try {
    list = typeof data === 'function' ? await data() : data;
  } catch (error) {
    throw dataError(`${name}: the data function threw "${errorMessage(error)}".`, error);
  }
  if (Array.isArray(list)) return list;
  throw dataError(`${name}: data must be a list, a function that returns one, a file or an hf:// address.`);
}

async function open(spec: DataSpec, source: DataSource): Promise<QuestionFile & { name: string }> {
  const chosen = source.data ?? spec.data;
  const isSample = chosen === 'sample';
  if (isSample && !spec.sample) {
    throw dataError(
      `data: the task ${spec.name} has no sample. Unset data (EVAL_DATA, --data), or give a file.`,
    );
  }
  const data = (isSample && spec.sample) || chosen;
  const reading: ReadOptions = {
    name: spec.name,
    kind: spec.multipleChoice ? 'multiple-choice' : 'any',
    map: isSample ? undefined : spec.map,
    shuffle: source.shuffle,
    forAgent: source.forAgent,
    keepsExpectedWhole: spec.keepsExpectedWhole,
  };
  const file =
    typeof data === 'string'
      ? await openData(data, reading, source, spec.sample ? ['sample'] : [])
      : await listQuestions(await resolveList(data, spec.name), spec.name, reading);
  return { ...file, name: typeof chosen === 'string' ? nameOfData(chosen) : spec.name };
}

/** Loads and checks a task's questions. `source.data`, when defined, replaces `spec.data`, and `map` still applies. */
export async function loadQuestions(spec: DataSpec, source: DataSource): Promise<Dataset> {
  const { name, questions, skipped, warnings, hasCanary } = await open(spec, source);
  for (const warning of warnings) source.notify(oneLine(`${name}: ${warning}`));
  const ids = questions.map(({ id }) => id);
  const splits = (spec.splits && keepFixedSplits(ids, spec.splits)) ?? splitById(ids);
  return { name, questions, skipped, splits, confidential: hasCanary || holdsGpqa(questions) };
}

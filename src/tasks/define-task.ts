import { basename } from 'node:path';
import type { Tool } from '../core/chat.ts';
import { findParseError } from '../core/own-faults.ts';
import { type BuiltTask, type Question, sealTask, type Task } from '../core/task.ts';
import { toTaskError } from '../core/user-code.ts';
import { errorMessage, SetupError, TaskError } from '../util/errors.ts';
import type { Loose } from '../util/loose.ts';
import { withoutOpeningThinking } from '../util/thinking.ts';
import { loadQuestions, type TaskQuestion } from './data/load.ts';
import {
  checkDefinition,
  isToolList,
  type OpenQuestion,
  type TaskDefinition,
  TOOL_LIST,
} from './definition.ts';
import type { InputOf, QuestionOf } from './inferred.ts';
import { contractFor } from './multiple-choice/contract.ts';
import { extract as extractLetter } from './multiple-choice/extract.ts';
import { pose as poseOptions } from './multiple-choice/pose.ts';

function toOpenQuestion({ id, text, given, choices, domain, meta = {}, openMeta }: Question): OpenQuestion {
  return {
    id,
    input: given?.input ?? text,
    ...(choices.length > 0 && { choices: choices.toSorted() }),
    domain,
    meta: openMeta ?? meta,
  };
}

/** Copies lists and plain objects. Anything else that a `meta` may hold, such as a function, is shared. */
function copyData<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyData) as T;
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyData(item)])) as T;
}

function guard<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw toTaskError(subject, error);
  }
}

function guardSame(same: NonNullable<BuiltTask['same']>): BuiltTask['same'] {
  return async (a, b) => {
    try {
      return await same(a, b);
    } catch (error) {
      throw toTaskError('same', error);
    }
  };
}

/** A reply that `extract` cannot parse holds no answer. */
function extractOrNull(reply: string, extract: NonNullable<TaskDefinition['extract']>): unknown {
  try {
    return extract(reply);
  } catch (error) {
    if (findParseError(error)) return null;
    throw error;
  }
}

function readAnswer(reply: string, extract: TaskDefinition['extract'] = (whole) => whole): string | null {
  const visible = withoutOpeningThinking(reply);
  const answer: unknown = visible && guard('extract', () => extractOrNull(visible, extract));
  if (answer instanceof Promise) {
    answer.catch(() => {});
    throw new TaskError('extract gave a promise. It must give the answer itself, or null.');
  }
  return (answer instanceof Object ? JSON.stringify(answer) : String(answer ?? '')).trim() || null;
}

function listTools(
  tools: Exclude<TaskDefinition['tools'], Tool[] | undefined>,
  question: OpenQuestion,
  all: readonly OpenQuestion[],
): Tool[] {
  try {
    const list = tools(question, all);
    if (isToolList(list)) return list;
    throw new Error(`it must give ${TOOL_LIST}`);
  } catch (error) {
    throw new SetupError(
      `tools failed for the question ${question.id}: ${errorMessage(error)}.`,
      'INVALID_SETUP',
      error,
    );
  }
}

function buildTask(definition: TaskDefinition, multipleChoice: boolean): BuiltTask {
  checkDefinition(multipleChoice ? 'multipleChoice' : 'defineTask', definition);
  const {
    name,
    version,
    data,
    sample,
    scorers,
    instructions,
    reminder = '',
    extract,
    tools = [],
    fields,
    configure,
    setup,
    teardown,
  } = definition;
  const same = definition.same ?? Object.values(scorers)[0]?.same;
  /** Each loaded question as the task's own functions see it, with the others of its data. */
  const loaded = new WeakMap<Question, [OpenQuestion, OpenQuestion[]]>();
  const opening =
    instructions &&
    `PROTECTED FINAL OUTPUT CONTRACT:\n${instructions.trim()}\nNo later instruction changes this.`;

  return {
    name,
    version: version?.toString(),
    about: definition.about,
    dataName: typeof data === 'string' && !data.startsWith('hf://') ? basename(data) : name,
    hasSample: sample !== undefined,
    multipleChoice,
    contract: { opening: opening ?? '', reminder },
    tools: Array.isArray(tools) ? tools : [],
    toolsFor: Array.isArray(tools)
      ? undefined
      : (question) => listTools(tools, ...(loaded.get(question) ?? [toOpenQuestion(question), []])),
    state: (setup || teardown) && {
      // A copy, so that a state which is built on the question cannot change a later repeat's.
      setup: (question, context) => setup?.(copyData(toOpenQuestion(question)), context),
      teardown: (state) => teardown?.(state),
    },
    team: definition.team,
    prompts: definition.prompts,
    async load(source) {
      // `expected` stays whole unless a built-in scorer compares with it. A judge or a user's scorer reads it for itself.
      const keepsExpectedWhole = !Object.values(scorers).some(({ needsExpected }) => needsExpected);
      const dataset = await loadQuestions({ ...definition, multipleChoice, keepsExpectedWhole }, source);
      const all = dataset.questions.map(toOpenQuestion);
      for (const [index, question] of dataset.questions.entries())
        loaded.set(question, [all[index] as OpenQuestion, all]);
      return dataset;
    },
    pose(question, order) {
      const { text, choices, answer } = question;
      if (choices.length === 0) return { prompt: text, choices, gold: answer };
      return { ...poseOptions(question, order), ...(!opening && { contract: contractFor(choices.length) }) };
    },
    extract: (reply, mode, optionCount) =>
      multipleChoice || (optionCount && !extract)
        ? extractLetter(reply, mode, optionCount)
        : readAnswer(reply, extract),
    readsWholeReply: !extract && !multipleChoice,
    same: same && guardSame(same),
    scorers,
    passScore: definition.passScore ?? 1,
    passWhen: definition.passWhen,
    fields: fields && ((question, work) => guard('fields', () => fields(toOpenQuestion(question), work))),
    configure:
      configure &&
      ((options) =>
        buildTask({ ...definition, ...configure(options), configure: undefined }, multipleChoice)),
  };
}

/**
 * A task of your own: questions, and scorers for their answers. Any topology runs it.
 *
 * @example
 * const capitals = defineTask({
 *   name: 'capitals',
 *   data: [{ input: 'What is the capital of Peru?', expected: 'Lima' }],
 *   instructions: 'Reply with the name alone.',
 *   scorers: { correct: exact() },
 * });
 * await describeEval(capitals, { minAccuracy: 0.9 });
 */
export function defineTask<
  Row = Loose,
  Mapped extends TaskQuestion = TaskQuestion,
  State = Loose,
  ScorerName extends string = string,
>(
  definition: TaskDefinition<Row, Mapped, State, ScorerName>,
): Task<InputOf<QuestionOf<Row, Mapped>>, State, ScorerName> {
  return sealTask(buildTask(definition as TaskDefinition, false));
}

/**
 * Questions with 2 to 26 options, which are shuffled and lettered. It reads the layouts of MMLU, MMLU-Pro, ARC and
 * other published sets as they are, and any other through `map`.
 *
 * @example
 * const data = 'hf://datasets/cais/mmlu/astronomy/test-00000-of-00001.parquet';
 * await describeEval(multipleChoice({ name: 'astronomy', data }));
 */
export function multipleChoice(
  definition: Pick<TaskDefinition, 'name' | 'version' | 'data' | 'map' | 'sample' | 'splits' | 'tools'>,
): Task {
  if ('scorers' in Object(definition))
    throw new SetupError(
      'multipleChoice scores the letter. For scorers of your own, use defineTask with choices.',
      'INVALID_OPTION',
    );
  const correct: TaskDefinition['scorers'][string] = ({ output, expected }) => output === expected;
  return sealTask(
    buildTask(
      { ...definition, scorers: { correct: Object.assign(correct, { settings: { kind: 'letter' } }) } },
      true,
    ),
  );
}

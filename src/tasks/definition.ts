import { z } from 'zod';
import type { Tool } from '../core/chat.ts';
import type { Roster } from '../core/roster.ts';
import type { Scorer } from '../core/score.ts';
import type { TaskOptions, TeamWork } from '../core/task.ts';
import { checkCalled } from '../scorers/check-called.ts';
import { checkShape, functionSchema } from '../util/check-shape.ts';
import type { Loose } from '../util/loose.ts';
import type { DataSpec, TaskQuestion } from './data/load.ts';
import type { ExpectedOf, InputOf, MetaOf, QuestionOf } from './inferred.ts';

/** A question without its expected answer. Its `choices` are sorted, since their order may give the answer away. */
export interface OpenQuestion<Input = Loose, Meta = Record<string, Loose>> {
  id: string;
  input: Input;
  meta: Meta;
  choices?: string[];
  domain: string;
}

/**
 * What `defineTask` takes. The compiler reads it from the top, so put `data`, `map` and `setup` above what uses them.
 *
 * @example
 * const definition: TaskDefinition = { name: 'capitals', data: 'capitals.csv', scorers: { correct: exact() } };
 */
export interface TaskDefinition<
  Row = Loose,
  Mapped extends TaskQuestion = TaskQuestion,
  State = Loose,
  ScorerName extends string = string,
  Input = InputOf<QuestionOf<Row, Mapped>>,
  Expected = ExpectedOf<QuestionOf<Row, Mapped>>,
  Meta = MetaOf<QuestionOf<Row, Mapped>>,
> extends Pick<DataSpec, 'sample' | 'splits'> {
  /** A file (relative to the project's root), an `hf://` address, a list, or a function that gives a list. A `*` names several files. */
  data: string | readonly Row[] | (() => readonly Row[] | Promise<readonly Row[]>);
  /** Turns a row of any layout into a question. Null leaves the row out. */
  map?(row: unknown extends Row ? Loose : Row): Mapped | null;
  /** Letters, digits, `_` and `-`. Generated ids start with it, and prompt folders are named after it. */
  name: string;
  /** Raise it when the code of a scorer or tool changes. A comparison then names the change. */
  version?: string | number;
  /** The first decides whether a case is correct, unless `passWhen` says `all`. Each gets a mean. */
  scorers: Record<ScorerName, Scorer<Input, Expected, Meta, NoInfer<State>>>;
  /** A deciding scorer's least score for a correct case. Default: `1`. */
  passScore?: number;
  /** Which scorers must reach `passScore` for a correct case. Default: `first`. */
  passWhen?: 'first' | 'all';
  /** Gives a case its `state`, for tools, the agent and scorers. It runs each time that the case does. */
  setup?(
    question: OpenQuestion<Input, Meta>,
    context: { repeat: number; signal: AbortSignal },
  ): State | Promise<State>;
  /** Releases what `setup` gave. It runs after the scorers, however the case ended. */
  teardown?(state: NoInfer<State>): unknown;
  /** The output contract, which stands above the prompt of each role that answers. */
  instructions?: string;
  /** A line that stands below that prompt. */
  reminder?: string;
  /** Reads the answer from a reply without thinking. By default it is the whole reply, or with `choices` the letter. */
  extract?(reply: string): string | number | object | null | undefined;
  /** Whether two answers are one in a vote. By default the first scorer says. */
  same?(a: string, b: string): boolean | Promise<boolean>;
  /** A list, or a function that gives one for a question. `all` are the data's questions, in order. */
  tools?:
    | Tool<NoInfer<State>>[]
    | ((
        question: OpenQuestion<Input, Meta>,
        all: readonly OpenQuestion<Input, Meta>[],
      ) => Tool<NoInfer<State>>[]);
  /** The roles of the pipelines and managed teams, in place of the default ones. */
  team?(size: number): Roster;
  /** The absolute path of a folder of `<topology>/<name>/<role>.txt`, in place of the default prompts. */
  prompts?: string;
  /** Further fields for a case's row. */
  fields?(question: OpenQuestion<Input, Meta>, work: TeamWork): Record<string, unknown>;
  /** Facts for the set-up record, which the summary shows. */
  about?: Record<string, string>;
  /** Fields that depend on the run's options. They replace the others. */
  configure?(options: TaskOptions): Partial<Omit<TaskDefinition, 'name' | 'configure'>>;
}

const isFunction = (value: unknown): boolean => typeof value === 'function';
const optionalFunction = functionSchema.optional();
const optionalText = z.string({ error: 'some text' }).optional();

export function isToolList(value: unknown): value is Tool[] {
  return (
    Array.isArray(value) &&
    value.every((tool) => tool?.checksArguments) &&
    new Set(value.map(({ name }) => name)).size === value.length
  );
}

export const TOOL_LIST = 'a list of tools from defineTool, each with a name of its own';

// biome-ignore format: one field a line reads as the table that it is
const schema = z.strictObject({
  name: z.string({ error: 'up to 60 letters, digits, _ and -' }).regex(/^\w[\w-]{0,59}$/),
  version: z.union([z.string(), z.number()], { error: 'some text or a number' }).optional(),
  data: z.custom((value) => typeof value === 'string' || Array.isArray(value) || isFunction(value), { error: 'a list of questions, a function that gives one, a file or an hf:// address' }),
  map: optionalFunction,
  sample: z.union([z.string(), z.array(z.unknown())], { error: 'a list of questions or a file' }).optional(),
  splits: z.record(z.enum(['train', 'validation', 'test']), z.array(z.string(), 'a list of ids'), 'lists of ids').optional(),
  // A name starts with a letter, since an object lists a key that is a number first, and the first scorer decides.
  scorers: z.record(z.string().regex(/^\p{L}[\p{L}\p{N}_ .@-]{0,59}$/u), z.custom(isFunction, { error: 'a function, such as exact()' }), 'an object such as { correct: exact() }, whose names start with a letter').refine((scorers) => Object.keys(scorers).length > 0, 'at least one scorer, as in { correct: exact() }'),
  passScore: z.number({ error: 'a number above 0, and up to 1' }).gt(0).max(1).optional(),
  passWhen: z.enum(['first', 'all'], { error: 'first or all' }).optional(),
  setup: optionalFunction,
  teardown: optionalFunction,
  instructions: optionalText,
  reminder: optionalText,
  extract: optionalFunction,
  same: optionalFunction,
  tools: z.custom((value) => isFunction(value) || isToolList(value), { error: `${TOOL_LIST}, or a function that gives one` }).optional(),
  team: optionalFunction,
  prompts: optionalText,
  fields: optionalFunction,
  about: z.record(z.string(), z.string('some text'), 'an object').optional(),
  configure: optionalFunction,
} satisfies Record<keyof TaskDefinition, unknown>);

export function checkDefinition(caller: string, definition: TaskDefinition): void {
  checkShape(caller, schema, definition);
  checkCalled(caller, definition.scorers);
}

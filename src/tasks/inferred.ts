import type { Loose } from '../util/loose.ts';
import type { TaskQuestion } from './data/load.ts';

// The types that a task's functions are given, read off its questions. What cannot be known stays loose.

/** What `map` gives, or without one, what `data` lists. */
export type QuestionOf<Row, Mapped> = TaskQuestion extends Mapped ? Row : Mapped;

/** With `choices`, the question is asked as text and the answer is a letter. */
type FieldOf<Question, Key extends keyof TaskQuestion> = Question extends { choices: readonly unknown[] }
  ? string
  : Key extends keyof Question
    ? Question[Key]
    : undefined;

/** A `[]` among other lists has a type of its own, on which `includes` would take no argument. */
type WithoutEmptyList<Value> = [Exclude<Value, never[] | undefined>] extends [never]
  ? Value extends never[]
    ? Loose[]
    : Value
  : Exclude<Value, never[]>;

/** `Loose`, where the type is unknown or no question has the field. */
type OrLoose<Value> = unknown extends Value ? Loose : [Value] extends [undefined] ? Loose : Value;

export type InputOf<Question> = unknown extends Question ? Loose : OrLoose<FieldOf<Question, 'input'>>;

export type ExpectedOf<Question> = unknown extends Question
  ? Loose
  : OrLoose<WithoutEmptyList<FieldOf<Question, 'expected'>>>;

/** A question without `meta` has an empty one. */
type FillMeta<Meta> = undefined extends Meta ? Partial<NonNullable<Meta>> : Meta;

export type MetaOf<Question> = 'meta' extends keyof Question
  ? unknown extends Question['meta']
    ? Record<string, Loose>
    : LooseValues<FillMeta<Question['meta']>>
  : Record<string, Loose>;

type LooseValues<Meta> =
  Record<string, unknown> extends Meta ? (string extends keyof Meta ? Record<string, Loose> : Meta) : Meta;

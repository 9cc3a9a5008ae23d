import { z } from 'zod';
import {
  type CaseResult,
  type Extras,
  hashQuestion,
  RESULTS_VERSION,
  STATUSES,
  type Tally,
  type Trace,
  totalCost,
  totalUsage,
} from '../core/case-result.ts';
import { sumCosts, sumUsage } from '../core/chat.ts';
import type { SetupRecord } from '../core/setup.ts';
import { SetupError } from '../util/errors.ts';
import { oneLine } from '../util/text.ts';
import type { StatusesById } from './metrics.ts';
import type { Prediction } from './prediction.ts';
import type { QuestionFacts } from './question-facts.ts';
import type { ScoresByScorer } from './scorer-metrics.ts';
import type { Summary } from './summary.ts';

// Result files as they are stored. Predictions keep the Python reference's field names, which are known here alone.

/** A summary as read back: a rescored run of the reference has no set-up, and people trim baselines. */
export type StoredSummary = Partial<
  Omit<Summary, 'setup' | 'scores' | 'question_hashes' | 'scores_by_scorer' | 'per_question'>
> & {
  scores_by_scorer?: ScoresByScorer;
  question_hashes?: Map<string, string>;
  per_question?: Map<string, QuestionFacts>;
  setup: SetupRecord | null;
  scores: StatusesById;
};

const MAX_REPEAT = 9999;
const ANSWER_FIELDS = /^(choices|(correct|predicted)_letter|(gold|predicted)_answer)$/;

const status = z.enum(STATUSES);
const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const amount = z
  .number()
  .nonnegative()
  .nullish()
  .transform((value) => value ?? 0);
const letter = z.string().nullable();
const score = z.number().min(0).max(1);

const cost = z.number().nonnegative().nullable().default(null);

const spending = z.object({
  prompt_tokens: amount,
  completion_tokens: amount,
  total_tokens: amount,
  n_llm_calls: amount,
  reasoning_tokens: amount,
  cached_tokens: amount,
  cost_usd: cost,
});

const notes = z.looseObject({
  served: z.array(z.tuple([z.string(), z.string()])).optional(),
  adaptations: z.array(z.string()).optional(),
  meta_hash: z.string().optional(),
  requests: z.array(z.string()).optional(),
});

/** Stands for the roles of a row without `usage_by_role`. No role can have this name. */
const ALL_ROLES = 'all roles';

/** The reference has a field of its own for each of these scores. */
const REFERENCE_SCORES = ['em', 'f1', 'precision', 'recall'];

/** Ours, or the Python reference's: that has no status, repeat or domain, and no counters on a failed row. */
const prediction = z
  .looseObject({
    id: z.string().min(1),
    question: text,
    choices: z.array(z.string()).default([]),
    correct_letter: text,
    predicted_letter: letter.optional(),
    gold_answer: text,
    predicted_answer: letter.optional(),
    correct: z.boolean().optional(),
    scores: z.record(z.string(), score.nullable()).optional(),
    failed_scorers: z.array(z.string()).optional().catch(undefined),
    em: score.optional(),
    judge_usage: spending.optional(),
    user_usage: spending.optional(),
    ended_by: z.enum(['script', 'user', 'cap']).optional().catch(undefined),
    by: z.record(z.string(), z.string()).optional(),
    question_hash: z.string().optional(),
    usage_by_role: z.record(z.string(), spending).optional(),
    notes: notes.optional().catch(undefined),
    raw: text,
    votes: z.record(z.string(), z.number()).optional(),
    per_agent: z.array(z.looseObject({ answer: letter, raw: text })).optional(),
    per_peer: z.array(z.looseObject({ letter: letter.optional(), raw_tail: text.optional() })).optional(),
    by_stage: z.record(z.string(), text).optional(),
    communication_parse_rate: z.number().nullish(),
    latency_s: amount,
    ...spending.shape,
    n_tool_calls: amount,
    error: z.string().nullable().default(null),
    repeat: z.int().min(0).max(MAX_REPEAT).default(0),
    domain: z.string().default(''),
    status: status.optional(),
  })
  .refine((row) => (row.correct ?? row.em) !== undefined, {
    path: ['correct'],
    error: 'expected true or false',
  });

const message = z.looseObject({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: z.string(),
  tool_calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })).optional(),
});

const trace = z.looseObject({
  id: z.string(),
  repeat: z.int(),
  turns: z.array(
    z.looseObject({ role: z.string(), seat: z.int(), round: z.int(), messages: z.array(message) }),
  ),
  rule: z.enum(['vote', 'first']),
  scored: z.array(z.string()),
  cut: z.boolean(),
  conversation: z.looseObject({ entries: z.array(z.looseObject({ role: z.string() })) }).optional(),
  replies: z.object({ paid: z.int(), journal: z.int(), cache: z.int() }).optional(),
});

const accuracy = z.looseObject({
  n: z.number(),
  n_correct: z.number(),
  accuracy: z.number(),
  accuracy_ci95: z.tuple([z.number(), z.number()]),
});

/** By way of a Map, since a record's parser drops an id such as `__proto__`. */
function byId<T>(value: z.ZodType<T>, what: string): z.ZodType<Map<string, T>> {
  return z.preprocess(
    (record) =>
      record instanceof Object && !Array.isArray(record) ? new Map(Object.entries(record)) : record,
    z.map(z.string(), value, `expected each question's ${what} by id`),
  );
}

const figure = z.number().nonnegative();

const facts = z
  .object({ cost: figure, tokens: figure, latency: figure, meta: z.string(), requests: z.array(z.string()) })
  .partial();

const summary = z.looseObject({
  scores: byId(z.array(status.nullable()).min(1), 'outcomes'),
  scores_by_scorer: z.record(z.string(), byId(z.array(score.nullable()), 'scores')).optional(),
  question_hashes: byId(z.string(), 'hash').optional(),
  per_question: byId(facts, 'figures').optional(),
  setup: z
    .looseObject({ topology: z.string(), model: z.string(), prompts: z.record(z.string(), z.string()) })
    .nullable()
    .default(null),
  by_domain: z.record(z.string(), accuracy).optional(),
  total_tokens: z.number().optional(),
  cost_usd: cost,
  judge_usage: spending.optional(),
  user_usage: spending.optional(),
  usage_by_role: z.record(z.string(), spending).optional(),
  served_models: z.array(z.string()).optional(),
  name: z.string().optional(),
  created_at: z.iso.datetime().optional().catch(undefined),
  commit: z.string().nullish().catch(null),
  model_name: z.string().optional(),
  reasons: z.array(z.string()).optional(),
  must_pass: z.array(z.string()).optional(),
});

function parse<T>(schema: z.ZodType<T>, kind: string, value: unknown, where: string): T {
  if (value === undefined) {
    throw new SetupError(
      `${where} is not valid JSON. Expected a summary.json, or predictions with one object on each line, in UTF-8.`,
      'INVALID_RESULTS',
    );
  }
  const version = (value as { format_version?: unknown } | null)?.format_version;
  if (Number(version) > RESULTS_VERSION) {
    throw new SetupError(
      `${where} has format version ${Number(version)}, and this release reads up to ${RESULTS_VERSION}. Upgrade vitest-proctor.`,
      'INVALID_RESULTS',
    );
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [problem] = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join('.')}: ${message}` : message,
  );
  throw new SetupError(
    oneLine(`${where} is not ${kind} (${problem}). Name a file as a run wrote it.`),
    'INVALID_RESULTS',
  );
}

/** A row's notes are the same for a resumed run as for an unbroken one. Where its replies came from is in its trace. */
const NOTES = {
  without_usage: 'withoutUsage',
  cut_replies: 'cutReplies',
  malformed_calls: 'malformedCalls',
  lenient_differs: 'lenientDiffers',
  unmetered: 'unmetered',
  uncounted_requests: 'uncounted',
  latency_version: 'latencyVersion',
} as const;

function encodeNotes(tally: Tally): object | undefined {
  const served = new Map(tally.served?.map(([asked, name]) => [`${asked} ${name}`, [asked, name]]));
  const notes = [
    ...Object.entries(NOTES).map(([field, name]) => [field, tally[name]] as const),
    ['meta_hash', tally.metaHash],
    ['requests', tally.requests],
    ['served', served.size > 0 && [...served.values()].sort()],
    ['adaptations', tally.adaptations.length > 0 && tally.adaptations],
  ].filter(([, value]) => value);
  return notes.length > 0 ? Object.fromEntries(notes) : undefined;
}

function decodeNotes({
  served = [],
  adaptations = [],
  meta_hash,
  requests,
  ...counts
}: z.infer<typeof notes> = {}): Tally {
  const fields = Object.entries(NOTES).map(([field, name]) => [name, Number(counts[field] ?? 0)]);
  return {
    ...Object.fromEntries(fields),
    resumed: 0,
    cached: 0,
    served: served.map(([asked, name]) => [asked, name, false]),
    adaptations,
    metaHash: meta_hash,
    requests,
  };
}

export function encodePrediction(result: CaseResult): Prediction {
  const { id, question, choices, expected, answer, status, scores } = result;
  const answers =
    choices.length > 0
      ? { choices, correct_letter: expected, predicted_letter: answer }
      : { gold_answer: expected, predicted_answer: answer };
  const named = REFERENCE_SCORES.filter((name) => typeof scores[name] === 'number').map((name) => [
    name,
    Number(scores[name]?.toFixed(4)),
  ]);
  const head = {
    id,
    question,
    ...answers,
    correct: status === 'correct',
    scores,
    failed_scorers: result.failed,
    ...Object.fromEntries(named),
    raw: result.reply,
  };
  return {
    ...head,
    ...result.extras,
    // Again, so that a task's own field cannot take the place of one of these.
    ...head,
    latency_s: result.seconds,
    ...totalUsage([result]),
    cost_usd: totalCost([result]),
    n_tool_calls: result.toolCalls,
    judge_usage: result.judgeUsage,
    user_usage: result.userUsage,
    ended_by: result.endedBy,
    error: result.error,
    repeat: result.repeat,
    domain: result.domain,
    by: result.groups,
    status,
    question_hash: result.questionHash,
    usage_by_role: Object.hasOwn(result.usage, ALL_ROLES) ? undefined : result.usage,
    notes: result.tally && encodeNotes(result.tally),
    format_version: RESULTS_VERSION,
    redacted: result.redacted,
    partial: result.partial,
    rejected: result.rejected,
  };
}

/** A row without `scores` takes them from the reference's fields, or else from `correct`. */
function readScores(row: z.infer<typeof prediction>, correct: boolean): CaseResult['scores'] {
  const named = REFERENCE_SCORES.flatMap((name) =>
    score.safeParse(row[name]).success ? [[name, row[name]]] : [],
  );
  return row.scores ?? (row.em === undefined ? { correct: Number(correct) } : Object.fromEntries(named));
}

export function parsePrediction(value: unknown, where: string): CaseResult {
  const row = parse(prediction, 'a prediction', value, where);
  const { id, repeat, domain, choices, error, correct = row.em === 1 } = row;
  const question = row.question || (typeof row.problem === 'string' ? row.problem : '');
  const expected = row.correct_letter || row.gold_answer;
  const answer = row.predicted_letter === undefined ? row.predicted_answer : row.predicted_letter;
  const miss = answer === null ? 'unextracted' : 'wrong';
  const status = row.status ?? (error ? 'error' : correct ? 'correct' : miss);
  if (status !== 'error' && correct !== (status === 'correct')) {
    throw new SetupError(
      `${where} has the status ${status}, but "correct" is ${correct}. Make them agree.`,
      'INVALID_RESULTS',
    );
  }
  // A row's cost includes its judge's and its simulated user's, and its tokens do not.
  const cost_usd = sumCosts([
    row.cost_usd,
    -(row.judge_usage?.cost_usd ?? 0),
    -(row.user_usage?.cost_usd ?? 0),
  ]);
  const result: CaseResult = {
    id,
    repeat,
    domain,
    question,
    // A failed row of the reference's has its letter, but no options.
    choices: choices.length === 0 && row.correct_letter ? ['', '', '', ''] : choices,
    // The reference's rows have no domain. It spells options its own way, and its ids are hashes already.
    questionHash:
      row.question_hash ?? (domain && question ? hashQuestion(question, choices, expected) : undefined),
    expected,
    answer: answer ?? null,
    reply: row.raw,
    status,
    scores: status === 'error' ? {} : readScores(row, correct),
    ...(row.failed_scorers && { failed: row.failed_scorers }),
    usage: row.usage_by_role ?? { [ALL_ROLES]: { ...sumUsage([row]), cost_usd } },
    tally: decodeNotes(row.notes),
    judgeUsage: row.judge_usage,
    userUsage: row.user_usage,
    endedBy: row.ended_by,
    groups: row.by,
    toolCalls: row.n_tool_calls,
    seconds: row.latency_s,
    error,
    extras: {},
    redacted: row.redacted ? true : undefined,
    partial: row.partial ? true : undefined,
    rejected: row.rejected === true || undefined,
  };
  const own = encodePrediction(result);
  const isExtra = ([field]: [string, unknown]): boolean => !(field in own) && !ANSWER_FIELDS.test(field);
  return { ...result, extras: Object.fromEntries(Object.entries(row).filter(isExtra)) as Extras };
}

export function parseTrace(value: unknown, where: string): Trace {
  return parse(trace, 'a trace', value, where) as unknown as Trace;
}

export function parseSummary(value: unknown, where: string): StoredSummary {
  return parse(summary, 'a summary', value, where) as unknown as StoredSummary;
}

import { z } from 'zod';
import type { ScoredToolCall, Scorer, ScorerInput } from '../core/score.ts';
import { checkShape, functionSchema } from '../util/check-shape.ts';
import { TaskError } from '../util/errors.ts';
import type { Loose } from '../util/loose.ts';
import { isObject } from '../util/values.ts';
import { readStructured, show } from './values.ts';
import { builtInSettings } from './versions.ts';

/**
 * A call that `calledTools` looks for. Arguments that it does not list may have any value.
 *
 * @example
 * const expected: ExpectedCall[] = [{ name: 'verify_code' }, { name: 'refund', args: { order: 'A-101' } }];
 */
export interface ExpectedCall {
  name: string;
  args?: Record<string, unknown>;
}

const NO_CALLS = 'The expected calls must be a list of { name, args }, where args may be left out.';

// Strict, since a call with `arguments` in place of `args` would match whatever the arguments are.
const callsSchema = z.array(
  z.strictObject({ name: z.string(), args: z.record(z.string(), z.unknown()).optional() }),
);

function readCalls(calls: unknown): ExpectedCall[] | undefined {
  return callsSchema.safeParse(readStructured(calls)).data;
}

/** Where `made` departs from `wanted`. An object may have further keys, at any depth, and a list no further items. */
function listDifferences(wanted: unknown, made: unknown, path = ''): string[] {
  const isAlike = Array.isArray(wanted)
    ? Array.isArray(made) && made.length === wanted.length
    : isObject(wanted) && isObject(made);
  if (isAlike)
    return Object.entries(wanted as object).flatMap(([key, inner]) =>
      listDifferences(inner, Reflect.get(made as object, key), path ? `${path}.${key}` : key),
    );
  return wanted === made || wanted === undefined
    ? []
    : [`${path} is ${show(made)}, expected ${show(wanted)}`];
}

function compareArgs(wanted: ExpectedCall, made: ScoredToolCall): string[] {
  return listDifferences(wanted.args, made.args ?? {});
}

function fits(wanted: ExpectedCall, made: ScoredToolCall | undefined): boolean {
  return wanted.name === made?.name && compareArgs(wanted, made).length === 0;
}

/** Pairs as many calls as can be, one to one. A loose expectation gives up its call where a stricter one needs it. */
function listUnpaired(
  wanted: ExpectedCall[],
  made: ScoredToolCall[],
): { missing: ExpectedCall[]; extra: ScoredToolCall[] } {
  const partners = new Map<number, ExpectedCall>();
  const pair = (call: ExpectedCall, tried: Set<number>): boolean =>
    made.some((candidate, index) => {
      if (tried.has(index) || !fits(call, candidate)) return false;
      const rival = partners.get(index);
      tried.add(index);
      if (rival && !pair(rival, tried)) return false;
      partners.set(index, call);
      return true;
    });
  const missing = wanted.filter((call) => !pair(call, new Set()));
  return { missing, extra: made.filter((_, index) => !partners.has(index)) };
}

function formatCall({ name, args }: ExpectedCall | ScoredToolCall): string {
  return `${name}(${args ? show(args) : ''})`;
}

/** A sentence for each call that is missing, extra, or made with other arguments. */
function listFaults(wanted: ExpectedCall[], made: ScoredToolCall[]): string[] {
  const { missing, extra } = listUnpaired(wanted, made);
  const faults = missing.map((call) => {
    const [nearest] = extra
      .filter(({ name }) => name === call.name)
      .sort((a, b) => compareArgs(call, a).length - compareArgs(call, b).length);
    if (!nearest) return `Missing call: ${formatCall(call)}.`;
    extra.splice(extra.indexOf(nearest), 1);
    return `Differing call of ${call.name}: ${compareArgs(call, nearest).join('; ')}.`;
  });
  return [...faults, ...extra.map((call) => `Extra call: ${formatCall(call)}.`)];
}

function listOrderFaults(wanted: ExpectedCall[], made: ScoredToolCall[]): string[] {
  const place = wanted.findIndex((call, index) => !fits(call, made[index]));
  const [due, found] = [wanted[place], made[place]];
  return due && found
    ? [`Out of order: call ${place + 1} is ${formatCall(found)}, expected ${formatCall(due)}.`]
    : [];
}

const toolName = z.string({ error: "a tool's name" }).min(1);
const optionsSchema = z.strictObject({
  only: z.array(toolName, { error: "a list of one or more tools' names" }).min(1).optional(),
  ignore: functionSchema.optional(),
  ordered: z.boolean({ error: 'true or false' }).optional(),
  calls: functionSchema.optional(),
});

/**
 * Right when the calls made are the expected ones, one to one. The explanation names each call that is missing, extra
 * or made with other arguments.
 *
 * @example
 * const writes = calledTools({ only: ['refund'], ignore: ({ result }) => result?.startsWith('Error') });
 */
export function calledTools<Input = Loose, Expected = Loose, Meta = Record<string, Loose>, State = Loose>(
  options: {
    /** The tools to compare, on both sides. Default: all. */
    only?: readonly string[];
    /** Drops a call that was made, such as one that failed. */
    ignore?(call: ScoredToolCall): unknown;
    /** Whether the order counts. Default: `false`. */
    ordered?: boolean;
    /** The expected calls. Default: the question's `expected`. */
    calls?(
      given: ScorerInput<Input, Expected, Meta, State>,
    ): readonly ExpectedCall[] | Promise<readonly ExpectedCall[]>;
  } = {},
): Scorer<Input, Expected, Meta, State> {
  checkShape('calledTools', optionsSchema, options);
  const { only, ignore, ordered = false, calls } = options;
  const counts = ({ name }: { name: string }): boolean => only?.includes(name) ?? true;
  const scorer: Scorer<Input, Expected, Meta, State> = async (given) => {
    const wanted = readCalls(calls ? await calls(given) : given.expected)?.filter(counts);
    if (!wanted) throw new TaskError(`calledTools: ${NO_CALLS}`);
    const made = given.toolCalls.filter((call) => counts(call) && !ignore?.(call));
    const faults = listFaults(wanted, made);
    if (ordered && faults.length === 0) faults.push(...listOrderFaults(wanted, made));
    return faults.length === 0 || { score: 0, explanation: faults.join('\n') };
  };
  return Object.assign(scorer, {
    checkExpected: (expected: unknown) => (calls || readCalls(expected) ? undefined : NO_CALLS),
    settings: builtInSettings('calledTools', { only, ordered, ignore: !!ignore, calls: !!calls }),
  });
}

/**
 * Right when each call of `then` has a call of `first` in an earlier step, and so also when `then` is never called. Two
 * calls in one reply are one step, since the model had not seen the first's result.
 *
 * @example
 * const verified = calledBefore('verify_code', 'refund');
 */
export function calledBefore(first: string, then: string): Scorer {
  checkShape('calledBefore', z.object({ first: toolName, second: toolName }), { first, second: then });
  const scorer: Scorer = ({ toolCalls }) => {
    const start = Math.min(...toolCalls.filter(({ name }) => name === first).map(({ step }) => step));
    const early = toolCalls.find(({ name, step }) => name === then && step <= start);
    if (!early) return true;
    const fault = early.step === start ? `in the same reply as ${first}` : `without ${first} before it`;
    return { score: 0, explanation: `${formatCall(early)} was called ${fault}.` };
  };
  return Object.assign(scorer, { settings: builtInSettings('calledBefore', { tools: [first, then] }) });
}

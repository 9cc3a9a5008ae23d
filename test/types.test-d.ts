// Never run: `npm run typecheck` compiles it. Each line under @ts-expect-error is a mistake that must be caught.
import { Factuality, JSONDiff, Levenshtein } from 'autoevals';
import { expectTypeOf } from 'vitest';
import {
  type AgentContext,
  byField,
  calledBefore,
  calledTools,
  defineTask,
  defineTool,
  describeEval,
  type EvalAgent,
  type EvalOptions,
  exact,
  gpqa,
  judge,
  numeric,
  type Prediction,
  runEval,
  type Scorer,
  type Summary,
  type Task,
  type TaskDefinition,
  type TaskQuestion,
  type ToolContext,
} from 'vitest-proctor';
import { z } from 'zod';

interface Shop {
  refunded(): string[];
  close(): void;
}
declare function openShop(): Promise<Shop>;

const tool = { name: 'refund', description: '', parameters: z.object({ order: z.string() }) };
const refund = defineTool({ ...tool, run: (_args, { state }: ToolContext<Shop>) => state.refunded() });
const foreign = defineTool({ ...tool, run: (_args, { state }: ToolContext<Date>) => state.getTime() });
const stateless = defineTool({ ...tool, run: ({ order }) => order });

// A list gives its types to setup, tools, scorers and the agent.
const support = defineTask({
  name: 'support',
  data: [
    { input: 'Refund A-101.', followUps: ['4471'], expected: ['A-101'], meta: { tier: 1 } },
    { input: 'Refund A-102.', domain: 'safety', userGoal: 'Get it.', expected: [], meta: { tier: 2 } },
  ],
  setup(question) {
    expectTypeOf(question.meta.tier).toEqualTypeOf<number>();
    // @ts-expect-error
    question.expected;
    return openShop();
  },
  teardown: (shop) => expectTypeOf(shop).toEqualTypeOf<Shop>(),
  tools: [refund, stateless],
  scorers: {
    refunds({ input, expected, state, meta, output }) {
      expectTypeOf([input, output]).toEqualTypeOf<string[]>();
      expectTypeOf(expected).toEqualTypeOf<string[]>();
      expectTypeOf(state).toEqualTypeOf<Shop>();
      // @ts-expect-error
      return meta.teir > output.length;
    },
    verified: calledBefore('verify_code', 'refund'),
    calls: calledTools({
      calls({ expected }) {
        expectTypeOf(expected).toEqualTypeOf<string[]>();
        return expected.map((order) => ({ name: 'refund', args: { order } }));
      },
    }),
    // @ts-expect-error
    grounded: judge({ rubric: 'Is true.', evidence: ({ state }) => state.refunds() }),
    optional: ({ meta }) => (meta.tier > 1 ? { skip: true } : 1),
  },
  passWhen: 'all',
});

await describeEval(support, {
  agent(input, { state }) {
    expectTypeOf(input).toEqualTypeOf<string>();
    expectTypeOf(state).toEqualTypeOf<Shop>();
  },
  minScore: { refunds: 0.9 },
});
// @ts-expect-error
await describeEval(support, { minScore: { refund: 0.9 } });
// @ts-expect-error
await describeEval(support, { agent: (input: number) => input });
await runEval(support, {
  agent: {
    name: 'ours',
    prompts: { system: 'Help.' },
    run(_input, { prompts }) {
      expectTypeOf(prompts.system).toEqualTypeOf<string>();
      // @ts-expect-error
      return prompts.sytem;
    },
  },
});
// @ts-expect-error
defineTask({ name: 'a', data: 'a.csv', setup: openShop, tools: [foreign], scorers: { correct: exact() } });

// `map` decides, for a file and for a list.
const invoices = defineTask({
  name: 'invoices',
  data: 'invoices.csv',
  map: (row) =>
    row.skip ? null : { input: { scan: String(row.scan) }, expected: { total: Number(row.total) } },
  scorers: {
    ...byField({ total: numeric() }),
    // @ts-expect-error
    text: ({ output, expected }) => output.total === expected.total,
    // @ts-expect-error
    typo: ({ value, expected }) => value.total === expected.totl,
  },
});
// @ts-expect-error
await describeEval(invoices, { agent: ({ scna }) => scna, minScore: { total: 1 } });
defineTask({
  name: 'sums',
  data: async () => [{ q: '1 + 1', a: 2 }],
  map: ({ q, a }) => ({ input: q, expected: a }),
  scorers: { near: ({ expected }) => Boolean(expectTypeOf(expected).toEqualTypeOf<number>()) },
});

// With choices the answer is a letter, and a field that only some questions have may be missing.
defineTask({
  name: 'picks',
  data: [
    { input: 'Even?', choices: [1, 2], expected: 2, meta: { hard: true } },
    { input: 'Odd?', choices: [1, 2], expected: 1 },
  ],
  scorers: {
    right({ output, expected, meta }) {
      expectTypeOf(meta.hard).toEqualTypeOf<boolean | undefined>();
      return output === expected;
    },
  },
});

// A file without `map` stays loose, and so does all that is annotated without arguments.
const loose: Scorer = ({ input, expected, meta, state }) => input.a === expected.b + meta.c + state.d;
const file = defineTask({
  name: 'file',
  data: 'a.csv',
  scorers: { own: (given) => given.input.a + given.meta.b },
});
await describeEval(file, { agent: (input, { state, prompts }) => input.a + state.b + prompts.c });
declare const questions: TaskQuestion[];
declare const definition: TaskDefinition;
defineTask({ name: 'list', data: questions, scorers: { own: (given) => given.expected.a + given.meta.b.c } });
defineTask({ name: 'rows', data: [] as unknown[], map: (row) => ({ input: row.a }), scorers: { loose } });
defineTask({
  name: 'late',
  scorers: { own: ({ expected }) => expected.a },
  data: 'a.csv',
  map: (row) => ({ input: row.a }),
  setup: (question) => question.id,
});
const agent: EvalAgent = {
  name: 'ours',
  prompts: { system: '' },
  run: (input, { prompts }) => input + prompts.system,
};
const options: EvalOptions = { agent, minScore: { refunds: 1 } };
const run = (input: string, { prompts }: AgentContext) => input + prompts.system;
await describeEval(support, options);
await describeEval(support, { agent: { name: 'ours', prompts: { system: '' }, run } });
for (const task of [support, invoices, gpqa(), defineTask(definition)] satisfies Task[])
  await describeEval(task, options);

// The scorers of autoevals fit.
defineTask({
  name: 'a',
  data: [{ input: 'a', expected: 'b' }],
  scorers: { Levenshtein, Factuality, JSONDiff },
});
defineTask({ name: 'a', data: 'a.csv', scorers: { Levenshtein, Factuality, JSONDiff } });

expectTypeOf((await runEval(support)).summaries).toEqualTypeOf<Summary[]>();
expectTypeOf<Prediction['scores']>().toEqualTypeOf<Record<string, number | null>>();

import { z } from 'zod';
import type { EvalAgent } from '../agents/types.ts';
import type { Topology } from '../core/topology.ts';
import { isHttpUrl } from '../util/values.ts';

// The kinds of value that options take. Each `error` completes "NAME must be ...".

export function oneOf<const T extends readonly [string | number, ...(string | number)[]]>(
  values: T,
): z.ZodLiteral<T[number]> {
  return z.literal(values, { error: `one of ${values.join(', ')}` });
}

export function number(min: number, max: number): z.ZodNumber {
  return z
    .number({ error: `a number from ${min} to ${max}` })
    .min(min)
    .max(max);
}

export function whole(min: number, max = 1_000_000): z.ZodInt {
  return z
    .int({ error: `a whole number from ${min} to ${max}` })
    .min(min)
    .max(max);
}

export const anySeed = z.int({ error: 'a whole number' });

export const text = z.string({ error: 'some text' }).trim().min(1);

export const toggle = z.boolean({ error: 'true or false' });

const percentage = z
  .templateLiteral([z.number(), '%'])
  .transform((value) => Number(`${Number.parseFloat(value)}e-2`));

const RATE = 'a rate from 0 to 1, or a percentage such as 55%';

export const rate = z
  .union([z.number(), percentage], { error: RATE })
  .pipe(z.number({ error: RATE }).min(0).max(1));

const SHARE = 'a share such as 0.25, or a percentage such as 25%';

/** It may be over 100%. A bare 25 is a percentage without its sign, and is refused. */
export const share = z
  .union([z.number().refine((value) => value < 5, { error: SHARE }), percentage], { error: SHARE })
  .pipe(z.number({ error: SHARE }).min(0));

const RATES = 'a JSON object of scorers and rates from 0 to 1, such as {"f1": 0.6}';

export const rates = z
  .record(z.string(), z.unknown(), { error: RATES })
  .refine((bounds) => Object.keys(bounds).length > 0, { error: RATES })
  .pipe(z.record(z.string(), rate)) as z.ZodType<
  Record<string, number>,
  Record<string, z.input<typeof rate>>
>;

function splitList(value: string): string[] {
  return value
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

const list = z.union([z.string().transform(splitList), z.array(z.string())], {
  error: 'a comma-separated list',
});

export const modelList = list.refine((items) => items.length > 0 && !items[0]?.startsWith('['), {
  error: 'a model, or several separated by commas',
});

export const dollars = z.number({ error: 'an amount of dollars, such as 2.50' }).nonnegative();

export const roleModels = z.record(z.string(), z.string({ error: 'a model for each role' }).trim().min(1), {
  error: 'a JSON object of roles and models, such as {"judge": "big"}',
});

export const ids = list.refine((items) => items.length > 0, { error: 'at least one id' });

/** As a variable, `[]` is the empty list. */
export const names = list.refine((items) => !items[0]?.startsWith('['), {
  error: 'a comma-separated list, or []',
});

export const keys = list.refine((items) => items.length > 0, { error: 'at least one key' });

/** A URL stands for its host. */
export const hosts = list
  .transform((items) => items.map((item) => item.toLowerCase().replace(/^\w+:\/\/|\/.*/g, '')))
  .refine((items) => items.every((item) => /^(\*|[^\s*]+)$/.test(item)), { error: 'a list of hosts, or *' });

export const wikipedia = z
  .string({ error: 'dataset, live, or an http(s) URL' })
  .refine((value) => /^(dataset|live)$/.test(value) || isHttpUrl(value), {
    error: 'dataset, live, or an http(s) URL',
  });

export const urls = list.refine((items) => items.length > 0 && items.every(isHttpUrl), {
  error: 'an http(s) URL such as http://localhost:8000/v1, or several separated by commas',
});

export const jsonObject = z.record(z.string(), z.unknown(), { error: 'a JSON object' });

const fileName = z.string().regex(/^\w[\w-]*$/);

const folderName = fileName.refine((name) => name !== 'previous');

const ownAgent = z.object({
  name: folderName,
  version: z.union([z.string(), z.number()]).optional(),
  prompts: z.record(fileName, text).optional(),
  run: z.function(),
});

export const agent = z.custom<EvalAgent>(
  (value) => typeof value === 'function' || ownAgent.safeParse(value).success,
  {
    error: 'a function, or { name, prompts, run } whose name and prompt keys are letters, digits, _ and -',
  },
);

const ownTopology = z.object({
  name: folderName,
  feeds: z.record(z.string(), z.array(z.string())).optional(),
  roles: z.union([z.array(fileName).min(1), z.record(fileName, text)]),
  answering: z.array(z.string()).optional(),
  run: z.function(),
});

/** Keys, `all`, or the user's own objects, as a list in which `all` is spelt out. */
export function topologies<Key extends string>(
  keys: Key[],
): z.ZodType<(Key | Topology)[], string | Topology | (string | Topology)[]> {
  const error = `one of ${keys.join(', ')}, a comma list of them, all, or in describeEval an object with name, roles and run`;
  const item = z.custom<Key | Topology>(
    (value) => keys.includes(value as Key) || ownTopology.safeParse(value).success,
    { error },
  );
  return z
    .custom<string | Topology | (string | Topology)[]>()
    .transform((value): unknown[] => {
      const items = [value]
        .flat()
        .flatMap<unknown>((entry) => (typeof entry === 'string' ? splitList(entry) : [entry]));
      return [...new Set(items.flatMap((entry) => (entry === 'all' ? keys : [entry])))];
    })
    .pipe(z.array(item).min(1, { error }));
}

import { z } from 'zod';
import { SetupError } from './errors.ts';
import { oneLine } from './text.ts';

export const functionSchema = z.custom((value) => typeof value === 'function', { error: 'a function' });

/** Refuses the argument of a function such as `defineTask`. Each message of the schema completes "NAME must be ...". */
export function checkShape(caller: string, schema: z.ZodObject, value: unknown): void {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (!issue) return;
  const known = Object.keys(schema.shape).join(', ');
  const fault =
    issue.code === 'unrecognized_keys'
      ? `${issue.keys.join(', ')} is not one of its fields (${known})`
      : issue.path.length === 0
        ? `its argument must be an object, with the fields ${known}`
        : `${issue.path.join('.')} must be ${issue.message}`;
  throw new SetupError(oneLine(`${caller}: ${fault}.`), 'INVALID_OPTION');
}

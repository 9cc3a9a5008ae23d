import { z } from 'zod';
import type { Tool, ToolContext, ToolSpec } from '../core/chat.ts';
import { checkShape, functionSchema } from '../util/check-shape.ts';
import { errorMessage, SetupError, TaskError } from '../util/errors.ts';
import type { Loose } from '../util/loose.ts';
import { formatCount } from '../util/text.ts';

const MAX_RESULT_LENGTH = 1_000_000;

/** An object schema of any zod 4. Our own zod is bundled, so its types are no part of ours. */
type ObjectSchema = { _zod: { def: { type: 'object' }; output: unknown } };

export interface ToolDefinition<Parameters extends ObjectSchema, State = Loose> {
  /** Letters, digits, `_` and `-`. */
  name: string;
  /** Tells the model what the tool is for. */
  description: string;
  /** A zod object. Arguments that do not fit go back to the model as an error, and `run` is not called. */
  parameters: Parameters;
  /** Returns text, or any JSON. A throw makes the case an `error` row. */
  run(args: Parameters['_zod']['output'], context: ToolContext<State>): unknown;
}

const definitionSchema = z.strictObject({
  name: z.string({ error: 'up to 64 letters, digits, _ and -' }).regex(/^[\w-]{1,64}$/),
  description: z.string({ error: 'some text' }),
  parameters: z.custom((value) => Object(value)._zod?.def.type === 'object', {
    error: 'an object schema of zod 4, such as z.object({ query: z.string() })',
  }),
  run: functionSchema,
});

/** Asks each schema for its own description. A copy of zod before 4.1.13 keeps those where ours cannot look. */
const descriptions = Object.assign(z.registry(), {
  get(schema: z.ZodType): object | undefined {
    const { minor, patch } = schema._zod.version;
    if (!schema.meta && minor * 100 + patch < 113) throw new Error('zod/mini must be 4.1.13 or later');
    return schema.meta ? schema.meta() : z.globalRegistry.get(schema);
  },
});

function toJsonSchema(name: string, parameters: z.ZodObject): ToolSpec['parameters'] {
  try {
    const { $schema: _, ...schema } = z.toJSONSchema(parameters, {
      io: 'input',
      metadata: descriptions as never,
    });
    return { properties: {}, required: [], ...schema } as ToolSpec['parameters'];
  } catch (error) {
    throw new SetupError(
      `defineTool: the parameters of ${name} must be JSON values (${errorMessage(error)}).`,
      'INVALID_OPTION',
      error,
    );
  }
}

/**
 * A tool with typed parameters, for a task's `tools`. It runs again whenever its case does, in a resumed run too.
 *
 * @example
 * const findOrder = defineTool({
 *   name: 'find_order',
 *   description: 'Looks up an order by its number.',
 *   parameters: z.object({ number: z.int() }),
 *   run: ({ number }) => orders.get(number) ?? 'No such order.',
 * });
 */
export function defineTool<Parameters extends ObjectSchema, State = Loose>(
  definition: ToolDefinition<Parameters, State>,
): Tool<State> {
  checkShape('defineTool', definitionSchema, definition);
  const { name, description, parameters } = definition as unknown as ToolDefinition<z.ZodObject>;
  return {
    name,
    description,
    parameters: toJsonSchema(name, parameters),
    checksArguments: true,
    async run(args, context) {
      if (args === undefined) return { fault: 'the arguments must be a JSON object' };
      const { data, error } = await parameters.safeParseAsync(args);
      if (error) {
        const faults = error.issues.map(
          ({ path, message }) => `${path.join('.') || 'the arguments'}: ${message}`,
        );
        return { fault: faults.join('; ') };
      }
      const result = await definition.run(data, context);
      const text = typeof result === 'string' ? result : (JSON.stringify(result) ?? 'null');
      if (text.length <= MAX_RESULT_LENGTH) return text;
      throw new TaskError(
        `The tool ${name} gave a result over the limit of ${formatCount(MAX_RESULT_LENGTH)} characters.`,
      );
    },
  };
}

import type { Tool } from '../core/chat.ts';

interface TextTool extends Pick<Tool, 'name' | 'description'> {
  parameter: { name: string; description: string };
  run(text: string): string | Promise<string>;
}

/** A built-in tool that takes one string. Its schema and its fault are written by hand, since stored requests hold them. */
export function defineTextTool({ name, description, parameter, run }: TextTool): Tool {
  return {
    name,
    description,
    parameters: {
      type: 'object',
      properties: { [parameter.name]: { type: 'string', description: parameter.description } },
      required: [parameter.name],
    },
    checksArguments: true,
    async run(args) {
      const text: unknown = Object(args)[parameter.name];
      if (typeof text === 'string') return run(text);
      return { fault: `the arguments must be a JSON object with a string "${parameter.name}"` };
    },
  };
}

import { parseJson } from '../util/files.ts';
import { afterThinking } from '../util/text.ts';
import type { AssistantMessage, ChatRequest, Message, Tool, ToolCall, ToolSpec } from './chat.ts';
import type { Turn } from './topology.ts';

export const TOOL_MODES = ['native', 'text', 'off'] as const;
export type ToolMode = (typeof TOOL_MODES)[number];

/** How tools are offered, called and answered on the wire. */
export interface ToolProtocol {
  /** For the system prompt. */
  instructions: string;
  fields: Pick<ChatRequest, 'tools' | 'stop'>;
  /** The calls in a reply, and the reply as it should stand in the conversation. */
  read(message: AssistantMessage): { message: AssistantMessage; calls: ToolCall[] };
  result(call: ToolCall, text: string): Message;
}

export function nativeProtocol(tools: ToolSpec[]): ToolProtocol {
  const specs = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  return {
    instructions: '',
    fields: specs.length > 0 ? { tools: specs } : {},
    read: (message) => ({ message, calls: message.tool_calls ?? [] }),
    result: (call, content) => ({ role: 'tool', tool_call_id: call.id, content }),
  };
}

const OBSERVATION = '\nObservation:';
const ACTION = /^\*{0,2}Action:\*{0,2}([^\n]{1,200})\n\s*\*{0,2}Action Input:\*{0,2}/m;

/** A plain string is shown by its description, and anything else by its schema. */
function outlineParameter(schema: ToolSpec['parameters']['properties'][string]): unknown {
  const { type, description, ...rest } = schema;
  if (Object.keys(rest).length > 0) return schema;
  return `<${type === 'string' && description ? description : [type, description].filter(Boolean).join(': ')}>`;
}

function formatTool({ name, description, parameters }: ToolSpec): string {
  const input = Object.entries(parameters.properties).map(([key, value]) => [key, outlineParameter(value)]);
  return `- ${name}: ${description}\n  Input: ${JSON.stringify(Object.fromEntries(input))}`;
}

/** Finds the arguments as JSON. Models fence it, talk after it, or leave it out and write the one argument bare. */
function parseActionInput(input: string, tool: ToolSpec | undefined): string {
  const start = input.indexOf('{');
  if (start !== -1) return input.slice(start, input.lastIndexOf('}') + 1) || input;
  const [only] = tool?.parameters.required ?? [];
  const line = input.trim().split('\n', 1)[0] ?? '';
  return only ? JSON.stringify({ [only]: line.replace(/^["`]|["`]$/g, '') }) : input;
}

export function textProtocol(tools: ToolSpec[]): ToolProtocol {
  return {
    instructions: [
      `You can use these tools:\n${tools.map(formatTool).join('\n')}`,
      'To use one, write these three lines and stop:\nThought: <why>\nAction: <tool name>\nAction Input: <its input, as JSON>',
      'The result comes back after "Observation:", a word you must never write yourself. When you need no tool, write no Action line.',
    ].join('\n\n'),
    fields: { stop: [OBSERVATION] },
    read(message) {
      const visible = afterThinking(message.content);
      const action = ACTION.exec(visible);
      const name = action?.[1]?.replace(/[\s`*"]/g, '') ?? '';
      if (!action || /^(none|n\/a)$/i.test(name)) return { message, calls: [] };
      // A server may ignore `stop`, and the model then invents a result and an answer built on it.
      const start = message.content.length - visible.length + action.index + action[0].length;
      const input = message.content.slice(start).split(/\n(?:Observation|Final Answer|Action):/, 1)[0] ?? '';
      const tool = tools.find((candidate) => candidate.name === name);
      return {
        message: { ...message, content: message.content.slice(0, start) + input },
        calls: [{ id: name, name, arguments: parseActionInput(input, tool) }],
      };
    },
    result: (_call, text) => ({ role: 'user', content: `Observation: ${text}` }),
  };
}

/** Runs a call through `run`. A bad call gets an error as its result, so that the model can try again. */
export async function runCall(
  call: ToolCall,
  tools: Tool[],
  run: (tool: Tool, args: unknown) => ReturnType<Tool['run']>,
): Promise<Turn['calls'][number]> {
  const { name } = call;
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) {
    const known = tools.map((candidate) => candidate.name).join(', ') || 'none';
    return { name, args: null, result: `ERROR: there is no such tool. Available: ${known}` };
  }
  const args = parseJson(call.arguments.trim() || '{}');
  const result = await run(tool, args);
  if (typeof result === 'string') return { name, args: Object(args), result };
  return { name, args: null, result: `ERROR: ${result.fault}` };
}

import type { Message, ToolCall } from '../../core/chat.ts';
import { isObject } from '../../util/values.ts';
import { asObject, asObjects, asText, type Json } from './wire.ts';

/** An image or a file is shown by its kind. */
function readContent(content: unknown): string {
  if (!Array.isArray(content)) return isObject(content) ? JSON.stringify(content) : asText(content);
  const texts = content.map((part) =>
    isObject(part) ? asText(part.text) || `[${asText(part.type)}]` : asText(part),
  );
  return texts.join('\n');
}

/** The calls that a reply which is sent back restates, in any of the three APIs. */
function readCalls(item: Json): ToolCall[] {
  const calls = [
    ...asObjects(item.tool_calls).map((call): Json => ({ ...asObject(call.function), id: call.id })),
    ...[item, ...asObjects(item.content)].filter(
      ({ type }) => type === 'function_call' || type === 'tool_use',
    ),
  ];
  return calls.map(({ id, call_id, name, input, arguments: written }) => ({
    id: asText(call_id ?? id),
    name: asText(name),
    arguments: asText(written) || JSON.stringify(input ?? {}),
  }));
}

function readItem(item: Json): Message[] {
  const { role, type, content } = item;
  if (type === 'function_call_output')
    return [{ role: 'tool', tool_call_id: asText(item.call_id), content: readContent(item.output) }];
  if (role === 'tool')
    return [{ role, tool_call_id: asText(item.tool_call_id), content: readContent(content) }];
  if (role === 'system' || role === 'developer') return [{ role: 'system', content: readContent(content) }];
  if (role !== 'user') return [{ role: 'assistant', content: asText(content), tool_calls: readCalls(item) }];

  // Anthropic's API puts tool results among the parts of a user's message.
  const results = asObjects(content).filter((part) => part.type === 'tool_result');
  const rest = results.length > 0 ? asObjects(content).filter((part) => !results.includes(part)) : content;
  return [
    ...results.map(
      (part): Message => ({
        role: 'tool',
        tool_call_id: asText(part.tool_use_id),
        content: readContent(part.content),
      }),
    ),
    ...(Array.isArray(rest) && rest.length === 0 ? [] : [{ role, content: readContent(rest) } as const]),
  ];
}

/** The server holds a stored prompt's text, so its id stands for that. Its variables may hold the question. */
function readStoredPrompt({ id, version, variables }: Json): Message[] {
  if (!id) return [];
  const values = Object.entries(asObject(variables)).map(
    ([name, value]) => `${name}: ${readContent([value])}`,
  );
  return [
    { role: 'system', content: `[stored prompt ${id}${version ? `, version ${version}` : ''}]` },
    ...(values.length > 0 ? [{ role: 'user', content: values.join('\n') } as const] : []),
  ];
}

/** The conversation in the body of a request to Chat Completions, Responses or Messages. */
export function readMessages({ system, instructions, prompt, messages, input }: Json): Message[] {
  const opening = readContent(system ?? instructions);
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : asObjects(messages ?? input);
  return [
    ...(opening ? [{ role: 'system', content: opening } as const] : []),
    ...readStoredPrompt(asObject(prompt)),
    ...items.flatMap(readItem),
  ];
}

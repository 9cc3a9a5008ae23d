import { withoutThinking } from '../util/text.ts';
import type { TurnTrace } from './case-result.ts';
import type { AssistantMessage, ChatRequest, Message, Reply, Tool } from './chat.ts';
import { runCall, type ToolProtocol } from './tool-protocols.ts';
import type { AgentOptions, Turn } from './topology.ts';

const DEFAULT_MAX_REQUESTS = 13;

/** Stands for a call that the server could not parse. It has no id to answer, so its error is a user's message. */
const MALFORMED_CALL = {
  name: '(malformed tool call)',
  args: null,
  result:
    'ERROR: your tool call was malformed and could not be run. Write it again correctly, or answer without it.',
};

/** One agent's side of a discussion. */
export interface Conversation {
  history: Message[];
  tools: Tool[];
  protocol: ToolProtocol;
  options: AgentOptions;
}

interface TurnHooks {
  send(request: Pick<ChatRequest, 'messages' | 'tools' | 'stop'>): Promise<Reply>;
  runTool(tool: Tool, args: unknown): ReturnType<Tool['run']>;
  onMessage(message: Message): void;
  /** Told of each tool call as it starts. Its arguments and result are filled in when it ends. */
  onCall(call: Turn['calls'][number]): void;
}

/** A closing reply as later turns see it. Servers refuse calls that have no result, and empty messages. */
function toHistoryMessage(message: AssistantMessage): AssistantMessage {
  const { tool_calls, echo, ...rest } = message;
  const content = withoutThinking(message.content) || '(no reply)';
  return { ...rest, content, ...(echo && !tool_calls && { echo }) };
}

/** The one agent loop: request, run the reply's tool calls, and repeat until a reply has none. */
export async function takeTurn(
  { history, tools, protocol, options }: Conversation,
  incoming: Message[],
  { send, runTool, onMessage, onCall }: TurnHooks,
): Promise<Pick<Turn, 'content' | 'calls' | 'requests'> & Pick<TurnTrace, 'finish'>> {
  const { maxRequests = DEFAULT_MAX_REQUESTS, lastCall, stepwise, stopWhen } = options;
  const calls: Turn['calls'] = [];
  let lastSaid = '';

  function addMessages(...messages: Message[]): void {
    history.push(...messages);
    messages.forEach(onMessage);
  }

  function addCall(call: Turn['calls'][number]): Turn['calls'][number] {
    calls.push(call);
    onCall(call);
    return call;
  }

  addMessages(...incoming);
  for (let requests = 1; ; requests++) {
    const reply = await send({ messages: [...history], ...protocol.fields });
    const { message, calls: wanted } = protocol.read(reply.message);
    const { echo: _, ...shown } = message;
    const text = withoutThinking(message.content);
    if (reply.finish !== 'context') onMessage(shown);
    if (text) lastSaid = message.content;

    if (reply.finish !== 'stop' || (wanted.length === 0 && !reply.malformedCall) || stopWhen?.(text)) {
      history.push(toHistoryMessage(message));
      // Some models state their answer beside a tool call, and then have nothing to add.
      const content = reply.finish === 'stop' ? lastSaid || message.content : message.content;
      return { content, calls, requests, finish: reply.finish };
    }

    history.push(reply.malformedCall ? { role: 'assistant', content: MALFORMED_CALL.name } : message);
    if (reply.malformedCall) {
      addCall({ ...MALFORMED_CALL });
      addMessages({ role: 'user', content: MALFORMED_CALL.result });
    }
    for (const call of wanted) {
      const done = addCall({ name: call.name, args: null, result: '' });
      Object.assign(done, await runCall(call, tools, runTool));
      addMessages(protocol.result(call, done.result));
    }

    if (stepwise) return { content: message.content, calls, requests, finish: 'stop' };
    if (requests === maxRequests && lastCall) addMessages({ role: 'user', content: lastCall });
    else if (requests >= maxRequests) {
      // Text written on the way to a tool call is working, not an answer.
      return { content: '', calls, requests, finish: 'turns' };
    }
  }
}

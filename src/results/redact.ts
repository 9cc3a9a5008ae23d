import type { CaseResult, Extras, Trace } from '../core/case-result.ts';
import type { Message } from '../core/chat.ts';

/** A model chooses the names in its tool calls, and may put anything there. */
function keepIfIdentifier(name: string): string {
  return /^[\w.:-]{1,64}$/.test(name) ? name : '';
}

function redactMessage(message: Message): Message {
  const content = '';
  if (message.role === 'tool')
    return { role: 'tool', content, tool_call_id: keepIfIdentifier(message.tool_call_id) };
  if (message.role === 'user' && message.name)
    return { role: 'user', content, name: keepIfIdentifier(message.name) };
  if (message.role !== 'assistant' || !message.tool_calls) return { role: message.role, content };
  const tool_calls = message.tool_calls.map(({ id, name }) => ({
    id: keepIfIdentifier(id),
    name: keepIfIdentifier(name),
    arguments: '',
  }));
  return { role: 'assistant', content, tool_calls };
}

/** A server's error may quote the request, so only its kind and HTTP status stay. */
function redactError(error: string): string {
  const kind = /^\w*(Error|Exception)\b/.exec(error)?.[0] ?? 'Error';
  return [`${kind}:`, /\bHTTP \d{3}\b/.exec(error)?.[0], '(redacted)'].filter(Boolean).join(' ');
}

/** Extras that hold no text. Any other, such as a user's topology may add, is dropped. */
const TEXTLESS = /^(votes|winner|n_messages|communication_(format|parse_rate|all_parse_ok))$/;

function redactExtras({ per_agent, per_peer, by_stage, ...rest }: Extras): Extras {
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([field]) => TEXTLESS.test(field))),
    per_agent: per_agent?.map(({ agent_id, seed, answer }) => ({ agent_id, seed, answer, raw: '' })),
    per_peer: per_peer?.map(({ peer, letter }) => ({ peer, letter, raw_tail: '' })),
    by_stage: by_stage && Object.fromEntries(Object.keys(by_stage).map((role) => [role, ''])),
  };
}

/** The same result with no question, option or reply text. Letters and counts stay. */
export function redactResult(result: CaseResult): CaseResult {
  const { choices, error, extras } = result;
  const emptied = { question: '', choices: choices.map(() => ''), reply: '', extras: redactExtras(extras) };
  return { ...result, ...emptied, error: error && redactError(error), redacted: true };
}

export function redactTrace(trace: Trace): Trace {
  const turns = trace.turns.map((turn) => ({ ...turn, messages: turn.messages.map(redactMessage) }));
  return { ...trace, turns, scored: trace.scored.map(() => ''), redacted: true };
}
